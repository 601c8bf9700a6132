"""Which cue a picture shows, if any. Fitted from the cues' prototypes, and never changed afterwards."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np

from algorithms.features.frame import FrameFeatures
from algorithms.features.image import Vector
from algorithms.features.limbs import swapped
from algorithms.features.names import HAND, POSE, TWO_HANDS
from algorithms.otp.reasons import CloseCall
from algorithms.otp.source import Confusions, Corrections, Match
from algorithms.otp.still.likeness import Likeness
from algorithms.otp.still.metric import Matrix, Metric
from algorithms.otp.still.spaces import (
    BY_KIND,
    PARTICULAR,
    SPACES,
    WHOLE,
    Space,
    main_space,
    squared_distance,
    usable_spaces,
)
from algorithms.otp.store import BACKGROUND, Prototype

_FOLDS = 3
_CLOSE_CALL = 0.8  # the nearest cue must be nearer than this share of the way to the next
_RADIUS_QUANTILE = 0.85  # of the distances of a cue's own pictures
_ON_TOP = 0.2  # of the least radius: another cue this near counts as a mistake, even where the right one is nearer
_OFTEN_CONFUSED, _JUST_OUTSIDE, _NEARLY, _GUESSED = 0.35, 1.01, 1.5, 5.0
_LEAST_COVER = 0.4  # of the way to the cue: enough to cover the same mistake when it is made again
_TIE = 1e-4  # a picture that is both a prototype and a counter-example is rejected
_OTHER_KIND = 1.7  # so much further is a person's frame of a kind that the cue was never shown as
_CLOSE_ARMS = 1.4  # and a pose with the arms near the body, where they are in daily life
_ONE_ARM = 2.0  # and one bent arm, as in most signs and talk: the arm that hangs always matches
_CASUAL = 3.0  # and one that looks like daily life, for a cue that never did
_BLURRED_RADIUS = 0.21  # at least, for a hand across the room: it is never read as well as it was taught

Cues = Mapping[int, Sequence[Prototype]]


class StillClassifier:
    """Each cue is judged in its own space, whatever is behind it. Anything else is judged by the whole picture."""

    def __init__(self, cues: Cues, corrections: Corrections) -> None:
        chosen = {cue: BY_KIND[kind] for cue, kind in corrections.kinds.items() if cue in cues and kind in BY_KIND}
        chosen = {cue: space for cue, space in chosen.items() if space in usable_spaces(cues[cue])} | {
            BACKGROUND: WHOLE
        }
        self._space_of = {cue: space for cue in cues if (space := chosen.get(cue) or main_space(cues[cue]))}
        self._shown_as = {cue: {prototype.kind for prototype in kept} for cue, kept in cues.items()}
        self._deliberate = {cue for cue, kept in cues.items() if all(prototype.deliberate for prototype in kept)}
        self._fit(cues, corrections)
        moves = {cue: space for pair in self._confused() for cue, space in _told_apart(cues, pair).items()}
        if moves := {cue: space for cue, space in moves.items() if cue not in chosen}:
            self._space_of |= moves
            self._fit(cues, corrections)
        self.kinds = {cue: SPACES[space].kind for cue, space in self._space_of.items() if cue != BACKGROUND}
        self._likeness = Likeness({cue: cues[cue] for cue in self.kinds if self._space_of[cue] != WHOLE})
        self.spaces = frozenset(self._space_of[cue] for cue in self.kinds)

    def classify(self, sample: FrameFeatures) -> Match | None:
        found = {space: self._nearest(space, sample) for space in self._fits if space in sample.vectors}
        order = sorted(PARTICULAR, key=lambda space: (not SPACES[space].flat, space != sample.space))
        own = [found[space] for space in order if space in found and self._is_own(found[space].nearest, space)]
        whole = found.get(WHOLE)
        is_object = whole and self._space_of[whole.nearest] == WHOLE
        if accepted := [match for match in own if match.accepted]:
            return whole if whole and is_object and sample.space == WHOLE and whole.accepted else accepted[0]
        if whole is None or ((sample.peopled or sample.person) and not is_object):
            return self._guess(sample, own) or (whole and Match(whole.nearest, _GUESSED + whole.distance))
        if (space := self._space_of[whole.nearest]) != WHOLE and space in found:
            return replace(found[space], distance=max(found[space].distance, _JUST_OUTSIDE))
        if is_object and sample.by_body and not whole.accepted:
            return min([whole, *own], key=lambda match: match.distance)
        stands_in = is_object or (SPACES[space].flat and sample.plain)
        return whole if stands_in else Match(whole.nearest, max(whole.distance, 1.0) + 1)

    def claims(self, picture: Prototype) -> set[int]:
        """The cues that it would be taken for, in any space but the whole picture's."""
        spaces = (self._fits.keys() & picture.vectors.keys()) - {WHOLE}
        matches = (self._fits[space].nearest(picture.vectors[space].astype(np.float32)) for space in spaces)
        return {match.nearest for match in matches if match.accepted}

    def _is_own(self, cue: int, space: str) -> bool:
        """A hand shape may have been taught with both hands too. One hand never stands for two."""
        return space == self._space_of[cue] or (self._space_of[cue], space) == (HAND, TWO_HANDS)

    def _guess(self, sample: FrameFeatures, own: list[Match]) -> Match | None:
        """The nearest cue to a frame that none accepts."""
        best = min(own, key=lambda match: match.distance, default=None)
        if (best and best.distance < _NEARLY) or (cue := self._likeness.nearest(sample)) is None:
            return best
        return Match(cue, best.distance if best else _GUESSED)

    def _nearest(self, space: str, sample: FrameFeatures) -> Match:
        if space == HAND and sample.person and sample.person.presents_a_hand and sample.deliberate:
            return self._fits[space].nearest(sample.vectors[space], _BLURRED_RADIUS)
        vector, body = sample.vectors[space], sample.body if space == POSE else None
        match = self._fits[space].nearest(np.array([vector, swapped(vector)]) if body and not body.facing else vector)
        if body and body.striking:  # it is unlike daily life, whatever the hands and the face do
            return match
        odd = sample.person and not SPACES[space].flat and not {sample.kind, None} & self._shown_as[match.nearest]
        casual = match.nearest in self._deliberate and not sample.deliberate
        arms = _ONE_ARM if body and body.one_arm_bent else _CLOSE_ARMS if body and not body.wide else 1
        factor = max(_OTHER_KIND if odd else 1, arms) * (_CASUAL if casual else 1)
        return replace(match, distance=match.distance * factor)

    def _fit(self, cues: Cues, corrections: Corrections) -> None:
        self._fits = {}
        for space in {WHOLE, *self._space_of.values(), *[TWO_HANDS] * (HAND in self._space_of.values())}:
            # Objects take part wherever they have vectors, so that a held cup is not taken for a fist.
            objects = {cue for cue, own in self._space_of.items() if own == WHOLE and cue}
            rivals = {cue for cue in self._space_of if space == WHOLE or cue in objects or self._is_own(cue, space)}
            if taking_part := {cue: cues[cue] for cue in cues if cue in rivals and SPACES[space].vectors(cues[cue])}:
                self._fits[space] = _SpaceFit(SPACES[space], taking_part, corrections.counter_examples)
        self.confusions: Confusions = {
            pair: n
            for space, fit in self._fits.items()
            for pair, n in fit.counts.items()
            if self._space_of[pair[0]] == space
        }

    def _confused(self) -> list[tuple[int, int]]:
        """Pairs of cues that are often taken for each other."""
        counts = Counter(self.confusions)
        shown = Counter(cue for cue, _ in counts.elements())
        often = {(a, b) for (a, b), mistakes in counts.items() if a != b and mistakes > _OFTEN_CONFUSED * shown[a]}
        # Like objects may chance to be held in different grips, but the grip is never the cue.
        return [(a, b) for a, b in sorted(often) if a < b and (b, a) in often and self._space_of[a] != WHOLE]


