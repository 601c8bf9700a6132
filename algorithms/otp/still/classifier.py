"""Which cue a picture shows, if any. Fitted from the cues' prototypes, and never changed afterwards."""

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np

from algorithms.features.frame import FrameFeatures
from algorithms.features.image import Vector
from algorithms.otp.source import Confusions, Match
from algorithms.otp.still.metric import Matrix, Metric
from algorithms.otp.still.spaces import PARTICULAR, SPACES, WHOLE, Space, main_space
from algorithms.otp.store import BACKGROUND, Prototype

_FOLDS = 3
_CLOSE_CALL = 0.8  # the nearest cue must be nearer than this share of the way to the next
_RADIUS_QUANTILE, _RADIUS_MARGIN = 0.85, 1.25  # of the distances of a cue's own pictures
_ON_TOP = 0.2  # of the least radius: another cue this near counts as a mistake, even where the right one is nearer
_OFTEN_CONFUSED, _JUST_OUTSIDE = 0.35, 1.01

Cues = Mapping[int, Sequence[Prototype]]
Counts = Counter[tuple[int, int]]  # (shown, nearest), with each picture left out in turn


class StillClassifier:
    """Each cue is judged in its own space, whatever is behind it. Anything else is judged by the whole picture."""

    def __init__(self, cues: Cues) -> None:
        found = {cue: main_space(kept) for cue, kept in cues.items()}
        self._space_of = {cue: WHOLE if cue == BACKGROUND else space for cue, space in found.items() if space}
        self._metrics: dict[str, Metric] = {}
        self._radii: dict[str, Matrix] = {}
        counts = {WHOLE: self._fit(SPACES[WHOLE], {cue: cues[cue] for cue in self._space_of})}
        for space in (space for space in PARTICULAR if space in self._space_of.values()):
            # Other cues take part where they have such vectors, so that a held cup is not taken for a fist.
            counts[space] = self._fit(SPACES[space], {cue: cues[cue] for cue in self._space_of if cue != BACKGROUND})
            parted = _told_apart_only_by(counts[WHOLE], counts[space])
            self._space_of |= {cue: WHOLE for cue in parted if self._space_of[cue] == space}
        self.spaces = frozenset(space for cue, space in self._space_of.items() if cue != BACKGROUND)
        self.confusions: Confusions = {
            pair: n for space in counts for pair, n in counts[space].items() if self._space_of[pair[0]] == space
        }

    def classify(self, sample: FrameFeatures) -> Match | None:
        found = {
            space: self._nearest(space, sample.vectors[space]) for space in self._metrics if space in sample.vectors
        }
        own = [found[s] for s in reversed(PARTICULAR) if s in found and self._space_of[found[s].nearest] == s]
        if accepted := [match for match in own if match.accepted]:
            return accepted[0]
        if (whole := found.get(WHOLE)) is None:
            return min(own, key=lambda match: match.distance, default=None)
        if (space := self._space_of[whole.nearest]) != WHOLE and space in found:
            return Match(found[space].nearest, max(found[space].distance, _JUST_OUTSIDE))
        stands_in = space == WHOLE or (SPACES[space].flat and sample.plain)
        return whole if stands_in else Match(whole.nearest, max(whole.distance, 1.0) + 1)

    def _nearest(self, space: str, vector: Vector) -> Match:
        distances = self._metrics[space].distances(vector)
        best, *others = np.argsort(distances)[:2]
        radius = min([self._radii[space][best], *(_CLOSE_CALL * distances[others] + 1e-6)])
        return Match(self._metrics[space].cues[best], float(distances[best] / radius))

    def _fit(self, space: Space, cues: Cues) -> Counts:
        """A cue's radius is how far out its own pictures lie when they are left out of the fit."""
        counts, name = Counts(), space.name
        if not (cues := {cue: kept for cue, all_ in cues.items() if (kept := [p for p in all_ if name in p.vectors])}):
            return counts
        left_out: dict[int, list[float]] = {cue: [] for cue in cues}
        for fold in range(_FOLDS):
            rest = {cue: [p for i, p in enumerate(kept) if i % _FOLDS != fold] or kept for cue, kept in cues.items()}
            metric = Metric({cue: _rows(kept, name) for cue, kept in rest.items()}, space)
            for index, (cue, kept) in enumerate(cues.items()):
                for vector in space.vectors(kept[fold::_FOLDS]):
                    distances = metric.distances(vector.astype(np.float32))
                    left_out[cue].append(distances[index])
                    distances[index] = max(distances[index], _ON_TOP * space.least_radius)
                    counts[cue, metric.cues[int(distances.argmin())]] += 1
        self._metrics[name] = Metric({cue: _rows(kept, name) for cue, kept in cues.items()}, space)
        unseen = [space.unseen(kept) for kept in cues.values()]
        least = np.interp(unseen, (0, 1), (space.least_radius, space.lone_radius))
        measured = [_RADIUS_MARGIN * np.quantile(distances, _RADIUS_QUANTILE) for distances in left_out.values()]
        self._radii[name] = np.maximum(least, np.minimum(measured, space.most_radius), dtype=np.float32)
        return counts


def _rows(prototypes: Sequence[Prototype], space: str) -> Matrix:
    variants = [row for prototype in prototypes for row in prototype.variants.get(space, ())]
    return np.array([*(prototype.vectors[space] for prototype in prototypes), *variants], np.float32)


def _told_apart_only_by(other: Counts, own: Counts) -> set[int]:
    shown = Counter(cue for cue, _ in own.elements())
    confused = [(a, b) for a, b in own if a != b and min(own[a, b] / shown[a], own[b, a] / shown[b]) > _OFTEN_CONFUSED]
    return {cue for pair in confused if all(other[cue, cue] >= shown[cue] for cue in pair) for cue in pair}
