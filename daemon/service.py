"""`otp run`: the control loop with all its faces, from start to exit."""

import logging
import os
import signal
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import cv2

from daemon.config.file import port_address, read_config
from daemon.config.settings import Settings
from daemon.core.audience import Listener
from daemon.core.loop import Loop
from daemon.errors import ConfigError
from daemon.faces.http import HttpFace
from daemon.faces.mqtt import MqttFace
from daemon.faces.systemd import EventLog, Supervisor, set_up_logging
from daemon.halt import leave_note
from daemon.heap import share_heaps

log = logging.getLogger(__name__)

_SWITCH_SECONDS = 0.0005  # how long a busy thread may keep a command, or a stop, from the interpreter


class Reloader(Listener):
    def __init__(self, loop: Loop, supervisor: Supervisor) -> None:
        self._loop, self._supervisor = loop, supervisor
        self._fault: str | None = None

    def reload(self) -> None:
        self._supervisor.reloading()
        try:
            self._loop.settings.reload()
            self._fault = None
            log.info("reloaded the config; these wait for a restart: %s", self._loop.settings.restart_needed or "none")
        except ConfigError as error:
            self._fault = f"the old config is still in force: {error}"
            log.error("%s", self._fault)
        self._supervisor.tell("READY=1")

    def health(self) -> dict[str, str | None]:
        return {"config": self._fault} if self._fault else {}


def end_with_any_thread(loop: Loop) -> list[str]:
    """A daemon that has lost a thread halts, saves and exits, to be started again. Gives the list of the dead."""
    dead: list[str] = []

    def died(death: threading.ExceptHookArgs) -> None:
        dead.append(death.thread.name if death.thread else "unknown")
        loop.devices.latch(True)
        log.critical("the %s thread has died", dead[-1], exc_info=death.exc_value)
        loop.end()

    threading.excepthook = died
    return dead


def watch_terminal() -> Callable[[], bool]:
    """SIGHUP asks for a reload, but also says that the terminal has closed, and with it the owner's Ctrl-C."""
    terminals = [descriptor for descriptor in (0, 1, 2) if os.isatty(descriptor)]
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # as under nohup
        with suppress(OSError):
            terminals.append(os.open("/dev/tty", os.O_RDONLY | os.O_NOCTTY))
    return lambda: not all(map(os.isatty, terminals))


def run(path: Path | None) -> int:
    supervisor = Supervisor()
    set_up_logging()
    sys.setswitchinterval(_SWITCH_SECONDS)
    share_heaps()
    cv2.setNumThreads(1)
    loop = Loop(Settings(read_config(path)))
    dead, reloader, whole = end_with_any_thread(loop), Reloader(loop, supervisor), False
    faces: list[MqttFace | HttpFace] = []
    try:
        body = loop.settings.config.body
        leave_note({"kind": body.kind, "baud": body.baud, "port": port_address(loop.settings.config.folder, body.port)})
        faces += [MqttFace(loop), HttpFace(loop)]
        loop.audience += [EventLog(), supervisor, reloader, *faces]
        terminal_closed = watch_terminal()
        signal.signal(signal.SIGHUP, lambda *_: loop.end() if terminal_closed() else loop.post(reloader.reload))
        for ending in signal.SIGTERM, signal.SIGINT:
            signal.signal(ending, lambda *_: loop.end())
        loop.go_back()
        supervisor.tell("READY=1")
        for face in faces:
            face.start()
        loop.run()
        whole = True
    finally:
        supervisor.tell("STOPPING=1")
        unsaved = loop.close(save=whole)  # after an error in the loop, what is on disk is the sounder
        for face in faces:
            face.close()
    return 1 if dead or unsaved else 0
