"""The source of moving cues: waves, circles, beckons and signs."""

import math
from collections import Counter, deque
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from algorithms.features.frame import FrameFeatures, FrontEnd
from algorithms.features.image import crop, encode_picture, is_small_jpeg, widened
from algorithms.features.motion import COLUMNS, Motion, MotionSegmenter, Vigour, is_track
from algorithms.features.trajectory import Trajectory
from algorithms.otp.reasons import CloseCall, Reason, reason_for
from algorithms.otp.source import Confusions, Corrections, CueSource, Detection, Fitted, Match, Observation, Samples
from algorithms.otp.store import Prototype, Prototypes, PrototypeStore
from algorithms.snapshot import require

MOTION = "motion"

# Distances between trajectories. A cue whose showings differ, as when several people teach it, reaches further.
_LEAST_RADIUS, _MOST_RADIUS, _RADIUS_MARGIN = 0.55, 1.1, 1.9
_SAME, _NOVEL = 0.42, 0.02  # two unnamed motions are one cue; a showing is worth keeping
_CLOSE_CALL = 0.88  # the nearest cue must be nearer than this share of the way to the next, or to a counter-example
_BEGINNING_STEPS = 4  # between the beginnings of a showing that are compared with a motion under way
_MAY_GO_ON = 2.5  # of the distance to the nearest cue: the beginning of another is this near, or no rival
_SURE = 0.65  # of its radius: a poorer match waits for the end of the motion
_WHOLE = 1.5  # so much further are whole showings, which share the way up and down
_CASUAL = 2.0  # so much further is a motion that looks like daily life, from a cue that never did
_DELIBERATE, _HARDLY_DELIBERATE = 0.5, 0.15  # shares of a motion's looks
_UNNAMED_REPEATS, _UNNAMED_SECONDS = 3, 60.0  # without a name, a motion is a cue once it has been repeated
_SECONDS_A_PIECE, _SHORTEST_LAST_PIECE = 4.0, 2.0  # a motion that goes on is learned in pieces
# A hand is held still before and after a motion, often for longer. So a motion's seconds count for more where it is
# unlike the forming of a still cue, and more again where it is then repeated.
_WEIGHTS, _WEIGHT_IF_REPEATED = {Vigour.DRIFT: 0.25, Vigour.PLAIN: 1.0, Vigour.BOLD: 2.0}, 6.0
_REPEATED = 0.9  # a distance, with room for another person's showing
_SECONDS_TO_CARRY = 0.35
_TRAIL_COLOUR = (0, 215, 255)


@dataclass(frozen=True, eq=False)
class MotionSample:
    motion: Motion
    frame: FrameFeatures  # one from its course
    kind: str = MOTION

    @property
    def variants(self) -> Mapping[str, Any]:
        return {} if self.motion.whole is None else {MOTION: [self.motion.whole.ravel()]}

    @property
    def vectors(self) -> Mapping[str, NDArray[Any]]:
        return {MOTION: self.motion.tracks[0].ravel()}

    @property
    def deliberate(self) -> bool:
        return self.motion.deliberate > _DELIBERATE

    @cached_property
    def trajectory(self) -> Trajectory:
        return Trajectory(self.motion.tracks[0])

    def media(self) -> bytes:
        """The person, with the hands' paths drawn as arrows."""
        picture = self.frame.image.copy()
        thickness = 1 + max(picture.shape) // 400
        for trail in self.motion.trails:
            points = trail.astype(np.int32)
            cv2.polylines(picture, [points], False, _TRAIL_COLOUR, thickness, cv2.LINE_AA)
            cv2.arrowedLine(
                picture, points[-2].tolist(), points[-1].tolist(), _TRAIL_COLOUR, thickness, cv2.LINE_AA, tipLength=1.0
            )
        person = self.frame.person
        return encode_picture(crop(picture, widened(person.box, 0.2)) if person and person.posture else picture)


@dataclass(frozen=True)
class _Punished(Match):
    """Within reach of its cue, but as near to a counter-example."""


@dataclass(frozen=True)
class _Unfinished(Match):
    """Like its cue so far, but not very, or another cue begins in the same way."""


