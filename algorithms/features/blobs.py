"""Finding the largest patch of a colour, and learning that colour from an object held in view."""

from collections.abc import Sequence
from typing import Any, Protocol

import cv2
import numpy as np
from numpy.typing import NDArray

from algorithms.features.image import Image

_WORKING_WIDTH, _SPECK_PIXELS = 320, 12
_VIVID = 70  # saturation, of 255, below which a pixel has no hue to speak of


class Colour(Protocol):
    @property
    def hue(self) -> float: ...
    @property
    def hue_range(self) -> float: ...
    @property
    def min_saturation(self) -> float: ...
    @property
    def min_value(self) -> float: ...


def shades(image: Image) -> Sequence[NDArray[Any]]:
    """Hue, saturation and value, each 0 to 255, at a size that is quick to search."""
    if image.shape[1] > _WORKING_WIDTH:
        size = _WORKING_WIDTH, max(1, image.shape[0] * _WORKING_WIDTH // image.shape[1])
        image = np.asarray(cv2.resize(image, size, interpolation=cv2.INTER_AREA), np.uint8)
    return cv2.split(cv2.cvtColor(image, cv2.COLOR_BGR2HSV_FULL))


def matching(planes: Sequence[NDArray[Any]], colour: Colour) -> NDArray[np.bool_]:
    hue, saturation, value = planes
    near = np.abs(_turn(np.arange(256) * 360 / 256, colour.hue)) <= colour.hue_range
    vivid = (saturation >= round(255 * colour.min_saturation)) & (value >= round(255 * colour.min_value))
    return cv2.LUT(hue, near.astype(np.uint8)).view(bool) & vivid


def blobs(image: Image, colours: Sequence[Colour], frame_size: tuple[int, int]) -> list[float]:
    """For each colour, the middle of its largest patch and that patch's area, as in a frame of that size; or 0, 0."""
    planes, found = shades(image), []
    height, width = planes[0].shape
    for colour in colours:
        mask = matching(planes, colour).view(np.uint8)
        left, top, across, down = cv2.boundingRect(mask)
        patches: Any = (
            cv2.connectedComponentsWithStats(mask[top : top + down, left : left + across])[2][1:] if across else []
        )
        start, _, extent, _, pixels = max(patches, key=lambda patch: patch[cv2.CC_STAT_AREA], default=[0] * 5)
        x, area = (left + start + extent / 2) / width, pixels / (width * height)
        found += [x * frame_size[0], area * frame_size[0] * frame_size[1]] if pixels >= _SPECK_PIXELS else [0.0, 0.0]
    return found


def learn_colour(images: Sequence[Image]) -> dict[str, float] | None:
    """The commonest vivid hue in the middle third of the pictures, with room for other light. None if there is none."""
    middles = [np.dstack(shades(image)) for image in images]
    pixels = np.concatenate([m[len(m) // 3 : -len(m) // 3, m.shape[1] // 3 : -m.shape[1] // 3] for m in middles])
    vivid = pixels[(pixels[..., 1] > _VIVID) & (pixels[..., 2] > 30)].astype(float)
    if len(vivid) < 0.03 * pixels[..., 0].size:
        return None
    hues, candidates = vivid[:, 0] * 360 / 256, range(0, 360, 5)
    weights = np.square(vivid[:, 1])  # the hand that holds it is paler
    peak = max(candidates, key=lambda hue: weights[np.abs(_turn(hues, hue)) < 8].sum())
    own = np.abs(offsets := _turn(hues, peak)) < 15
    return {
        "hue": round(float(peak + np.median(offsets[own])) % 360, 1),
        "hue_range": round(float(np.clip(4 * offsets[own].std(), 10, 25)), 1),
        "min_saturation": round(0.7 * float(np.median(vivid[own, 1])) / 255, 2),
        "min_value": round(0.3 * float(np.median(vivid[own, 2])) / 255, 2),
    }


def _turn(hues: NDArray[Any], start: float) -> NDArray[Any]:
    return (hues - start + 180) % 360 - 180
