"""The feature spaces of still cues, and the squared distances that are typical of each."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from algorithms.features.frame import GENERAL, HAND, SHAPE
from algorithms.otp.store import Prototype, Sample

Views = Sequence[Sample | Prototype]

_MAJORITY = 0.6
_LOOSEST_PRINT = 0.2  # an outline that varies more is a solid thing's, which changes as it turns
_LEEWAY, _LEEWAY_IF_UNVARIED = 0.6, 0.2  # shares of `same`, between two sets of pictures of one cue


@dataclass(frozen=True)
class Space:
    name: str
    size: int
    noise: float  # variance along one direction that is not worth discounting
    least_radius: float  # of a cue that was shown in all its variety
    lone_radius: float  # of a cue seen in one way only: next time somebody else will show it
    most_radius: float
    variety: float  # the spread of a cue's pictures when many people show it
    novel: float  # a frame this far from a cue's prototypes is worth keeping
    same: float  # two single pictures this close show one cue
    apart: float  # a frame this far from those before it shows something else
    angular: bool = False  # compare directions alone
    flat: bool = False  # a print: its variants are tilts, and on a plain ground the whole picture can stand in for it

    def vectors(self, views: Views) -> list[NDArray[Any]]:
        return [view.vectors[self.name] for view in views if self.name in view.vectors]

    def unseen(self, views: Views) -> float:
        """How much of a cue's variety is still to come, from 0 to 1."""
        return max(0.0, 1 - spread(self.vectors(views)) / self.variety)

    def novelty(self, views: Views, known: Sample | Prototype) -> list[float]:
        """A picture with no vector here is still just worth keeping, for its other vectors."""
        if (vector := known.vectors.get(self.name)) is None:
            return [np.inf] * len(views)
        return [squared_distance(v.vectors[self.name], vector) if self.name in v.vectors else self.novel for v in views]

    def between(self, a: Views, b: Views) -> float:
        """Up to 1 the two sets of pictures show one cue. The more varied they are, the closer their means must be."""
        means, leeway = list[Any](), _LEEWAY * self.same
        for views in a, b:
            if not (kept := [view for view in views if self.name in view.vectors]):
                return np.inf
            tilts = [[v.vectors[self.name], *(v.variants.get(self.name, ()) if self.flat else ())] for v in kept]
            means.append(np.mean([rows[: min(map(len, tilts))] for rows in tilts], axis=0, dtype=np.float32))
            leeway += _LEEWAY_IF_UNVARIED * self.same * self.unseen(kept) + spread(self.vectors(kept)) / len(kept)
        return min(squared_distance(mine, theirs) for mine in means[0] for theirs in means[1]) / leeway


# The most particular first. The last describes any picture.
_TABLE = (
    Space(HAND, 1258, 0.001, 0.09, 0.3, 0.19, variety=0.05, novel=0.006, same=0.21, apart=0.45),
    Space(SHAPE, 255, 0.003, 0.15, 0.22, 0.25, variety=0.05, novel=0.01, same=0.25, apart=0.6, flat=True),
    Space(GENERAL, 2896, 0.0005, 0.45, 0.8, 0.97, variety=0.25, novel=0.03, same=0.42, apart=1.0, angular=True),
)
SPACES = {space.name: space for space in _TABLE}
*PARTICULAR, WHOLE = SPACES


def main_space(views: Views) -> str | None:
    """The most particular space that most of these pictures have a vector in."""
    counts = Counter(space for view in views for space in view.vectors)
    if counts[SHAPE] and counts[GENERAL] and spread(SPACES[SHAPE].vectors(views)) > _LOOSEST_PRINT:
        counts[SHAPE] = 0
    most = (space for space in SPACES if counts[space] >= _MAJORITY * len(views) > 0)
    return next(most, max(counts, key=counts.__getitem__, default=None))


def spread(vectors: Sequence[NDArray[Any]]) -> float:
    """The typical squared distance from the middle."""
    rows = np.array(vectors, np.float32)
    return float(np.median(np.square(rows - np.median(rows, axis=0)).sum(axis=1)))


def squared_distance(a: NDArray[Any], b: NDArray[Any]) -> float:
    return float(np.square(np.subtract(a, b, dtype=np.float32)).sum())
