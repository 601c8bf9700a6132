"""Closed-loop moves. Each is a generator that is sent the telemetry and yields the next order."""

import math
from collections.abc import Callable, Generator
from dataclasses import dataclass
from typing import Protocol

from hw.base.driver import Driver, Grip, Telemetry

_GAIN, _SLOWEST_SPEED = 4.0, 0.03
_PADDLE_SECONDS, _LIFT_SECONDS = 5.0, 12.0
_GRIPPER_MOVES = ("open", "close", "raise", "lower")


class Limits(Protocol):
    @property
    def max_speed(self) -> float: ...
    @property
    def max_turn_rate(self) -> float: ...  # degrees a second
    @property
    def max_travel(self) -> float: ...
    @property
    def min_clearance(self) -> float: ...
    @property
    def min_volts(self) -> float | None: ...
    @property
    def max_stalls(self) -> int: ...


@dataclass(frozen=True)
class Move:
    """`drive` by metres, `turn` by degrees, `ready` the gripper, `pick_up`, `put_down`, or one move of the gripper."""

    kind: str
    amount: float = 0.0

    def seconds_allowed(self, limits: Limits) -> float:
        rate = {"drive": limits.max_speed, "turn": limits.max_turn_rate}.get(self.kind)
        return 2.5 + 1.5 * abs(self.amount) / rate if rate else 2 * (_PADDLE_SECONDS + _LIFT_SECONDS)


@dataclass(frozen=True)
class Order:
    """With nothing set, the wheels stop."""

    speed: float = 0.0
    turn_rate: float = 0.0
    grip: str | None = None


Script = Generator[Order | None, Telemetry, Telemetry]


def holding(grip: Grip | None) -> bool:
    return bool(grip and grip.squeezing and (grip.outer_beam or grip.inner_beam))


def script(move: Move, start: Telemetry, limits: Limits, driver: Driver) -> Script:
    if move.kind == "drive":
        cos, sin = math.cos(start.heading), math.sin(start.heading)
        return _approach(
            start,
            move.amount,
            lambda now: (now.x - start.x) * cos + (now.y - start.y) * sin + now.speed * driver.lag,
            lambda rate: Order(speed=rate),
            (_SLOWEST_SPEED, limits.max_speed),
        )
    if move.kind == "turn":
        return _approach(
            start,
            math.radians(move.amount),
            lambda now: now.heading - start.heading + now.turn_rate * driver.lag,
            lambda rate: Order(turn_rate=rate),
            (driver.slowest_turn, math.radians(limits.max_turn_rate)),
        )
    return _use_gripper(move.kind, start)


def _approach(
    now: Telemetry,
    goal: float,
    covered: Callable[[Telemetry], float],
    order: Callable[[float], Order],
    rates: tuple[float, float],
) -> Script:
    sign, (slowest, fastest) = math.copysign(1, goal), rates
    while (left := sign * (goal - covered(now))) > 0.03 * slowest:
        now = yield order(sign * min(fastest, max(slowest, _GAIN * left)))
    now = yield Order()
    while abs(now.speed) > 0.004 or abs(now.turn_rate) > 0.02:
        now = yield Order()
    return now


def _use_gripper(kind: str, now: Telemetry) -> Script:
    if (grip := now.grip) is None:
        return now
    if kind in _GRIPPER_MOVES:
        return (yield from _one_gripper_move(kind))
    if kind == "pick_up" and not holding(grip) and (grip.outer_beam or grip.inner_beam):
        now = yield from _one_gripper_move("close")
        return (yield from _one_gripper_move("raise" if holding(now.grip) else "open"))
    if (kind == "put_down" and holding(grip)) or (kind == "ready" and not (grip.open or holding(grip))):
        yield from _one_gripper_move("lower")
        return (yield from _one_gripper_move("open"))
    return now


def _one_gripper_move(kind: str) -> Script:
    """No command is acknowledged, so it is repeated until the switches show its effect."""
    reports, travelled = 0, False
    while True:
        now = yield Order(grip=kind) if reports % 3 == 0 and not travelled else None
        reports += 1
        if (grip := now.grip) is None or {"open": grip.open, "close": grip.squeezing}.get(kind):
            return now
        if kind in ("raise", "lower"):
            # One switch serves both ends of the lift. If it never opens, the lift was there already.
            if not grip.lift_travelling and (travelled or reports > 8):
                return now
            travelled = grip.lift_travelling and reports > 3
