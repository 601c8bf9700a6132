"""What every front end takes and gives."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from algorithms.features.image import WHOLE_FRAME, Box, Image, Vector, crop, encode_picture, widened

# Feature spaces. The first two hold a vector only where such a thing is found.
HAND, SHAPE, GENERAL, PIXELS = "hand", "shape", "general", "pixels"

_MARGIN_ROUND_A_HAND = 0.7  # enough for the hand to be found again in its picture


@dataclass(frozen=True, eq=False)
class FrameFeatures:
    """One frame as a front end saw it."""

    image: Image
    vectors: Mapping[str, Vector]  # by feature space; empty where nothing is in view
    box: Box = WHOLE_FRAME  # the hand or figure
    region: Box = WHOLE_FRAME  # the part of the frame that is not backdrop
    plain: bool = False  # the figure stands on a plain ground
    variants: Mapping[str, Sequence[Vector]] = field(default_factory=dict)  # of the same thing, held otherwise

    def media(self) -> bytes:
        box = widened(self.box, _MARGIN_ROUND_A_HAND) if HAND in self.vectors else self.region
        return encode_picture(crop(self.image, box))


@dataclass(frozen=True, eq=False)
class FeatureRequest:
    """What a recogniser wants of the next frames."""

    spaces: frozenset[str] | None = None  # None for all
    backdrops: tuple[Image, ...] = ()  # thumbnails of the empty scene
    relaxed: bool = False  # every other frame will do

    def same_as(self, other: "FeatureRequest") -> bool:
        same_backdrops = list(map(id, self.backdrops)) == list(map(id, other.backdrops))
        return same_backdrops and (self.spaces, self.relaxed) == (other.spaces, other.relaxed)


class FrontEnd(Protocol):
    """Used by one thread only."""

    @property
    def layout(self) -> str:
        """Names the vectors' meaning: those of another layout must be made again from their pictures."""

    def follow(self, image: Image, request: FeatureRequest) -> FrameFeatures:
        """See the next frame of a video. Where it need not look again, it gives the same object as before."""

    def look(self, image: Image) -> FrameFeatures:
        """See one picture, with no memory of others."""