class MotionClassifier:
    """The nearest showing, within its cue's radius."""

    spaces = frozenset([MOTION])

    def __init__(self, cues: Prototypes, counter_examples: Prototypes) -> None:
        self._cues = {cue: _trajectories(kept) for cue, kept in cues.items()}
        self._rejected = {cue: _trajectories(kept) for cue, kept in counter_examples.items()}
        self._wholes = {cue: _wholes(kept) for cue, kept in cues.items()}
        self._beginnings = {cue: _beginnings(kept) for cue, kept in cues.items()}
        self._deliberate = {cue for cue, kept in cues.items() if all(prototype.deliberate for prototype in kept)}
        self.kinds = dict.fromkeys(cues, MOTION)
        confusions = Counter[tuple[int, int]]()
        self._radii = {}
        for cue, kept in self._cues.items():
            left_out = [self._distances(trajectory) for trajectory in kept]
            typical = np.median([distances[cue] for distances in left_out]) if len(kept) > 1 else 0
            self._radii[cue] = float(np.clip(_RADIUS_MARGIN * typical, _LEAST_RADIUS, _MOST_RADIUS))
            for distances in left_out:
                distances[cue] = distances[cue] if len(kept) > 1 else _SAME
                confusions[cue, min(distances, key=distances.__getitem__)] += 1
        self.confusions: Confusions = confusions

    def classify(self, sample: MotionSample) -> Match | None:
        by_whole = self._whole_distances(sample.motion)
        matches = (self._match(Trajectory(track), sample.motion, by_whole) for track in sample.motion.tracks)
        return min(matches, key=lambda match: (not isinstance(match, _Punished), match.distance))

    def _whole_distances(self, motion: Motion) -> dict[int, float]:
        """Where a sign itself goes up or down, no two showings agree on where the hand's way up ends."""
        whole = None if motion.whole is None else Trajectory(motion.whole)
        return {cue: _WHOLE * _nearest(whole, kept) if whole else math.inf for cue, kept in self._wholes.items()}

    def _match(self, trajectory: Trajectory, motion: Motion, by_whole: Mapping[int, float]) -> Match:
        distances = {cue: min(distance, by_whole[cue]) for cue, distance in self._distances(trajectory).items()}
        cue = min(distances, key=distances.__getitem__)
        distance = distances.pop(cue)
        runner_up = min(distances.values(), default=math.inf)
        mistake = _nearest(trajectory, self._rejected.get(cue, ()))
        rival = min(runner_up, mistake)
        casual = _CASUAL if cue in self._deliberate and motion.deliberate < _HARDLY_DELIBERATE else 1
        beaten = _CLOSE_CALL * rival < distance <= self._radii[cue]
        # Until it is over, it may as well be the beginning of a true showing.
        wrong = beaten and mistake < runner_up and _CLOSE_CALL * mistake < _nearest(trajectory, self._beginnings[cue])
        outcome = _Punished if wrong else CloseCall if beaten and runner_up <= mistake else Match
        share = casual * (distance + 1e-5) / (min(self._radii[cue], _CLOSE_CALL * rival) + 1e-6)
        share += motion.faint and by_whole[cue] > _SURE * self._radii[cue]
        may_go_on = share <= 1 and not (motion.over or motion.lowered)
        if may_go_on and (share > _SURE or self._begins_another(trajectory, cue, distance)):
            return _Unfinished(cue, float(1 + share))
        return outcome(cue, float(share))

    def _begins_another(self, trajectory: Trajectory, cue: int, distance: float) -> bool:
        others = (other for other in self._cues if other != cue)
        return any(
            _nearest(trajectory, self._beginnings[other]) < min(self._radii[other], _MAY_GO_ON * distance)
            for other in others
        )

    def _distances(self, trajectory: Trajectory) -> dict[int, float]:
        return {cue: _nearest(trajectory, kept) for cue, kept in self._cues.items()}


