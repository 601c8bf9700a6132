"""A camera's frames at the size, rate and orientation that the config asks for."""

from dataclasses import dataclass
from typing import cast

import cv2
import numpy as np
from numpy.typing import NDArray

from hw.sensors.camera import Camera, Frame

_TURNS = {90: cv2.ROTATE_90_CLOCKWISE, 180: cv2.ROTATE_180, 270: cv2.ROTATE_90_COUNTERCLOCKWISE}


@dataclass(frozen=True)
class Adjustments:
    size: tuple[int, int] | None = None  # width and height, before rotation
    rate: float | None = None
    rotation: int = 0  # degrees clockwise
    mirror: bool = False  # after rotation


def shrunk(image: NDArray[np.uint8], width: int, height: int) -> NDArray[np.uint8]:
    """The image in its own proportions, no larger than this."""
    if (scale := min(width / image.shape[1], height / image.shape[0])) >= 1:
        return image
    size = max(1, round(image.shape[1] * scale)), max(1, round(image.shape[0] * scale))
    return cast(NDArray[np.uint8], cv2.resize(image, size, interpolation=cv2.INTER_AREA))


class AdjustedCamera:
    """A `Camera`. It works only on the frames that somebody takes."""

    def __init__(self, camera: Camera, adjustments: Adjustments) -> None:
        self._camera, self._adjustments = camera, adjustments
        self._last: tuple[NDArray[np.uint8], NDArray[np.uint8]] | None = None  # an image before and after

    def frame(self, after: float, timeout: float) -> Frame | None:
        if rate := self._adjustments.rate:
            after = (after * rate // 1 + 1) / rate
        if (frame := self._camera.frame(after, timeout)) is None:
            return None
        if (last := self._last) is None or last[0] is not frame.image:
            last = self._last = frame.image, self._adjust(frame.image)
        return Frame(last[1], frame.time)

    def fault(self) -> str | None:
        return self._camera.fault()

    def close(self) -> None:
        self._camera.close()

    def _adjust(self, image: NDArray[np.uint8]) -> NDArray[np.uint8]:
        wanted = self._adjustments
        small = shrunk(image, *wanted.size) if wanted.size else image
        upright = cv2.rotate(small, _TURNS[wanted.rotation]) if wanted.rotation else small
        return cast(NDArray[np.uint8], cv2.flip(upright, 1) if wanted.mirror else upright)
