"""Readiness, the watchdog and the journal."""

import json
import logging
import math
import os
import time

from daemon.common.answers import Plain
from daemon.common.errors import ConfigError
from daemon.core.events import Listener
from daemon.core.view import View

log = logging.getLogger("otp")


def _goes_to_journal(descriptor: int) -> bool:
    stream = os.fstat(descriptor)
    return os.environ.get("JOURNAL_STREAM") == f"{stream.st_dev}:{stream.st_ino}"


def output_is_logged() -> bool:
    """Whether what is printed may be read by others than the person who started the daemon."""
    return bool(os.environ.get("NOTIFY_SOCKET")) or _goes_to_journal(1)


def set_up_logging() -> None:
    handler: logging.Handler = logging.StreamHandler()
    handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(message)s", "%H:%M:%S"))
    if os.environ.get("NOTIFY_SOCKET") and _goes_to_journal(2):
        from systemd.journal import JournalHandler

        handler = JournalHandler(SYSLOG_IDENTIFIER="otp")
    logging.basicConfig(level=logging.INFO, format="%(message)s", handlers=[handler])


class EventLog(Listener):
    def on_event(self, event: Plain) -> None:
        fields = {f"OTP_{key.upper()}": str(value) for key, value in event.items() if value is not None}
        details = {key: value for key, value in event.items() if key != "type" and value is not None}
        level = logging.WARNING if event["type"] in ("fault", "waiting") else logging.INFO
        log.log(level, "%s %s", event["type"], json.dumps(details, ensure_ascii=False), extra=fields)


class SystemdNotifier(Listener):
    """Does nothing outside systemd. The watchdog is fed by the control loop's progress alone."""

    def __init__(self) -> None:
        self._line, self._fed_at = "", -math.inf
        self._feed_seconds = float(os.environ.get("WATCHDOG_USEC", "inf")) / 4e6
        self._notify = None
        if os.environ.get("NOTIFY_SOCKET"):
            try:
                from systemd.daemon import notify
            except ImportError:
                raise ConfigError("under systemd, otp needs systemd-python: pip install '.[systemd]'") from None
            self._notify = notify

    def tell(self, news: str) -> None:
        if self._notify:
            self._notify(news)

    def reloading(self) -> None:
        self.tell(f"RELOADING=1\nMONOTONIC_USEC={time.monotonic_ns() // 1000}")

    def on_status(self, view: View) -> None:
        status = view.status
        faults = [f"{part}: {fault}" for part, fault in status["health"].items() if fault != "ok"]
        waiting = [f"waits to resume {status['resume']}: {status['waiting']}"] if status["waiting"] else []
        if (line := " ".join("; ".join([status["mode"], *waiting, *faults]).split())) != self._line:
            self._line = line
            self.tell(f"STATUS={line}")

    def on_progress(self, now: float) -> None:
        if now - self._fed_at > self._feed_seconds:
            self._fed_at = now
            self.tell("WATCHDOG=1")
