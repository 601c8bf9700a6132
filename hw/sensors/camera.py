"""The interface of every camera."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

FRAME_SECONDS = 1 / 15  # of a camera that has no rate of its own


@dataclass(frozen=True)
class Frame:
    image: NDArray[np.uint8]  # height x width x BGR, never changed afterwards
    time: float  # monotonic seconds, when it was taken


class Camera(Protocol):
    """Safe to call from several threads. It works only while somebody asks it for frames."""

    def frame(self, after: float, timeout: float) -> Frame | None:
        """The newest frame taken later than `after`, waiting up to `timeout` seconds for one."""

    def fault(self) -> str | None:
        """What is wrong and how to fix it."""

    def close(self) -> None: ...
