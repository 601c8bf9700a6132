"""Wheels in the gripper arena, for the emulators."""

import math

import numpy as np

from hw.bodies.sim.gripper_arena import Arena


class Chassis:
    def __init__(self, seed: int = 0) -> None:
        self._rng = np.random.default_rng(seed)
        self.arena = Arena.at_start(self._rng)
        self.speed = self.turn_rate = 0.0
        self.x = self.y = self.heading = self.travelled = 0.0  # by odometry, which does not notice being carried
        self.blocked = False

    def put_back(self) -> None:
        """Puts the robot and the pucks at a start, as a person does between episodes."""
        self.arena = Arena.at_start(self._rng)

    def roll(self, speed: float, turn_rate: float, seconds: float) -> None:
        arena = self.arena
        before = arena.x, arena.y
        self.blocked = bool(speed) and not arena.drive(speed * seconds)
        arena.turn(turn_rate * seconds)
        moved = math.copysign(math.dist(before, (arena.x, arena.y)), speed)
        self.speed, self.turn_rate = moved / seconds, turn_rate
        self.x += moved * math.cos(self.heading)
        self.y += moved * math.sin(self.heading)
        self.heading += turn_rate * seconds
        self.travelled += moved
