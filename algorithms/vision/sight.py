"""What every front end takes and gives."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

Image = NDArray[np.uint8]  # height x width x BGR
Vector = NDArray[np.float32]
Box = tuple[float, float, float, float]  # left, top, right, bottom, as fractions of the frame


@dataclass(frozen=True)
class Sight:
    """One frame as a front end saw it."""

    image: Image
    vectors: Mapping[str, Vector]  # by feature space; empty where nothing is in view
    box: Box | None = None


class FrontEnd(Protocol):
    """Used by one thread only."""

    @property
    def layout(self) -> str:
        """Names the vectors' meaning: those of another layout must be made again from their pictures."""

    def follow(self, image: Image, spaces: frozenset[str] | None) -> Sight:
        """See the next frame of a video, in the given feature spaces or, with None, in all."""

    def look(self, image: Image) -> Sight:
        """See one picture, with no memory of others."""
