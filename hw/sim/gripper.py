"""The paper's world: bring the red puck to the green wall."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from hw.rover import GRIPPER_CHANNELS, GRIPPER_PRIMITIVES, STEP_METRES, TURN_DEGREES, Outcome, Readings
from hw.sim.gripper_arena import Arena
from hw.sim.gripper_optics import blobs

EPISODE_STEPS = 300
MOTION_NOISE = 0.1
X_NOISE_PIXELS, AREA_NOISE = 1.5, 0.05
DROPOUT_DEVIATIONS = 2.326  # a normal draw exceeds this 1% of the time

# Gives the x and area of red, green and blue.
Eye = Callable[[Arena, np.random.Generator], Sequence[float]]


class GripperWorld:
    """A `hw.rover.World`. With an `eye`, the six blob numbers are its own instead of noisy geometry."""

    channels: tuple[str, ...] = GRIPPER_CHANNELS
    primitives: tuple[str, ...] = GRIPPER_PRIMITIVES

    def __init__(self, random_sides: bool = False, goal: str = "red", eye: Eye | None = None) -> None:
        self.random_sides = random_sides
        self.goal = goal  # the puck that the world's own reward is for
        self.eye = eye
        self.reset(0)

    def reset(self, seed: int) -> None:
        self._generator = np.random.default_rng(seed)
        self.arena = Arena.at_start(self._generator, self.random_sides)
        self._steps = 0
        self._outcome = Outcome(self._read(stalled=False))

    def sense(self) -> Readings:
        return self._outcome.readings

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
        self._steps += 1
        out_of_time = self._steps >= EPISODE_STEPS and not success
        self._outcome = Outcome(self._read(stalled), None, float(success), success, out_of_time, success)

    def poll(self) -> Outcome:
        return self._outcome

    def halt(self) -> None:
        """A primitive here takes no time, so none is ever under way."""

    @property
    def stalled(self) -> bool:
        return bool(self._outcome.readings[self.channels.index("stall")])

    def teleport(self) -> None:
        """Drops the robot somewhere else, as the paper's experimenters did after a stall."""
        self.arena.x, self.arena.y, self.arena.heading = self._generator.uniform(
            (0.3, -0.8, -math.pi), (2.6, 0.8, math.pi)
        ).tolist()
        self._outcome = Outcome(self._read(stalled=False))

    def snapshot(self) -> dict[str, Any]:
        arena = self.arena
        pucks = dict(arena.pucks)
        return {
            "arena": {"x": arena.x, "y": arena.y, "heading": arena.heading, "pucks": pucks, "held": arena.held},
            "generator": self._generator.bit_generator.state,
            "steps": self._steps,
            "goal": self.goal,
            "readings": self._outcome.readings,
        }

    def restore(self, snapshot: dict[str, Any]) -> None:
        arena = snapshot["arena"]
        self.arena = Arena(arena["x"], arena["y"], arena["heading"], dict(arena["pucks"]), arena["held"])
        self._generator.bit_generator.state = snapshot["generator"]
        self._steps, self.goal = snapshot["steps"], snapshot["goal"]
        self._outcome = Outcome(snapshot["readings"])

    def scene(self) -> dict[str, Any]:
        return self.arena.scene()

    def _read(self, stalled: bool) -> Readings:
        seen = self.eye(self.arena, self._generator) if self.eye else self._noisy(blobs(self.arena))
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
