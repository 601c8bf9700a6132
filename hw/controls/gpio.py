"""GPIO lines through the kernel's character device."""

import errno
import threading
import time
from collections.abc import Sequence
from datetime import timedelta
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

from hw.controls.device_thread import POLL_SECONDS, DeviceThread
from hw.devices import DeviceError, OnButton, access_fault


def _request(label: str, lines: Sequence[int], **settings: Any) -> Any:
    """Chips are numbered differently from one Pi and kernel to the next, so they are found by label."""
    import gpiod

    labels = []
    for path in sorted(Path("/dev").glob("gpiochip*")):
        if fault := access_fault(path, "GPIO chip", "gpiochip*"):
            raise DeviceError(fault)
        with gpiod.Chip(str(path)) as chip:
            labels.append((info := chip.get_info()).label)
            if not fnmatch(info.label, label):
                continue
            if max(lines) >= info.num_lines:
                raise DeviceError(f"GPIO chip {info.label} has no line {max(lines)}, only 0 to {info.num_lines - 1}")
            try:
                return chip.request_lines({tuple(lines): gpiod.LineSettings(**settings)}, consumer="otp")
            except OSError as error:
                if error.errno != errno.EBUSY:
                    raise
                taken = [f"{line} by {use.consumer}" for line in lines if (use := chip.get_line_info(line)).used]
                raise DeviceError(f"GPIO lines are in use: {', '.join(taken)}; choose others") from None
    known = f"set gpio.chip to one of {', '.join(labels)}" if labels else "this machine has none"
    raise DeviceError(f"no GPIO chip is labelled {label!r}: {known}")


class Inputs(DeviceThread):
    """Switches to ground. One that is closed at the start is in `active`, but is not reported as a change."""

    def __init__(self, label: str, lines: Sequence[int], debounce: float, on_change: OnButton) -> None:
        self.active: frozenset[int] = frozenset()
        self._label, self._lines, self._debounce, self._on_change = label, lines, debounce, on_change
        super().__init__("GPIO input")

    def _serve(self) -> None:
        from gpiod.line import Bias, Direction, Edge

        wiring = {"direction": Direction.INPUT, "bias": Bias.PULL_UP, "active_low": True, "edge_detection": Edge.BOTH}
        with _request(self._label, self._lines, debounce_period=timedelta(seconds=self._debounce), **wiring) as request:
            self.active = frozenset(line for line in self._lines if request.get_value(line).value)
            self._opened()
            while not self._closed.is_set():
                for event in request.read_edge_events() if request.wait_edge_events(POLL_SECONDS) else ():
                    line, active = event.line_offset, event.event_type == event.Type.RISING_EDGE
                    self.active = self.active | {line} if active else self.active - {line}
                    self._on_change(f"gpio {line}", active)


class Outputs(DeviceThread):
    """Plays rhythms in its own thread, so that a pulse ends on time whatever the control loop does."""

    def __init__(self, label: str, lines: Sequence[int]) -> None:
        self._label, self._lines = label, lines
        self._flips: dict[int, list[float]] = {}  # when each line goes high, low, high, ...
        self._changed = threading.Event()
        super().__init__("GPIO output")

    def play(self, line: int, rhythm: Sequence[float]) -> None:
        """Seconds high, low, high, ..., ending with high."""
        now = time.monotonic()
        self._flips[line] = [now + sum(rhythm[:count]) for count in range(len(rhythm) + 1)]
        self._changed.set()

    def lower(self, line: int) -> None:
        self._flips.pop(line, None)
        self._changed.set()

    def quiet(self) -> None:
        self._flips = {}
        self._changed.set()

    def _serve(self) -> None:
        from gpiod.line import Direction, Value

        with _request(self._label, self._lines, direction=Direction.OUTPUT, output_value=Value.INACTIVE) as request:
            self._opened()
            while not self._closed.is_set():
                self._changed.clear()
                now, flips = time.monotonic(), dict(self._flips)
                passed = {line: sum(flip <= now for flip in flips.get(line, ())) for line in self._lines}
                request.set_values({line: Value(count % 2) for line, count in passed.items()})
                coming = [flip - now for times in flips.values() for flip in times if flip > now]
                self._changed.wait(min([*coming, POLL_SECONDS]))
            request.set_values(dict.fromkeys(self._lines, Value.INACTIVE))
