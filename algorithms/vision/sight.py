"""What every front end takes and gives."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

Image = NDArray[np.uint8]  # height x width x BGR
Vector = NDArray[np.float32]
Box = tuple[float, float, float, float]  # left, top, right, bottom, as fractions of the picture

WHOLE_FRAME: Box = (0.0, 0.0, 1.0, 1.0)

# Feature spaces. The first two hold a vector only where such a thing is found.
HAND, SHAPE, GENERAL, PIXELS = "hand", "shape", "general", "pixels"
VECTOR_SIZES = {HAND: 1258, SHAPE: 255, GENERAL: 2896}


@dataclass(frozen=True, eq=False)
class Sight:
    """One frame as a front end saw it."""

    image: Image
    vectors: Mapping[str, Vector]  # by feature space; empty where nothing is in view
    box: Box = WHOLE_FRAME  # the hand or figure
    region: Box = WHOLE_FRAME  # the part of the frame that is not backdrop
    plain: bool = False  # the figure stands on a plain ground
    variants: Mapping[str, Sequence[Vector]] = field(default_factory=dict)  # of the same thing, held otherwise


@dataclass(frozen=True, eq=False)
class Attention:
    """What a recogniser wants of the next frames. A new one is made only when that changes."""

    spaces: frozenset[str] | None = None  # None for all
    backdrops: tuple[Image, ...] = ()  # sketches of the empty scene
    relaxed: bool = False  # every other frame will do


class FrontEnd(Protocol):
    """Used by one thread only."""

    @property
    def layout(self) -> str:
        """Names the vectors' meaning: those of another layout must be made again from their pictures."""

    def follow(self, image: Image, attention: Attention) -> Sight:
        """See the next frame of a video. Where it need not look again, this is the very Sight it gave last."""

    def look(self, image: Image) -> Sight:
        """See one picture, with no memory of others."""


def unit(vector: NDArray[np.floating]) -> Vector:
    return np.asarray(vector / (np.linalg.norm(vector) + 1e-9), np.float32).ravel()


def crop(image: Image, box: Box) -> Image:
    height, width = image.shape[:2]
    left, top = int(box[0] * width), int(box[1] * height)
    return image[top : max(top + 1, round(box[3] * height)), left : max(left + 1, round(box[2] * width))]


def widened(box: Box, share: float) -> Box:
    """With a margin of this share of its longer side, within the picture."""
    margin = share * max(box[2] - box[0], box[3] - box[1])
    return max(0.0, box[0] - margin), max(0.0, box[1] - margin), min(1.0, box[2] + margin), min(1.0, box[3] + margin)


def area(box: Box) -> float:
    return max(0.0, box[2] - box[0]) * max(0.0, box[3] - box[1])


def overlap(a: Box, b: Box) -> float:
    """The share of `a` that lies in `b`."""
    return area((max(a[0], b[0]), max(a[1], b[1]), min(a[2], b[2]), min(a[3], b[3]))) / max(area(a), 1e-9)
