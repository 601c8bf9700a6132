"""SODA's original task: from one arm of a T-shaped corridor to the end of its stem, by a range sensor."""

import math
from typing import Any

import numpy as np

from hw.bodies.body import Outcome, Readings
from hw.bodies.puck_robot import DRIVING_PRIMITIVES, STEP_METRES, TURN_DEGREES
from hw.bodies.sim.seeded_world import SeededWorld, is_vector

EPISODE_STEPS = 600
# The stem is wider than the arms, or its end would look just like theirs.
_CORNERS = np.array([(-4, 0), (-1, 0), (-1, -4), (1, -4), (1, 0), (4, 0), (4, 1.5), (-4, 1.5)], float)
_SIDES = np.roll(_CORNERS, -1, axis=0) - _CORNERS
_BEARINGS = np.radians(np.arange(0, 360, 30))
_RADIUS, _GOAL_Y = 0.2, -3.4
_MOTION_NOISE, _RANGE_NOISE = 0.1, 0.02


class MazeWorld(SeededWorld):
    channels = (*(f"range_{index}" for index in range(len(_BEARINGS))), "stall")
    primitives = DRIVING_PRIMITIVES

    def __init__(self) -> None:
        self.reset(0)

    def reset(self, seed: int, task: str | None = None) -> None:
        self._generator = np.random.default_rng(seed)
        self._pose = self._generator.uniform((-3.6, 0.6, -0.26), (-3.3, 0.9, 0.26))
        self._steps = 0
        self._outcome = Outcome(self._read(stalled=False))

    def start(self, primitive: int) -> None:
        size = (1 + _MOTION_NOISE * self._generator.standard_normal()) * (-1 if primitive % 2 else 1)
        pose, heading = self._pose.copy(), self._pose[2]
        if primitive < 2:
            pose[:2] += size * STEP_METRES * np.array([math.cos(heading), math.sin(heading)])
        else:
            pose[2] += size * math.radians(TURN_DEGREES)
        stalled = _clearance(pose[:2]) < _RADIUS
        self._pose = self._pose if stalled else pose
        self._end_step(self._read(stalled), bool(self._pose[1] < _GOAL_Y), EPISODE_STEPS)

    def snapshot(self) -> dict[str, Any]:
        return {"pose": self._pose, **super().snapshot()}

    def restore(self, snapshot: dict[str, Any]) -> None:
        if not (is_vector(snapshot.get("pose"), 3) and _in_the_maze(*snapshot["pose"][:2])):
            raise ValueError("the pose is not in the maze")
        super().restore(snapshot)
        self._pose = snapshot["pose"]

    def scene(self) -> dict[str, Any]:
        walls = [
            {"from": start.tolist(), "to": (start + side).tolist(), "colour": "green" if index == 2 else "grey"}
            for index, (start, side) in enumerate(zip(_CORNERS, _SIDES, strict=True))
        ]
        robot = {"at": self._pose[:2].tolist(), "radius": _RADIUS, "heading": float(self._pose[2])}
        return {"walls": walls, "discs": [], "robot": robot}

    def _read(self, stalled: bool) -> Readings:
        cos, sin = (turn(self._pose[2] + _BEARINGS)[:, None] for turn in (np.cos, np.sin))
        (to_x, to_y), (side_x, side_y) = (_CORNERS - self._pose[:2]).T, _SIDES.T
        facing = cos * side_y - sin * side_x + 1e-12
        ranges, along = (to_x * side_y - to_y * side_x) / facing, (to_x * sin - to_y * cos) / facing
        nearest = np.where((ranges > 0) & (along >= -1e-9) & (along <= 1 + 1e-9), ranges, np.inf).min(axis=1)
        return np.append(nearest * (1 + _RANGE_NOISE * self._generator.standard_normal(len(nearest))), stalled)


def _in_the_maze(x: float, y: float) -> bool:
    (left, join), _, (stem_left, bottom), *_, (_, top) = _CORNERS
    return bool(abs(x) < -(left if y > join else stem_left) and bottom < y < top)


def _clearance(point: Readings) -> float:
    offsets = point - _CORNERS
    along = np.clip((offsets * _SIDES).sum(axis=1) / np.square(_SIDES).sum(axis=1), 0, 1)
    return float(np.linalg.norm(offsets - along[:, None] * _SIDES, axis=1).min())
