"""A thread that keeps one device open, and opens it again after any fault."""

import logging
import threading
from abc import ABC, abstractmethod

from hw.devices import DeviceError

log = logging.getLogger(__name__)

POLL_SECONDS = 0.5


class DeviceThread(ABC):
    def __init__(self, name: str) -> None:
        self.name = name
        self.fault: str | None = None
        self.tried = threading.Event()  # set after the first attempt to open it
        self._closed = threading.Event()
        self._thread = threading.Thread(target=self._run, name=name, daemon=True)
        self._thread.start()

    def close(self) -> None:
        self._closed.set()
        self._thread.join(timeout=2 * POLL_SECONDS)

    @abstractmethod
    def _serve(self) -> None:
        """Opens the device, calls `_opened`, and returns when closed."""

    def _opened(self) -> None:
        self.fault = None
        self.tried.set()

    def _run(self) -> None:
        while not self._closed.is_set():
            try:
                self._serve()
            except (DeviceError, OSError, ImportError) as error:
                if isinstance(error, ImportError):
                    fault = f"{self.name} needs the {error.name} package: run install.sh, or pip install '.[robot]'"
                else:
                    fault = str(error) if isinstance(error, DeviceError) else f"{self.name} failed: {error.strerror}"
                if fault != self.fault:
                    log.warning("%s", fault)
                self.fault = fault
                self.tried.set()
                self._closed.wait(2 * POLL_SECONDS)
