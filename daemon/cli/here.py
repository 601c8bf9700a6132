"""The robot on this machine: through its daemon where one runs, and otherwise directly."""

import json
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from algorithms.vision.sight import Image
from daemon.commands import Answer
from daemon.config.file import ConfigFile
from daemon.config.model import Config
from daemon.config.settings import Settings
from daemon.core.body import camera_of
from daemon.core.loop import Loop
from daemon.core.memory import OVERRIDES
from daemon.errors import Refusal
from daemon.files import write_whole
from daemon.local import ask_daemon
from daemon.requests import read_request
from daemon.state.archive import archive_bytes, read_archive, write_archive
from daemon.state.directory import InUse, StateDirectory
from daemon.state.learning import learning_in
from daemon.state.store import Sections

_SECONDS_TO_LISTEN = 3.0  # a daemon opens its socket a moment after it is ready


@contextmanager
def own_loop(settings: Settings, asleep: bool) -> Iterator[Loop]:
    loop, whole = Loop(settings, devices=False), False
    try:
        if asleep:
            loop.stay_asleep()
        yield loop
        whole = True
    finally:
        unsaved = loop.close(save=whole)
    if unsaved:
        raise Refusal(unsaved)


class Here:
    def __init__(self, file: ConfigFile) -> None:
        self._settings = Settings(file)
        self._directory = self.config.state_directory

    @property
    def config(self) -> Config:
        """With the live settings too, once `learning` has been read."""
        return self._settings.config

    def running(self) -> bool:
        deadline = time.monotonic() + _SECONDS_TO_LISTEN
        while ask_daemon(self._directory, "GET", "/api/view") is None:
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
        payload = json.dumps(arguments).encode()
        if self.running():
            return json.loads(self._daemon("POST", f"/api/cmd/{verb}", payload))

        def submit(loop: Loop) -> Future[Answer]:
            loop.submit(read_request(verb, payload), (answered := Future[Answer]()).set_result)
            return answered

        return self._directly(submit)

    def learning(self) -> Sections:
        if not self.running():
            with closing(StateDirectory(self._directory)) as directory:
                stored = directory.load()
            self._settings.restore(stored.get(OVERRIDES, {}))
            return learning_in(stored)
        live = {
            key: entry["value"] for key, entry in self.ask("config", {})["settings"].items() if entry["source"] == "set"
        }
        self._settings.change(live, ())
        self._settings.restore(self._settings.overrides)
        with tempfile.NamedTemporaryFile() as export:
            Path(export.name).write_bytes(self._daemon("GET", "/learning"))
            return read_archive(Path(export.name))

    def export(self, path: Path) -> None:
        if not self.running():
            return write_archive(path, self.learning())
        try:
            return write_whole(path, self._daemon("GET", "/learning"), mode=0o640)
        except OSError as error:
            raise Refusal(f"cannot write {path}: {error.strerror}") from None

    def take_in(self, path: Path) -> Answer:
        if self.running():
            return json.loads(self._daemon("PUT", "/learning", archive_bytes(path)))
        learning = read_archive(path)
        return self._directly(lambda loop: loop.call(lambda: {"ok": True, **loop.memory.take_in(learning, 0)}, True))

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
        if (content := ask_daemon(self._directory, method, path, body)) is None:
            raise Refusal("the daemon has just exited: try again")
        return content

    def _directly(self, begin: Callable[[Loop], Future[Answer]]) -> Answer:
        with own_loop(self._settings, asleep=True) as loop:
            done = begin(loop)
            done.add_done_callback(lambda _: loop.end())
            loop.run()
        return done.result()
