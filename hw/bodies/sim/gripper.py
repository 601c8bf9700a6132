"""The paper's world: bring the red puck to the green wall."""

import math
from collections.abc import Callable, Sequence
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import BaseModel, Field, FiniteFloat

from hw.bodies import puck_robot
from hw.bodies.body import Outcome, Readings, Setup
from hw.bodies.puck_robot import STEP_METRES, TURN_DEGREES
from hw.bodies.sim.gripper_arena import Arena
from hw.bodies.sim.gripper_optics import blobs
from hw.bodies.sim.gripper_view import view
from hw.bodies.sim.seeded_world import SeededWorld

EPISODE_STEPS = 300
MOTION_NOISE = 0.1
X_NOISE_PIXELS, AREA_NOISE = 1.5, 0.05
DROPOUT_DEVIATIONS = 2.326  # a normal draw exceeds this 1% of the time

BlobFinder = Callable[[Arena, np.random.Generator], Sequence[float]]  # the x and area of red, green and blue
_FARTHEST = 100  # metres; the arena is not nearly so large
Metres = Annotated[float, Field(ge=-_FARTHEST, le=_FARTHEST)]
Puck = Literal["red", "blue"]


class _SavedPucks(BaseModel):
    red: tuple[Metres, Metres]
    blue: tuple[Metres, Metres]


class _SavedArena(BaseModel):
    x: Metres
    y: Metres
    heading: FiniteFloat
    pucks: _SavedPucks
    held: Puck | None


class _Saved(BaseModel):
    arena: _SavedArena
    goal: Puck


class GripperWorld(SeededWorld):
    """With a `camera`, the six blob numbers come from it, instead of from geometry and noise."""

    channels, primitives, tasks = puck_robot.GRIPPER_CHANNELS, puck_robot.GRIPPER_PRIMITIVES, puck_robot.GRIPPER_TASKS
    scored_tasks = ("fetch-red", "fetch-blue")
    reflex = staticmethod(puck_robot.pick_up_reflex)

    def __init__(self, random_sides: bool = False, goal: str = "red", camera: BlobFinder | None = None) -> None:
        self.random_sides, self._camera = random_sides, camera
        self.goal = goal  # the puck that the world's own reward is for
        self.reset(0)

    @classmethod
    def open(cls, setup: Setup) -> Self:
        camera = (lambda arena, rng: setup.find_blobs(view(arena, rng))) if setup.settings.render else None
        return cls(setup.settings.random_sides, camera=camera)

    def reset(self, seed: int, task: str | None = None) -> None:
        if task:
            self.goal = "blue" if task == "fetch-blue" else "red"
        self._generator = np.random.default_rng(seed)
        self.arena = Arena.at_start(self._generator, self.random_sides)
        self._steps = 0
        self._outcome = Outcome(self._read(stalled=False))

    def start(self, primitive: int) -> None:
        size = 1 + MOTION_NOISE * self._generator.standard_normal()
        stalled = success = False
        match name := self.primitives[primitive]:
            case "forward" | "back":
                stalled = not self.arena.drive(STEP_METRES * (size if name == "forward" else -size))
            case "left" | "right":
                self.arena.turn(math.radians(TURN_DEGREES) * (size if name == "left" else -size))
            case "pick_up":
                self.arena.pick_up()
            case "put_down":
                success = self.arena.put_down() == self.goal and self.arena.delivered(self.goal)
        self._end_step(self._read(stalled), success, EPISODE_STEPS)

    def teleport_if_stalled(self) -> bool:
        if not self._outcome.readings[self.channels.index("stall")]:
            return False
        pose = self._generator.uniform((0.3, -0.8, -math.pi), (2.6, 0.8, math.pi))
        self.arena.x, self.arena.y, self.arena.heading = pose.tolist()
        self._outcome = Outcome(self._read(stalled=False))
        return True

    def snapshot(self) -> dict[str, Any]:
        arena = self.arena
        saved = {"x": arena.x, "y": arena.y, "heading": arena.heading, "pucks": dict(arena.pucks), "held": arena.held}
        return {"arena": saved, "goal": self.goal, **super().snapshot()}

    def restore(self, snapshot: dict[str, Any]) -> None:
        saved = _Saved.model_validate(snapshot)
        super().restore(snapshot)
        self.arena, self.goal = Arena(**saved.arena.model_dump()), saved.goal

    def scene(self) -> dict[str, Any]:
        return self.arena.scene()

    def _read(self, stalled: bool) -> Readings:
        seen = self._camera(self.arena, self._generator) if self._camera else self._noisy(blobs(self.arena))
        return np.array([*seen, *self.arena.beams(), stalled, self.arena.held is not None], dtype=np.float64)

    def _noisy(self, seen: list[float]) -> list[float]:
        noise = self._generator.standard_normal(9).tolist()
        for x, area, dropout in ((0, 1, 6), (2, 3, 7), (4, 5, 8)):
            if seen[area] == 0 or noise[dropout] > DROPOUT_DEVIATIONS:
                seen[x] = seen[area] = 0.0
            else:
                seen[x] += X_NOISE_PIXELS * noise[x]
                seen[area] *= 1 + AREA_NOISE * noise[area]
        return seen
