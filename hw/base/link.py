"""A physical base: the thread that keeps it connected, runs its moves, and halts it."""

import logging
import math
import termios
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import closing, suppress

from serial import Serial

from hw.base.driver import Driver, Sleeper, Telemetry
from hw.base.moves import Limits, Move
from hw.base.port import Port, descriptor, receive
from hw.base.run import Run
from hw.base.watchdog import Watchdog
from hw.devices import DeviceError

log = logging.getLogger(__name__)

PORT_ERRORS = (OSError, termios.error)
_SILENCE_SECONDS, _DEAD_LINE_SECONDS, _RETRY_SECONDS = 0.45, 1.5, 0.5
_HEARTBEAT_SECONDS, _PACKET_GAP = 0.8, 0.005
_SAG_SECONDS, _VOLTS_TO_RECOVER = 1.0, 0.3
IDLE_SECONDS_TO_SLEEP, _LOW_SECONDS_TO_SLEEP = 300.0, 3.0


class Base:
    """Every method may be called from any thread, and returns at once."""

    def __init__(
        self,
        driver: Driver,
        address: str,
        limits: Limits,
        wake: Callable[[], None],
        on_button: Callable[[str, bool], None],
    ) -> None:
        self.driver, self.limits = driver, limits
        self.telemetry: Telemetry | None = None
        self.blocked: str | None = None  # what cut the last run short
        self._port, self._wake, self._on_button = Port(address), wake, on_button
        self._lock = threading.RLock()  # so that no order can follow a halt
        self._line: Serial | None = None
        self._line_fault: str | None = None
        self._run: Run | None = None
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
        """For the first time, or after a sleep from which it can be woken."""
        return not self._battery_low if self._asleep else self._line_fault is None and self.telemetry is None

    def fault(self) -> str | None:
        """Why it cannot move."""
        if self._line_fault or (now := self.telemetry) is None:
            return self._line_fault or f"connecting to the {self.driver.name} on {self._port.address}"
        return f"the battery is low, {now.volts:.1f} V: charge or swap it" if self._battery_low else now.hazard

    def start(self, moves: Sequence[Move]) -> Run:
        run = Run(moves)
        with self._lock:
            self.abandon()
            if fault := "it is stopped" if self._latched else self.fault():
                run.fail(fault)
            else:
                self._run = run
        return run

    def play(self, notes: Sequence[tuple[int, float]]) -> None:
        self._tune = notes

    def heartbeat(self, in_use: bool = False) -> None:
        """The base moves, and is kept alive, only while this is called. While it is `in_use`, it stays awake."""
        self._check_heartbeat(now := time.monotonic())  # the whole process may have been frozen
        self._heartbeat = now
        if in_use:
            self._last_used = now

    def start_from_here(self) -> None:
        self._origin = self.blocked = None

    def latch(self, stopped: bool) -> None:
        with self._lock:
            if stopped and not self._latched:
                self._halt("it is stopped")
            self._latched = stopped
            self._halt_again |= stopped  # a flood of stops must not fill a slow line

    def abandon(self, why: str = "the move was abandoned") -> None:
        with self._lock:
            if self._run:
                self._halt(why)

    def close(self) -> None:
        self.latch(True)
        self._closed.set()
        self._thread.join(timeout=3)

    def _check_heartbeat(self, now: float) -> bool:
        if not (recent := now - self._heartbeat <= _HEARTBEAT_SECONDS):
            self.abandon("the control loop stalled")
        return recent

    def _halt(self, why: str) -> None:
        with self._lock:
            if self._line:
                with suppress(*PORT_ERRORS):  # the link's thread meets the same error, and reports it
                    self._line.write(b"".join(self.driver.halt()))
            self._halt_again = True  # with gaps between the packets, in case the controller missed one
            if self._run:
                self._run.fail(why)
                self._run = None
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
        with closing(Watchdog(descriptor(line), _halt_from_any_state(driver), b"".join(driver.farewell()))) as watchdog:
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
            self._send(line, driver.halt() + driver.farewell())

    def _serve(self, line: Serial, watchdog: Watchdog) -> None:
        """Returns when the base is closed, or should sleep."""
        heard = time.monotonic()
        while not self._closed.is_set():
            reports, now = self.driver.read(receive(line)), time.monotonic()
            watchdog.feed(now)
            for report in reports:
                self._report_buttons(report.buttons)
                self.telemetry, self._line_fault, self._asleep, heard = report, None, False, now
            if now - heard > _SILENCE_SECONDS and (self.telemetry or now - heard > _DEAD_LINE_SECONDS):
                self._line_fault = f"the {self.driver.name} is silent: check its power and its cable"
                self.abandon(self._line_fault)
                self._send(line, [_halt_from_any_state(self.driver)])  # it takes effect as soon as the cable is back
                if now - heard > _DEAD_LINE_SECONDS:
                    raise DeviceError(self._line_fault)
            elif self._check_heartbeat(now) and reports:
                self._act(line, reports[-1], now)
                self._send(line, self.driver.keep_alive(now, self._battery_low), pause_first=self._run is not None)
                if self._should_sleep(reports[-1], now):
                    return

    def _should_sleep(self, report: Telemetry, now: float) -> bool:
        if self._run or report.buttons or report.docked:
            self._last_used = now
            return False
        tired = now - self._low_since > _LOW_SECONDS_TO_SLEEP or now - self._last_used > IDLE_SECONDS_TO_SLEEP
        return tired and isinstance(self.driver, Sleeper)

    def _sleep(self, line: Serial, sleeper: Sleeper) -> None:
        """Until something wakes it. The port stays open, since opening it can wake the base."""
        why = f"{self.fault()}; " if self._battery_low else ""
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

    def _act(self, line: Serial, report: Telemetry, now: float) -> None:
        self._watch_battery(report, now)
        origin = self._origin = self._origin or (report.x, report.y)
        with self._lock:
            if self._battery_low:
                self.abandon(self.fault() or "")
            again, self._halt_again, run = self._halt_again, False, self._run
            if run and not again:
                line.write(b"".join(run.advance(report, now, origin, self.limits, self.driver)))
                if run.ended:
                    self._run, self.blocked, self._halt_again = None, run.blocked, bool(run.blocked or run.fault)
                    self._wake()
        if again:
            self._send(line, self.driver.halt())
        elif not run and (abs(report.speed) > 0.01 or abs(report.turn_rate) > 0.05):
            self._send(line, self.driver.move(0, 0))
        if tune := self._tune:
            self._tune = ()
            self._send(line, self.driver.tune(tune), pause_first=True)

    def _watch_battery(self, report: Telemetry, now: float) -> None:
        """Starting a motor makes the voltage sag, and resting makes it recover a little."""
        least = self.driver.low_volts if self.limits.min_volts is None else self.limits.min_volts
        low = report.volts < least + _VOLTS_TO_RECOVER * self._battery_low
        self._low_since = min(self._low_since, now) if low else math.inf
        self._battery_low = low and (self._run is None or now - self._low_since > _SAG_SECONDS)

    def _report_buttons(self, pressed: frozenset[str]) -> None:
        for button in pressed ^ (self.telemetry.buttons if self.telemetry else frozenset()):
            self._on_button(f"base {button}", button in pressed)

    def _send(self, line: Serial, packets: list[bytes], pause_first: bool = False) -> None:
        for index, packet in enumerate(packets):
            if index or pause_first:
                time.sleep(_PACKET_GAP)
            with self._lock:
                line.write(packet)


def _halt_from_any_state(driver: Driver) -> bytes:
    return driver.padding + b"".join(driver.halt())


def halt_once(driver: Driver, address: str) -> None:
    """For a base that a dead process left moving."""
    try:
        with Port(address).open(driver.baud) as line:
            line.write(2 * _halt_from_any_state(driver) + b"".join(driver.farewell()))
            line.flush()
    except PORT_ERRORS as error:
        raise DeviceError(f"{address} failed: {error}") from None