class MotionSource(CueSource):
    name, spaces, media_type = MOTION, (MOTION,), "image/jpeg"

    def __init__(self, store: PrototypeStore) -> None:
        super().__init__(store)
        self._unnamed: deque[MotionSample] = deque(maxlen=4 * _UNNAMED_REPEATS)  # that may yet be repeated
        self._restart()

    def _restart(self) -> None:
        self._segmenter = MotionSegmenter()
        self._frame: FrameFeatures | None = None
        self._learning = False  # the segmenter was fed by `segment`, and not by `detect`
        self._detection: Detection | None = None
        self._punished: set[int] = set()  # cues that the present motion is known not to be
        self._bare = -math.inf  # when the hand last held nothing
        self._until = -math.inf  # the end of the last motion that was learned or recognised
        self.match = None
        self.reason = None

    def check(self, prototype: Prototype) -> None:
        require(is_small_jpeg(prototype.media), "a prototype's picture should be a small, whole JPEG")
        tracks = prototype.vectors[MOTION], *prototype.variants.get(MOTION, ())
        require(all(map(is_track, tracks)), "a motion should be a few seconds of steps, all in range")

    def segment(self, frame: FrameFeatures, now: float, named: bool) -> Iterator[Observation]:
        sample, self._learning = self._follow(frame, now), True
        if sample and (sample.motion.over or sample.motion.end - self._since(sample) >= _SECONDS_A_PIECE):
            yield from self._lesson(sample, named)

    def interrupt(self, naming: bool, was_named: bool) -> Iterator[Observation]:
        if self._learning and (sample := self._sample(self._segmenter.finish())):
            yield from self._lesson(sample, was_named)
        self._restart()

    def distance(self, observation: Observation, prototypes: Sequence[Prototype]) -> float:
        samples: Samples = observation.samples
        return _nearest(samples[-1].trajectory, _trajectories(prototypes)) / _SAME

    def select(self, samples: Samples, kept: Sequence[Prototype], most: int) -> list[MotionSample]:
        known, chosen = _trajectories(kept), list[MotionSample]()
        for sample in samples:
            if len(chosen) < most and _nearest(sample.trajectory, known) >= _NOVEL:
                chosen.append(sample)
                known.append(sample.trajectory)
        return chosen

    def fit(self, cues: Prototypes, corrections: Corrections, front_end: FrontEnd) -> Fitted:
        return cues, MotionClassifier(cues, corrections.counter_examples)

    def detect(self, frame: FrameFeatures, now: float, classifier: MotionClassifier) -> Detection | None:
        """A motion that goes on is one showing."""
        if not self._segmenter.busy:
            self._detection = self.match = None
            self._punished.clear()
        if sample := self._follow(frame, now):
            self.match = match = classifier.classify(sample)
            held = self._detection
            follows = not held or sample.motion.start >= self._until  # no part of it was taken for the held cue
            if isinstance(match, _Punished):  # as it goes on, it will be less like the part that was punished
                self._punished.add(match.nearest)
            accepted = match and match.accepted and match.nearest not in self._punished
            if match and accepted and (follows or (held and held.cue == match.nearest)):
                self._detection, self._until = Detection(match.nearest, match.confidence, sample), sample.motion.end
        self.reason = Reason.ALREADY_SEEN if self._detection else reason_for(frame, self.match)
        return self._detection

    def forget(self, cue: int) -> None:
        self._detection = None if self._detection and self._detection.cue == cue else self._detection

    def _follow(self, frame: FrameFeatures, now: float) -> MotionSample | None:
        # A hand that only carries the cue makes no motion. A blurred one may seem to, for a look or two.
        self._bare = self._bare if frame.kind in ("object", "card") else now
        person = frame.person if 0 <= now - self._bare < _SECONDS_TO_CARRY else None
        if person and (person.deliberate or (person.showing and not self._segmenter.busy)):
            self._frame = frame
        return self._sample(self._segmenter.update(person, now))

    def _sample(self, motion: Motion | None) -> MotionSample | None:
        return MotionSample(motion, self._frame) if motion and self._frame else None

    def _since(self, sample: MotionSample) -> float:
        return max(sample.motion.start, self._until)

    def _lesson(self, sample: MotionSample, named: bool) -> Iterator[Observation]:
        start, end = self._since(sample), sample.motion.end
        if sample.motion.faint or (start > sample.motion.start and end - start < _SHORTEST_LAST_PIECE):
            return
        self._until = end
        if samples := [sample] if named else self._repeats(sample):
            yield Observation(start, end, samples, weight=self._weight(sample))

    def _weight(self, sample: MotionSample) -> float:
        repeated = sample.motion.vigour is Vigour.BOLD and _nearest(sample.trajectory, self._known()) < _REPEATED
        return _WEIGHT_IF_REPEATED if repeated else _WEIGHTS[sample.motion.vigour]

    def _known(self) -> list[Trajectory]:
        return _trajectories([p for kept in self.store.prototypes.values() for p in kept if MOTION in p.vectors])

    def _repeats(self, sample: MotionSample) -> list[MotionSample]:
        """The motion and its earlier showings, if there have been enough of them or it is a known cue."""
        if not sample.deliberate:
            return []
        recent = [other for other in self._unnamed if 0 <= sample.motion.end - other.motion.end < _UNNAMED_SECONDS]
        alike = [other for other in recent if sample.trajectory.distance(other.trajectory) < _SAME]
        if len(alike) + 1 < _UNNAMED_REPEATS and _nearest(sample.trajectory, self._known()) >= _SAME:
            self._unnamed.append(sample)
            return []
        for other in alike:
            self._unnamed.remove(other)
        return [*alike, sample]


def _tracks(prototypes: Sequence[Prototype]) -> list[NDArray[np.float64]]:
    return [_track(prototype.vectors[MOTION]) for prototype in prototypes]


def _track(row: NDArray[Any]) -> NDArray[np.float64]:
    return row.astype(np.float64).reshape(-1, 2, COLUMNS)


def _wholes(prototypes: Sequence[Prototype]) -> list[Trajectory]:
    return [Trajectory(_track(row)) for prototype in prototypes for row in prototype.variants.get(MOTION, ())]


def _trajectories(prototypes: Sequence[Prototype]) -> list[Trajectory]:
    return list(map(Trajectory, _tracks(prototypes)))


def _beginnings(prototypes: Sequence[Prototype]) -> list[Trajectory]:
    step = _BEGINNING_STEPS
    return [Trajectory(track[:end]) for track in _tracks(prototypes) for end in range(step, len(track) - step, step)]


def _nearest(trajectory: Trajectory, others: Sequence[Trajectory]) -> float:
    return min((trajectory.distance(other) for other in others if other is not trajectory), default=math.inf)
