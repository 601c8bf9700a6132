"""The robot on this machine: through its daemon where one runs, and otherwise directly."""

import json
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from algorithms.features.image import Image
from daemon.common.answers import Answer
from daemon.common.errors import Refusal, refusing
from daemon.common.files import write_atomically
from daemon.config.file import ConfigFile
from daemon.config.model import Config
from daemon.config.settings import Settings
from daemon.core.command import Request
from daemon.core.commands.cues import AddCues
from daemon.core.commands.parsing import read_request
from daemon.core.commands.system import Import
from daemon.core.devices import camera_of
from daemon.core.loop import Loop
from daemon.core.persistence import OVERRIDES
from daemon.interfaces.cli.target import Target
from daemon.interfaces.client.socket import ask_running_daemon, send_command
from daemon.interfaces.web.token import given_token, link, stored_token
from daemon.learners.exports import export_bytes, read_export, write_export
from daemon.learners.parts import PARTS, learning_in, summaries
from daemon.state.directory import InUse, StateDirectory
from daemon.state.store import Sections
from daemon.wiring import ACTIVITIES, settings_of

_SECONDS_TO_LISTEN = 3.0  # a daemon opens its socket a moment after it is ready


@contextmanager
def own_loop(settings: Settings) -> Iterator[Loop]:
    loop, clean_exit = Loop(settings, ACTIVITIES, open_devices=False), False
    try:
        yield loop
        clean_exit = True
    finally:
        unsaved = loop.close(save=clean_exit)
    if unsaved:
        raise Refusal(unsaved)


def _sections_of(export: bytes) -> Sections:
    with tempfile.NamedTemporaryFile() as file:
        Path(file.name).write_bytes(export)
        return read_export(Path(file.name))


def _refuse_empty_overwrite(path: Path, learning: Sections) -> None:
    """An empty export replaces only a file that is known to be empty too."""
    if summaries(PARTS, learning) or not path.exists() or not path.stat().st_size:
        return
    with suppress(Refusal):
        if not summaries(PARTS, read_export(path)):
            return
    raise Refusal(f"the robot has learned nothing, so {path} is left as it is: name another file")


class LocalClient:
    def __init__(self, file: ConfigFile) -> None:
        self._settings = settings_of(file)
        self._target = Target(file)
        self._directory = self._target.directory
        self._target.require_local()

    @property
    def config(self) -> Config:
        """With the live settings too, once `learning` has been read."""
        return self._settings.config

    def running(self) -> bool:
        deadline = time.monotonic() + _SECONDS_TO_LISTEN
        while not self._target.runs_here():
            try:
                if self._directory.exists():
                    StateDirectory(self._directory).close()
                return False
            except InUse:
                if time.monotonic() > deadline:
                    raise
                time.sleep(0.05)
        return True

    def ask(self, verb: str, arguments: dict[str, Any]) -> Answer:
        if self.running():
            return send_command(self._directory, verb, arguments)
        changes_settings = verb == "config" and bool(arguments.keys() - {"id"})
        if verb == "config" and not changes_settings and not self._target.has_state():
            return {"ok": True, "id": arguments.get("id"), "settings": self._settings.sources(), "restart_needed": []}
        self._target.require_state(may_create=changes_settings)
        return self._directly(read_request(verb, json.dumps(arguments).encode()))

    def learning(self) -> Sections:
        if not self.running():
            if not self._target.has_state():
                return {}
            with closing(StateDirectory(self._directory)) as directory:
                stored = directory.load()
            self._settings.restore(stored.get(OVERRIDES, {}))
            return learning_in(stored)
        settings = self.ask("config", {})["settings"]
        live = {key: entry["value"] for key, entry in settings.items() if entry["source"] == "set"}
        self._settings.change(live, ())
        self._settings.restore(self._settings.overrides)
        return _sections_of(self._daemon("GET", "/learning"))

    def export(self, path: Path) -> None:
        if not self.running():
            self._target.require_state(may_create=False)
            _refuse_empty_overwrite(path, learning := self.learning())
            return write_export(path, learning)
        content = self._daemon("GET", "/learning")
        if path.exists():
            _refuse_empty_overwrite(path, _sections_of(content))
        with refusing(f"cannot write {path}"):
            return write_atomically(path, content, mode=0o640)

    def page_link(self) -> str:
        if not self.config.web.enabled:
            raise Refusal("the page is switched off by web.enabled")
        with suppress(InUse):
            if self.running():
                return self._daemon("GET", "/link").decode()
        # On a read-only disk a daemon has no socket.
        page, token = self._target.ask("status", {})["page"], given_token(self.config) or stored_token(self.config)
        if not (page and token):
            raise Refusal("the page's link is not known: see `otp status`, and what `otp run` printed")
        return link(page, token)

    def import_file(self, path: Path) -> Answer:
        return self._hand_over(path, "/learning", Import)

    def add_cues(self, learning: Sections) -> Answer:
        with tempfile.TemporaryDirectory() as scratch:
            write_export(path := Path(scratch, "cues"), learning)
            return self._hand_over(path, "/cues", AddCues)

    def frames(self, count: int) -> list[Image]:
        if self.running():
            files = (np.frombuffer(self._daemon("GET", "/frame"), np.uint8) for _ in range(count))
            return [np.asarray(cv2.imdecode(file, cv2.IMREAD_COLOR), np.uint8) for file in files]
        images = []
        with closing(camera_of(self.config)) as camera:
            for _ in range(count):
                if fault := camera.fault():
                    raise Refusal(fault)
                if (frame := camera.frame(time.monotonic(), 5)) is None:
                    raise Refusal(camera.fault() or "the camera gives no frames")
                images.append(frame.image)
        return images

    def _daemon(self, method: str, path: str, body: bytes | None = None) -> bytes:
        return ask_running_daemon(self._directory, method, path, body)

    def _hand_over(self, export: Path, route: str, command: type[Import | AddCues]) -> Answer:
        if self.running():
            return json.loads(self._daemon("PUT", route, export_bytes(export)))
        self._target.require_state(may_create=True)
        if not (answer := self._directly(Request(command(read_export(export)))))["ok"]:
            raise Refusal(answer["error"])
        return answer

    def _directly(self, request: Request) -> Answer:
        with own_loop(self._settings) as loop:
            loop.persistence.keep_saved_mode()
            (done := loop.ask(request)).add_done_callback(lambda _: loop.end())
            loop.run()
        return done.result()
