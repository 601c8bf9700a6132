"""A physical base: the thread that keeps it connected, runs its moves, and halts it."""

import logging
import math
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import closing, suppress

from serial import Serial

from hw.bodies.body import Body, Motion, Move
from hw.bodies.wheeled.driver import Driver, Sleeper, Telemetry, padded_halt
from hw.bodies.wheeled.motion import SafeMotion
from hw.bodies.wheeled.moves import Limits
from hw.bodies.wheeled.port import PORT_ERRORS, Port, descriptor, receive
from hw.bodies.wheeled.watchdog import Watchdog
from hw.devices import DeviceError, OnButton

log = logging.getLogger(__name__)

_SILENCE_SECONDS, _DEAD_LINE_SECONDS, _RETRY_SECONDS = 0.45, 1.5, 0.5
_HEARTBEAT_SECONDS, _PACKET_GAP = 0.8, 0.005
_SAG_SECONDS, _VOLTS_TO_RECOVER = 1.0, 0.3
IDLE_SECONDS_TO_SLEEP, _LOW_SECONDS_TO_SLEEP = 300.0, 3.0


class SerialBase(Body):
    """The half of a body that carries out moves. Every method may be called from any thread."""

    physical = has_speaker = True

    def __init__(
        self, driver: Driver, address: str, limits: Limits, wake: Callable[[], None], on_button: OnButton
    ) -> None:
        self.driver, self.limits = driver, limits
        self.telemetry: Telemetry | None = None
        self.blocked: str | None = None  # what cut the last motion short
        self._port, self._wake, self._on_button = Port(address), wake, on_button
        self._lock = threading.RLock()  # so that no command can follow a halt
        self._line: Serial | None = None
        self._line_fault: str | None = None
        self._motion: SafeMotion | None = None
        self._tune: Sequence[tuple[int, float]] = ()
        self._origin: tuple[float, float] | None = None
        self._heartbeat, self._low_since = time.monotonic(), math.inf
        self._last_used = time.monotonic()
        self._latched = self._halt_again = self._battery_low = self._asleep = False
        self._closed = threading.Event()
        self._thread = threading.Thread(target=self._keep_connected, name="base", daemon=True)
        self._thread.start()

    @property
    def connecting(self) -> bool:
        return not self._battery_low if self._asleep else self._line_fault is None and self.telemetry is None

    def health(self) -> dict[str, str | None]:
        return {"base": self.base_fault() or self.blocked}

    def base_fault(self) -> str | None:
        if self._line_fault or (now := self.telemetry) is None:
            return self._line_fault or f"connecting to the {self.driver.name} on {self._port.address}"
        return f"the battery is low, {now.volts:.1f} V: charge or swap it" if self._battery_low else now.hazard

    def move(self, moves: Sequence[Move]) -> Motion:
        motion = SafeMotion(moves)
        with self._lock:
            self.cancel_move()
            if fault := "it is stopped" if self._latched else self.base_fault():
                motion.fail(fault)
            else:
                self._motion = motion
        return motion

    def play(self, notes: Sequence[tuple[int, float]]) -> None:
        self._tune = notes

    def heartbeat(self, in_use: bool = False) -> None:
        self._check_heartbeat(now := time.monotonic())  # the whole process may have been frozen
        self._heartbeat = now
        if in_use:
            self._last_used = now

    def set_limits(self, limits: Limits) -> None:
        self.limits = limits

    def reset_travel(self) -> None:
        self._origin = self.blocked = None

    def latch(self, stopped: bool) -> None:
        with self._lock:
            if stopped and not self._latched:
                self._halt("it is stopped")
            self._latched = stopped
            self._halt_again |= stopped  # a flood of stops must not fill a slow line

    def cancel_move(self, why: str = "the move was cancelled") -> None:
        with self._lock:
            if self._motion:
                self._halt(why)

    def close(self) -> None:
        self.latch(True)
        self._closed.set()
        self._thread.join(timeout=3)

    def _check_heartbeat(self, now: float) -> bool:
        if not (recent := now - self._heartbeat <= _HEARTBEAT_SECONDS):
            self.cancel_move("the control loop stalled")
        return recent

    def _halt(self, why: str) -> None:
        with self._lock:
            if self._line:
                with suppress(*PORT_ERRORS):  # the link's thread meets the same error, and reports it
                    self._line.write(b"".join(self.driver.halt()))
            self._halt_again = True  # with gaps between the packets, in case the controller missed one
            if self._motion:
                self._motion.fail(why)
                self._motion = None
                self._wake()

    def _keep_connected(self) -> None:
        while not self._closed.is_set():
            try:
                with self._port.open(self.driver.baud) as line:
                    while not self._closed.is_set():
                        self._connect_and_serve(line)
            except (DeviceError, *PORT_ERRORS) as error:
                fault = str(error) if isinstance(error, DeviceError) else f"{self._port.address} failed: {error}"
                if fault != self._line_fault:
                    log.warning("%s", fault)
                self._line_fault = fault
            self._drop_telemetry()
            self._closed.wait(_RETRY_SECONDS)

    def _connect_and_serve(self, line: Serial) -> None:
        driver = self.driver
        driver.connect(line)
        self._last_used = time.monotonic()
        with closing(Watchdog(descriptor(line), padded_halt(driver), b"".join(driver.disconnect()))) as watchdog:
            try:
                self._line = line
                self._serve(line, watchdog)
            finally:
                with self._lock:
                    self._halt(self._line_fault or f"the line to the {driver.name} was lost")
                    self._line = None
        if isinstance(driver, Sleeper) and not self._closed.is_set():
            self._sleep(line, driver)
        else:
            self._send(line, driver.halt() + driver.disconnect())

    def _serve(self, line: Serial, watchdog: Watchdog) -> None:
        """Returns when the base is closed, or should sleep."""
        last_report = time.monotonic()
        while not self._closed.is_set():
            reports, now = self.driver.read(receive(line)), time.monotonic()
            watchdog.feed(now)
            for report in reports:
                self._report_buttons(report.buttons)
                self.telemetry, self._line_fault, self._asleep, last_report = report, None, False, now
            if now - last_report > _SILENCE_SECONDS and (self.telemetry or now - last_report > _DEAD_LINE_SECONDS):
                self._line_fault = f"the {self.driver.name} is silent: check its power and its cable"
                self.cancel_move(self._line_fault)
                self._send(line, [padded_halt(self.driver)])  # it takes effect as soon as the cable is back
                if now - last_report > _DEAD_LINE_SECONDS:
                    raise DeviceError(self._line_fault)
            elif self._check_heartbeat(now) and reports:
                self._control(line, reports[-1], now)
                self._send(line, self.driver.keep_alive(now, self._battery_low), pause_first=self._motion is not None)
                if self._should_sleep(reports[-1], now):
                    return

    def _should_sleep(self, report: Telemetry, now: float) -> bool:
        if self._motion or report.buttons or report.docked:
            self._last_used = now
            return False
        due = now - self._low_since > _LOW_SECONDS_TO_SLEEP or now - self._last_used > IDLE_SECONDS_TO_SLEEP
        return due and isinstance(self.driver, Sleeper)

    def _sleep(self, line: Serial, sleeper: Sleeper) -> None:
        """Returns when something wakes the base. The port stays open, since opening it can wake the base."""
        why = f"{self.base_fault()}; " if self._battery_low else ""
        self._line_fault = f"{why}the {self.driver.name} sleeps to save its battery: press Clean to wake it"
        self._drop_telemetry(asleep=True)
        since = time.monotonic()
        sleeper.sleep(line)
        while not (self._closed.is_set() or sleeper.is_awake(line)):
            if self._last_used > since and not self._battery_low:
                since = time.monotonic()
                sleeper.wake(line)

    def _drop_telemetry(self, asleep: bool = False) -> None:
        self._report_buttons(frozenset())
        self.telemetry, self._tune, self._asleep = None, (), asleep
        self._wake()

    def _control(self, line: Serial, report: Telemetry, now: float) -> None:
        self._watch_battery(report, now)
        origin = self._origin = self._origin or (report.x, report.y)
        with self._lock:
            if self._battery_low:
                self.cancel_move(self.base_fault() or "")
            again, self._halt_again, motion = self._halt_again, False, self._motion
            if motion and not again:
                line.write(b"".join(motion.advance(report, now, origin, self.limits, self.driver)))
                if motion.ended:
                    self._motion, self.blocked = None, motion.blocked
                    self._halt_again = bool(motion.blocked or motion.fault)
                    self._wake()
        if again:
            self._send(line, self.driver.halt())
        elif not motion and (abs(report.speed) > 0.01 or abs(report.turn_rate) > 0.05):
            self._send(line, self.driver.move(0, 0))
        if tune := self._tune:
            self._tune = ()
            self._send(line, self.driver.tune(tune), pause_first=True)

    def _watch_battery(self, report: Telemetry, now: float) -> None:
        """Starting a motor makes the voltage sag, and resting makes it recover a little."""
        least = self.driver.low_volts if self.limits.min_volts is None else self.limits.min_volts
        low = report.volts < least + _VOLTS_TO_RECOVER * self._battery_low
        self._low_since = min(self._low_since, now) if low else math.inf
        self._battery_low = low and (self._motion is None or now - self._low_since > _SAG_SECONDS)

    def _report_buttons(self, pressed: frozenset[str]) -> None:
        for button in pressed ^ (self.telemetry.buttons if self.telemetry else frozenset()):
            self._on_button(f"base {button}", button in pressed)

    def _send(self, line: Serial, packets: list[bytes], pause_first: bool = False) -> None:
        for index, packet in enumerate(packets):
            if index or pause_first:
                time.sleep(_PACKET_GAP)
            with self._lock:
                line.write(packet)
