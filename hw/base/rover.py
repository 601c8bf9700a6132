"""A physical base and a camera as the body that SODA drives."""

import math
from collections.abc import Callable, Sequence
from typing import Protocol

import numpy as np

from hw.base.link import Base
from hw.base.moves import Move, holding
from hw.base.run import Run
from hw.rover import GRIPPER_CHANNELS, GRIPPER_PRIMITIVES, STEP_METRES, TURN_DEGREES, Outcome, Readings

_MOVES = (
    *(Move("drive", STEP_METRES), Move("drive", -STEP_METRES), Move("turn", TURN_DEGREES), Move("turn", -TURN_DEGREES)),
    *(Move("pick_up"), Move("put_down")),
)
_BACK_OFF_METRES = 0.04
_TURN_TO_BE_CLEAR = math.radians(40)


class BlobEye(Protocol):
    def look_again(self) -> None:
        """Frames taken before now no longer count."""

    def blobs(self) -> Sequence[float] | None: ...

    def fault(self) -> str | None: ...


class BaseRover:
    """A `hw.rover.Rover`. `beams` gives the outer and inner beam where they are not the base's own."""

    channels: tuple[str, ...] = GRIPPER_CHANNELS

    def __init__(
        self, base: Base, eye: BlobEye, has_gripper: bool, beams: Callable[[], tuple[bool, bool]] | None = None
    ) -> None:
        self.primitives: tuple[str, ...] = GRIPPER_PRIMITIVES if has_gripper else GRIPPER_PRIMITIVES[:4]
        self._base, self._eye, self._beams = base, eye, beams
        self._run: Run | None = None
        self._move = _MOVES[0]
        self._stalled = self._backing_off = False
        self._collisions = 0
        self._wall: tuple[Move, float] | None = None  # the drive that collided, and the heading then

    def fault(self) -> str | None:
        return self._base.fault() or self._eye.fault()

    def sense(self) -> Readings | None:
        now, blobs = self._base.telemetry, self._eye.blobs()
        if now is None or blobs is None:
            return None
        grip = now.grip
        beams = self._beams() if self._beams else (bool(grip and grip.outer_beam), bool(grip and grip.inner_beam))
        return np.array([*blobs, *beams, self._stalled, holding(grip)], np.float64)

    def start(self, primitive: int) -> None:
        self._move, self._backing_off, now = _MOVES[primitive], False, self._base.telemetry
        # What it has just run into is still there, so it spares the motors.
        self._stalled = bool(
            now and self._wall and self._wall[0] == self._move and abs(now.heading - self._wall[1]) < _TURN_TO_BE_CLEAR
        )
        self._run = self._base.start([] if self._stalled else [Move("ready"), self._move])

    def poll(self) -> Outcome | None:
        if fault := self.fault() or (self._run and self._run.ended and self._conclude(self._run)):
            self.halt()
            return Outcome(np.zeros(len(self.channels)), halted=fault)
        readings = None if self._run else self.sense()
        return None if readings is None else Outcome(readings)

    def halt(self) -> None:
        self._base.abandon()
        self._eye.look_again()
        self._run, self._wall, self._collisions, self._stalled = None, None, 0, False

    def _conclude(self, run: Run) -> str | None:
        """Gives the fault, if it needs a person."""
        self._run, now = None, self._base.telemetry
        self._stalled |= bool(run.blocked)
        self._eye.look_again()
        if run.collided and now:
            self._collisions += 1
            if self._collisions >= self._base.limits.max_stalls:
                return f"it is stuck, since {run.blocked} {self._collisions} times in a row: free it"
            if self._move.kind == "drive" and not self._backing_off:
                self._wall, self._backing_off = (self._move, now.heading), True
                self._run = self._base.start([Move("drive", -math.copysign(_BACK_OFF_METRES, self._move.amount))])
        elif self._move.kind == "drive" and not self._stalled:
            self._collisions, self._wall = 0, None
        return run.fault
