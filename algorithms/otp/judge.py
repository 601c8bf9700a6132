"""Which cue a picture shows, if any. Fitted from the cues' prototypes, and never changed afterwards."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from algorithms.otp.exemplar import Exemplar
from algorithms.otp.metric import SCALES, Matrix, Metric, spread
from algorithms.vision.sight import GENERAL, HAND, SHAPE, Vector

SCENERY = 0  # in place of a cue's number: views of the empty scene
_FOLDS = 3
_CLOSE_CALL = 0.8  # the nearest cue must be nearer than this share of the way to the next
_LOOSEST_PRINT = 0.2

Cues = Mapping[int, Sequence[Exemplar]]
Vectors = Mapping[str, NDArray[Any]]


@dataclass(frozen=True)
class Verdict:
    nearest: int
    strain: float  # up to 1 the picture shows that cue

    @property
    def accepted(self) -> bool:
        return self.strain <= 1 and self.nearest != SCENERY

    @property
    def confidence(self) -> float:
        """One half at the edge of acceptance."""
        return 1 / (1 + min(self.strain, 1e6) ** 3)


def home_space(pictures: Iterable[Vectors]) -> str | None:
    """The most particular space that most of these pictures have a vector in."""
    views = list(pictures)
    counts = Counter(space for vectors in views for space in vectors)
    if counts[SHAPE] and spread([vectors[SHAPE] for vectors in views if SHAPE in vectors]) > _LOOSEST_PRINT:
        counts[SHAPE] = 0 if counts[GENERAL] else counts[SHAPE]  # a solid thing, whose outline changes as it turns
    most = (space for space in (HAND, SHAPE, GENERAL) if counts[space] >= 0.6 * len(views) > 0)
    return next(most, max(counts, key=counts.__getitem__, default=None))


class Judge:
    """A hand is judged as a hand and a card as a card, whatever is behind it. Anything else is judged whole."""

    def __init__(self, cues: Cues) -> None:
        homes = {cue: home_space(exemplar.vectors for exemplar in exemplars) for cue, exemplars in cues.items()}
        self.homes = {cue: GENERAL if cue == SCENERY else home for cue, home in homes.items() if home}
        self._metrics: dict[str, Metric] = {}
        self._reaches: dict[str, Matrix] = {}
        self.confusions: Counter[tuple[int, int]] = Counter()  # (shown, nearest), each picture left out in turn
        general = self._fit(GENERAL, {cue: cues[cue] for cue in self.homes})
        for space in HAND, SHAPE:
            if space in self.homes.values():
                # Other cues take part where they have such vectors, so that a held cup is not taken for a fist.
                particular = self._fit(space, {cue: cues[cue] for cue in self.homes if cue != SCENERY})
                held = {cue for cue in _told_apart_only_by(general, particular) if self.homes[cue] == space}
                self.homes |= dict.fromkeys(held, GENERAL)
                self.confusions.update({pair: n for pair, n in particular.items() if self.homes[pair[0]] == space})
        self.confusions.update({pair: n for pair, n in general.items() if self.homes[pair[0]] == GENERAL})
        self.spaces = frozenset(home for cue, home in self.homes.items() if cue != SCENERY)

    def verdict(self, vectors: Mapping[str, Vector], plain: bool = False) -> Verdict | None:
        """None where nothing is in view that any cue could be. `plain` says that the background is."""
        found = {space: self._nearest(space, vectors[space]) for space in self._metrics if space in vectors}
        particular = [
            found[space] for space in (SHAPE, HAND) if space in found and self.homes[found[space].nearest] == space
        ]
        if accepted := [verdict for verdict in particular if verdict.accepted]:
            return accepted[0]
        whole = found.get(GENERAL)
        if whole is None:
            return min(particular, key=lambda verdict: verdict.strain, default=None)
        home = self.homes[whole.nearest]
        if home == GENERAL:
            return whole
        if home in found:
            return Verdict(found[home].nearest, max(found[home].strain, 1.01))
        return whole if home == SHAPE and plain else Verdict(whole.nearest, max(whole.strain, 1.0) + 1)

    def alike(self, cue: int) -> int | None:
        """The cue that this one's pictures are often taken for."""
        shown = {nearest: n for (true, nearest), n in self.confusions.items() if true == cue and nearest != SCENERY}
        rival = max((other for other in shown if other != cue), key=shown.__getitem__, default=None)
        return rival if rival is not None and shown[rival] >= 0.25 * sum(shown.values()) else None

    def _nearest(self, space: str, vector: Vector) -> Verdict:
        metric = self._metrics[space]
        distances = metric.distances(vector)
        best, *others = np.argsort(distances)[:2]
        strain = distances[best] / self._reaches[space][best]
        if others:
            strain = max(strain, distances[best] / (_CLOSE_CALL * distances[others[0]] + 1e-6))
        return Verdict(metric.cues[best], float(strain))

    def _fit(self, space: str, cues: Cues) -> Counter[tuple[int, int]]:
        """Each cue reaches as far as its own pictures lie when they are left out of the fit."""
        scale = SCALES[space]
        cues = {cue: kept for cue, all_ in cues.items() if (kept := [e for e in all_ if space in e.vectors])}
        confusions: Counter[tuple[int, int]] = Counter()
        if not cues:
            return confusions
        strays: dict[int, list[float]] = {cue: [] for cue in cues}
        for fold in range(_FOLDS):
            rest = {cue: [e for i, e in enumerate(kept) if i % _FOLDS != fold] or kept for cue, kept in cues.items()}
            metric = Metric({cue: _rows(kept, space) for cue, kept in rest.items()}, scale)
            for index, (cue, kept) in enumerate(cues.items()):
                for exemplar in kept[fold::_FOLDS]:
                    distances = metric.distances(exemplar.vectors[space].astype(np.float32))
                    strays[cue].append(distances[index])
                    # Another cue that lies almost on top of this one counts, even where this one is nearer.
                    distances[index] = max(distances[index], 0.2 * scale.least_reach)
                    confusions[cue, metric.cues[int(distances.argmin())]] += 1
        self._metrics[space] = Metric({cue: _rows(kept, space) for cue, kept in cues.items()}, scale)
        unseen = np.array([scale.unseen(spread([e.vectors[space] for e in kept])) for kept in cues.values()])
        least = scale.least_reach + unseen * (scale.lone_reach - scale.least_reach)
        measured = [1.25 * np.quantile(distances, 0.85) for distances in strays.values()]
        self._reaches[space] = np.maximum(least, np.minimum(measured, scale.most_reach), dtype=np.float32)
        return confusions


def _rows(exemplars: Sequence[Exemplar], space: str) -> Matrix:
    variants = [row for exemplar in exemplars for row in exemplar.variants.get(space, ())]
    return np.array([*(exemplar.vectors[space] for exemplar in exemplars), *variants], np.float32)


def _told_apart_only_by(general: Counter[tuple[int, int]], particular: Counter[tuple[int, int]]) -> set[int]:
    shown = Counter(cue for cue, _ in particular.elements())
    return {
        cue
        for (a, b), mistakes in particular.items()
        if a != b and min(mistakes / shown[a], particular[b, a] / shown[b]) > 0.35
        if general[a, a] >= shown[a] and general[b, b] >= shown[b]
        for cue in (a, b)
    }
