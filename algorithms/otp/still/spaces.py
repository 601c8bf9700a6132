"""The feature spaces of still cues, and the squared distances that are typical of each."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from algorithms.features import limbs
from algorithms.features.appearance import tint_distance
from algorithms.features.hand_head import stretched
from algorithms.features.names import GENERAL, HAND, KINDS, POSE, SHAPE, TWO_HANDS
from algorithms.otp.store import Prototype, Sample

Views = Sequence[Sample | Prototype]

_USABLE = 0.4  # the share of a cue's pictures that must have a vector in its space
_WITH_A_BODY = 0.7  # the same, where the pose would do instead
_HELD_VOTE = 2  # an object is often missed in a hand, but seldom found where there is none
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
    margin: float = 1.25  # a radius, over the distance of a cue's own pictures
    angular: bool = False  # compare directions alone
    flat: bool = False  # a print: its variants are tilts, and on a plain ground the whole picture can stand in for it
    vote: float = 1.0  # of a picture, for its cue's being of this kind: more for what is often missed
    veto: Callable[[Any, Any], float] | None = None  # a second distance from a cue's vectors, which must be up to 1 too
    mirror: Callable[[Any], Any] | None = None  # gives the vector of the mirror image
    head: Callable[[Any], Any] = np.asarray  # a linear map, after which cues are compared and radii measured

    @property
    def kind(self) -> str:
        return KINDS[self.name]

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
    Space(TWO_HANDS, 2528, 0.0004, 0.15, 0.28, 0.19, variety=0.035, novel=0.006, same=0.22, apart=0.45, vote=1.5),
    Space(HAND, 1263, 0.0004, 0.105, 0.21, 0.14, 0.035, 0.006, 0.22, 0.45, vote=1.5, head=stretched),
    Space(POSE, limbs.SIZE, 0.1, 0.65, 0.75, 0.8, 0.2, 0.01, 0.8, 1.2, mirror=limbs.mirrored),
    Space(SHAPE, 255, 0.003, 0.15, 0.22, 0.25, variety=0.05, novel=0.01, same=0.25, apart=0.6, flat=True, vote=0.67),
    Space(GENERAL, 2898, 0.0005, 0.35, 0.6, 0.7, 0.25, 0.03, 0.42, 1.0, margin=0.92, angular=True, veto=tint_distance),
)
SPACES, BY_KIND = {space.name: space for space in _TABLE}, {space.kind: space.name for space in _TABLE}
*PARTICULAR, WHOLE = SPACES


def usable_spaces(views: Views) -> list[str]:
    return [name for name, space in SPACES.items() if len(space.vectors(views)) >= _USABLE * len(views) > 0]


def in_a_hand(view: Sample | Prototype) -> bool:
    return HAND in view.vectors or POSE in view.vectors


def main_space(views: Views) -> str | None:
    """The space that most of these pictures are best taken for."""
    votes = dict.fromkeys(SPACES, 0.0)
    for view in views:
        # Pictures from 0.1.1 do not say their kind.
        name = BY_KIND.get(view.kind or "") or next((name for name in SPACES if name in view.vectors), "")
        if name in view.vectors:
            votes[name] += _HELD_VOTE if name == GENERAL and in_a_hand(view) else SPACES[name].vote
    if votes[SHAPE] and SPACES[GENERAL].vectors(views) and spread(SPACES[SHAPE].vectors(views)) > _LOOSEST_PRINT:
        votes[SHAPE], votes[GENERAL] = 0, votes[GENERAL] + votes[SHAPE] / SPACES[SHAPE].vote
    if len(SPACES[POSE].vectors(views)) >= _WITH_A_BODY * len(views) and votes[POSE]:  # hands that are seldom read
        votes = {name: n for name, n in votes.items() if len(SPACES[name].vectors(views)) >= _WITH_A_BODY * len(views)}
    return max(votes, key=votes.__getitem__) if any(votes.values()) else None


def spread(vectors: Sequence[NDArray[Any]]) -> float:
    """The typical squared distance from the middle."""
    rows = np.array(vectors, np.float32)
    return float(np.median(np.square(rows - np.median(rows, axis=0)).sum(axis=1)))


def squared_distance(a: NDArray[Any], b: NDArray[Any]) -> float:
    return float(np.square(np.subtract(a, b, dtype=np.float32)).sum())
