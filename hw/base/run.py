"""A sequence of moves under way, and the safety rules that cut it short."""

import math
from collections.abc import Sequence

from hw.base.driver import Driver, Telemetry
from hw.base.moves import Limits, Move, Order, Script, script

_REPORTS_TO_POWER_UP, _REPORTS_TO_CLEAR_A_STALL = 25, 4
_SONAR_SECONDS = 0.3  # a reading can be this old


class Run:
    """The link's thread advances it. Others read it, and only once `ended` is set."""

    def __init__(self, moves: Sequence[Move]) -> None:
        self.ended = False
        self.fault: str | None = None  # it needs a person
        self.blocked: str | None = None  # other moves may still work
        self.collided = False
        self._moves = list(moves)
        self._script: Script | None = None
        self._deadline = math.inf
        self._reports_unpowered = self._stall_excused = 0
        self._began = False

    def fail(self, fault: str) -> None:
        self.fault, self.ended = fault, True

    def advance(
        self, now: Telemetry, time: float, origin: tuple[float, float], limits: Limits, driver: Driver
    ) -> list[bytes]:
        """The packets to send for this report."""
        if now.hazard:
            return self._cut(driver, fault=now.hazard)
        if not now.powered:
            self._reports_unpowered += 1
            if self._began or self._reports_unpowered > _REPORTS_TO_POWER_UP:
                return self._cut(driver, fault=f"the motors of the {driver.name} are off: switch them on at the robot")
            return driver.power()
        self._began = True
        order = self._next_order(now, time, limits, driver)
        if self.ended:
            return []
        if time > self._deadline:
            return self._cut(driver, "a move did not finish in time", collided=True)
        if order is None:
            return []
        if order.grip:
            return driver.grip(order.grip)
        self._stall_excused -= 1
        if now.stalled and self._stall_excused < 0 and (order.speed or order.turn_rate):
            return self._cut(driver, "a wheel stalled", collided=True)
        if (now.bumped_front and order.speed > 0) or (now.bumped_rear and order.speed < 0):
            return self._cut(driver, "it bumped into something", collided=True)
        if order.speed and (obstacle := _obstacle(now, order.speed, origin, limits)):
            return self._cut(driver, obstacle)
        return driver.move(order.speed, order.turn_rate)

    def _next_order(self, now: Telemetry, time: float, limits: Limits, driver: Driver) -> Order | None:
        while self._script or self._moves:
            try:
                if self._script:
                    return self._script.send(now)
                move = self._moves.pop(0)
                self._script, self._deadline = script(move, now, limits, driver), time + move.seconds_allowed(limits)
                self._stall_excused = _REPORTS_TO_CLEAR_A_STALL if now.stalled else 0  # the flag outlasts its cause
                return next(self._script)
            except StopIteration:
                self._script = None
        self.ended = True
        return None

    def _cut(
        self, driver: Driver, blocked: str | None = None, fault: str | None = None, collided: bool = False
    ) -> list[bytes]:
        self.blocked, self.fault, self.collided, self.ended = blocked, fault, collided, True
        return driver.halt()


def _obstacle(now: Telemetry, speed: float, origin: tuple[float, float], limits: Limits) -> str | None:
    if (now.clear_ahead if speed > 0 else now.clear_behind) < limits.min_clearance + abs(now.speed) * _SONAR_SECONDS:
        return f"sonar shows an obstacle {'ahead' if speed > 0 else 'behind'}"
    reach = math.copysign(0.02 + 0.4 * abs(now.speed), speed)
    soon = now.x + reach * math.cos(now.heading), now.y + reach * math.sin(now.heading)
    if math.dist(soon, origin) > max(limits.max_travel, math.dist((now.x, now.y), origin)):
        return f"it has reached safety.max_travel, {limits.max_travel:g} m from where it started"
    return None
