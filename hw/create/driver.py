"""The client's side of a Create 2."""

import math
import time
from collections import deque
from collections.abc import Mapping, Sequence
from contextlib import suppress

from serial import Serial

from hw.base.driver import Telemetry
from hw.base.port import receive
from hw.create import packets
from hw.create.packets import BAUD, BUTTONS, CLIFFS, METRES_PER_COUNT, TRACK, Mode, Opcode, Sensor, StreamReader
from hw.devices import DeviceError

_STREAM = (
    *(Sensor.BUMPS_AND_DROPS, *CLIFFS, Sensor.BUTTONS, Sensor.CHARGING, Sensor.MILLIVOLTS, Sensor.MODE),
    *(Sensor.LEFT_ENCODER, Sensor.RIGHT_ENCODER),
)
_FRAME_SECONDS, _FRAMES_FOR_SPEED = 0.015, 4
_MODE_SECONDS, _REPLY_SECONDS = 0.1, 1.0
_BUMPS, _DROPS = 0b0011, 0b1100
_ON_CHARGER = (1, 2, 3)


class Create:
    """A `hw.base.driver.Driver`. It stays in Safe mode, which never sleeps, and is Passive only on a charger."""

    name = "Create"
    low_volts, lag, slowest_turn = 12.8, 0.05, math.radians(15)

    def __init__(self, baud: int | None = None) -> None:
        self.baud = baud or BAUD
        self._forget(0)

    def connect(self, port: Serial) -> None:
        # Twice, since a command that a crashed client cut off swallows the first.
        port.write(b"".join(2 * self.halt()))
        frame = self._first_frame(port)
        if frame is None:
            _wake(port)
            frame = self._first_frame(port)
        if frame is None:
            raise DeviceError(f"no Create answers on {port.name}: press its Clean button, and check its cable")
        self._forget(mode_offset=int(frame[Sensor.MODE] == Mode.PASSIVE + 1))  # some firmware counts from one
        if not _hazard(frame):
            port.write(bytes([Opcode.SAFE]))
            time.sleep(_MODE_SECONDS)
        port.write(b"".join(self.halt()))

    def read(self, data: bytes) -> list[Telemetry]:
        return [self._telemetry(frame) for frame in self._reader.feed(data)]

    def keep_alive(self) -> list[bytes]:
        """In Passive it would fall asleep, and its Clean button would set it off."""
        return self.power() if self._wants_safe else []

    def power(self) -> list[bytes]:
        return [bytes([Opcode.SAFE])]

    def move(self, speed: float, turn_rate: float) -> list[bytes]:
        turning = turn_rate * TRACK / 2
        return [packets.drive_wheels(int(1000 * (speed - turning)), int(1000 * (speed + turning)))]

    def grip(self, move: str) -> list[bytes]:
        return []

    def tune(self, notes: Sequence[tuple[int, float]]) -> list[bytes]:
        return [packets.song(0, [(pitch, max(1, round(64 * seconds))) for pitch, seconds in notes])]

    def halt(self) -> list[bytes]:
        return [packets.drive_wheels(0, 0)]

    def farewell(self) -> list[bytes]:
        """Safe mode would run the battery flat."""
        return [bytes([Opcode.PAUSE_STREAM, 0]), bytes([Opcode.START])]

    def _forget(self, mode_offset: int) -> None:
        self._reader, self._mode_offset, self._wants_safe = StreamReader(_STREAM), mode_offset, False
        self._counts: tuple[int, int] | None = None
        self._steps: deque[tuple[float, float]] = deque(maxlen=_FRAMES_FOR_SPEED)
        self._x = self._y = self._heading = 0.0

    def _first_frame(self, port: Serial) -> Mapping[int, int] | None:
        port.write(bytes([Opcode.START]))
        time.sleep(_MODE_SECONDS)
        port.reset_input_buffer()
        port.write(packets.stream(_STREAM))
        reader, deadline = StreamReader(_STREAM), time.monotonic() + _REPLY_SECONDS
        while time.monotonic() < deadline:
            if frames := reader.feed(receive(port)):
                return frames[-1]
        return None

    def _telemetry(self, frame: Mapping[int, int]) -> Telemetry:
        counts = frame[Sensor.LEFT_ENCODER], frame[Sensor.RIGHT_ENCODER]
        left, right = (
            ((new - old + 2**15) % 2**16 - 2**15) * METRES_PER_COUNT
            for new, old in zip(counts, self._counts or counts, strict=True)
        )
        travel, turn, self._counts = (left + right) / 2, (right - left) / TRACK, counts
        self._x += travel * math.cos(self._heading + turn / 2)
        self._y += travel * math.sin(self._heading + turn / 2)
        self._heading += turn
        self._steps.append((travel, turn))
        speed, turn_rate = (sum(steps) / (len(steps) * _FRAME_SECONDS) for steps in zip(*self._steps, strict=True))
        powered, hazard = frame[Sensor.MODE] - self._mode_offset == Mode.SAFE, _hazard(frame)
        self._wants_safe = not (powered or hazard)
        return Telemetry(
            *(self._x, self._y, self._heading, speed, turn_rate, frame[Sensor.MILLIVOLTS] / 1000, powered, hazard),
            bumped_front=bool(frame[Sensor.BUMPS_AND_DROPS] & _BUMPS),
            buttons=frozenset(name for bit, name in enumerate(BUTTONS) if frame[Sensor.BUTTONS] >> bit & 1),
        )


def _hazard(frame: Mapping[int, int]) -> str | None:
    if frame[Sensor.BUMPS_AND_DROPS] & _DROPS:
        return "a wheel of the Create has dropped: put it on the floor"
    if any(frame[cliff] for cliff in CLIFFS):
        return "the Create senses a cliff: move it away from the edge"
    return "the Create is on its charger: take it off" if frame[Sensor.CHARGING] in _ON_CHARGER else None


def _wake(port: Serial) -> None:
    """iRobot's cable carries RTS to the pin that wakes it. A pty or a socket has no such line."""
    with suppress(OSError):
        for level in False, True, False:
            port.rts = level
            time.sleep(0.25)