class _SpaceFit:
    """The cues in one space. A cue's radius is how far out its own pictures lie when they are left out of the fit."""

    def __init__(self, space: Space, cues: Cues, counter_examples: Cues) -> None:
        cues = {cue: [p for p in kept if space.name in p.vectors] for cue, kept in cues.items()}
        self.counts = Counter[tuple[int, int]]()  # (shown, nearest), with each picture left out in turn
        left_out: dict[int, list[float]] = {cue: [] for cue in cues}
        for fold in range(_FOLDS):
            rest = {cue: [p for i, p in enumerate(kept) if i % _FOLDS != fold] or kept for cue, kept in cues.items()}
            metric = Metric({cue: _rows(kept, space) for cue, kept in rest.items()}, space)
            for index, (cue, kept) in enumerate(cues.items()):
                for vector in space.vectors(kept[fold::_FOLDS]):
                    distances = metric.distances(vector.astype(np.float32))
                    left_out[cue].append(distances[index])
                    distances[index] = max(distances[index], _ON_TOP * space.least_radius)
                    self.counts[cue, metric.cues[int(distances.argmin())]] += 1
        self._metric = Metric({cue: _rows(kept, space) for cue, kept in cues.items()}, space)
        self._veto, self._flat = space.veto, space.flat
        self._vectors = {cue: np.array(space.vectors(kept), np.float32) for cue, kept in cues.items() if space.veto}
        unseen = [space.unseen(kept) for kept in cues.values()]
        least = np.interp(unseen, (0, 1), (space.least_radius, space.lone_radius))
        measured = [space.margin * np.quantile(distances, _RADIUS_QUANTILE) for distances in left_out.values()]
        capped = np.minimum(measured, space.most_radius)
        self._radii = np.maximum(least, capped, dtype=np.float32)
        self._mirror = space.mirror
        # The mirror image of a one-sided cue is nearer to it than to most others, but always beyond its reach.
        self._mirror_costs = self._radii * [_JUST_OUTSIDE * _one_sided(space, kept) for kept in cues.values()]
        self._rejected = {
            cue: [np.array(space.vectors(kept), np.float32) for kept in (cues[cue], rejected)]
            for cue, rejected in counter_examples.items()
            if cue in cues and space.vectors(rejected)
        }

    def nearest(self, readings: Vector | Matrix, least_radius: float = 0.0) -> Match:
        """To a vector, or to any of a few ways to read one picture."""
        vector, *_ = readings = np.atleast_2d(readings)
        distances = self._metric.distances(readings).min(axis=0)
        if self._mirror:
            in_a_mirror = self._metric.distances(np.array([*map(self._mirror, readings)])).min(axis=0)
            distances = np.minimum(distances, in_a_mirror + self._mirror_costs)
        best, *others = np.argsort(distances)[:2]
        cue = self._metric.cues[best]
        reach = max(self._radii[best], least_radius)
        radius = min([reach, *(_CLOSE_CALL * distances[others] + 1e-6)])
        vetoes = [self._veto(vector, self._vectors[cue])] if self._veto else []
        if cue in self._rejected:
            vetoes.append(self._rejection(best, vector, distances[best]))
        outcome = CloseCall if radius < distances[best] <= reach else Match
        return outcome(cue, float(max([distances[best] / radius, *(veto for veto in vetoes if veto > 1)])))

    def _rejection(self, index: int, vector: Vector, from_cue: float) -> float:
        """Above 1, it is more like a counter-example than like the cue.

        One that lies deep within the cue covers little: the owner may have punished a true showing to stop its action.
        """
        prototypes, counter_examples = self._rejected[self._metric.cues[index]]
        depths = self._metric.distances(counter_examples)[:, index] / self._radii[index]
        point = self._metric.project(vector)
        own, rejected = (
            np.square(self._metric.project(rows) - point).sum(axis=1) for rows in (prototypes, counter_examples)
        )
        # All true showings of a print are nearly the same, so there one of them must cover next to nothing.
        covers = np.minimum(depths, 1) ** 4 if self._flat else depths.clip(_LEAST_COVER, 1)
        return float(np.max((covers * min(own.min(), from_cue) + 2 * _TIE) / (rejected + _TIE)))


def _one_sided(space: Space, prototypes: Sequence[Prototype]) -> bool:
    """False once it has been shown both to the left and to the right."""
    if not space.mirror:
        return True
    vectors = space.vectors(prototypes)
    return not any(
        squared_distance(space.mirror(a), b) < space.least_radius and squared_distance(a, b) > space.apart
        for a, b in combinations(vectors, 2)
    )


def _rows(prototypes: Sequence[Prototype], space: Space) -> Matrix:
    variants = [row for prototype in prototypes for row in prototype.variants.get(space.name, ())]
    return np.array([*space.vectors(prototypes), *variants], np.float32)


def _told_apart(cues: Cues, pair: tuple[int, int]) -> dict[int, str]:
    """Another space for two cues that their own confuses: one hand shape may point two ways, or hold two things."""
    for space in (space for space in usable_spaces(cues[pair[0]]) if space in usable_spaces(cues[pair[1]])):
        if all(shown == nearest for shown, nearest in _SpaceFit(SPACES[space], {c: cues[c] for c in pair}, {}).counts):
            return dict.fromkeys(pair, space)
    return {}
