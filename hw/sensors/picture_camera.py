"""One picture file as a camera."""

import math
import threading
import time
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from hw.sensors.camera import FRAME_SECONDS, Frame
from hw.sensors.pictures import PictureError, read_picture


class PictureCamera:
    """Repeats the picture, as one and the same array until the file is replaced. It needs no thread."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._lock = threading.Lock()
        self._closed = threading.Event()
        self._version: tuple[int, ...] | None = None
        self._image: NDArray[np.uint8] | None = None
        self._fault: str | None = None

    def frame(self, after: float, timeout: float) -> Frame | None:
        deadline = time.monotonic() + timeout
        while not self._closed.is_set():
            now = time.monotonic()
            taken = math.floor(now / FRAME_SECONDS) * FRAME_SECONDS
            if taken > after and (image := self._current()) is not None:
                return Frame(image, taken)
            if now >= deadline:
                break
            self._closed.wait(min(taken + FRAME_SECONDS, deadline) - now)
        return None

    def fault(self) -> str | None:
        self._current()
        return self._fault

    def close(self) -> None:
        self._closed.set()

    def _current(self) -> NDArray[np.uint8] | None:
        with self._lock:
            try:
                found = self._path.stat()
                version = (found.st_ino, found.st_size, found.st_mtime_ns, found.st_ctime_ns)
                if version != self._version:
                    self._version = version
                    self._image, self._fault = read_picture(self._path), None
            except OSError as error:
                self._version = self._image = None
                self._fault = f"picture {self._path}: {error.strerror}: put a picture there, or change camera.source"
            except PictureError as error:
                self._image, self._fault = None, f"{error}: replace it with a whole picture"
            return self._image
