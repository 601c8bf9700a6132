"""The learner with no daemon: photos, video and recordings go through the same steps as what it sees and hears."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from algorithms.features.frame import FrameFeatures, FrontEnd
from algorithms.features.image import Image
from algorithms.features.sound.sound import Sound
from algorithms.otp.learner import CueLearner, Decision
from algorithms.otp.sounds import NOTHING_HEARD, examples_among
from algorithms.otp.source import Match
from algorithms.otp.store import Sample

Clip = Iterable[tuple[float, Image]]  # each frame with its time in seconds

_NOTHING_SEEN = "no cue can be seen"
_SECONDS_GONE = 0.6  # after which a motion is over
_BETWEEN_CLIPS = 10.0  # seconds, after which nothing is remembered of the last one


@dataclass(frozen=True)
class Heard:
    """All that was heard in one recording."""

    sounds: Sequence[Sound]


class Player:
    """Has a clock of its own, which only the frames move."""

    def __init__(self, learner: CueLearner, front_end: FrontEnd) -> None:
        self.learner, self.front_end, self.now = learner, front_end, 0.0

    def teach(self, name: str, items: Iterable[Image | FrameFeatures | Clip | Heard]) -> str | None:
        """Add photos, clips and recordings to the cue of that name. Gives advice if nothing was learned from them."""
        learner, examples, photos, advice = self.learner, self.learner.examples, [], None
        recordings = []
        assert examples
        for item in items:
            if isinstance(item, np.ndarray | FrameFeatures):
                photos.append(item if isinstance(item, FrameFeatures) else self.front_end.look(item))
            elif isinstance(item, Heard):
                recordings.append(item.sounds)
                advice = advice or NOTHING_HEARD
            else:
                learner.name_showing(name)
                self.play("observe", item, alone=True)
                advice = learner.recogniser.advice or advice
        groups: list[Sequence[Sample]] = [photos, examples_among(recordings)]
        for samples in filter(None, groups):
            learner.name_showing(name)
            assert learner.named
            examples.filer.add(learner.named, samples)
            advice = learner.recogniser.advice or advice
            learner.interrupt()
        return None if learner.number(name) in learner.cues else advice or _NOTHING_SEEN

    def teach_all(
        self, lessons: Mapping[str, Iterable[FrameFeatures | Clip | Heard]]
    ) -> tuple[dict[int, str], dict[str, str]]:
        """Gives the lesson that each cue stands for, and the advice on each lesson that taught nothing."""
        learner = self.learner
        if learner.examples:
            advice = {name: why for name, items in lessons.items() if (why := self.teach(name, items))}
            return {cue: learner.names[cue] for cue in learner.cues}, advice
        frames = [[frame for item in items for frame in self._frames(item)] for items in lessons.values()]
        names = {cue: list(lessons)[index] for cue, index in learner.recogniser.teach(frames).items()}
        return names, {name: _NOTHING_SEEN for name in lessons if name not in names.values()}

    def play(self, mode: str, clip: Clip, alone: bool = False) -> list[tuple[float, Decision]]:
        """Each decision, with its time in the clip. A clip that stands `alone` has no bearing on the next."""
        return [(time, decision) for time, decision in self._steps(mode, clip, alone) if decision]

    def recognise(self, clip: Clip) -> tuple[int | None, Match | None]:
        """The first cue that would act, and its closest match. With no such cue, the closest match of all."""
        first, matches = None, list[Match]()
        for _ in self._steps("perform", clip, alone=True):
            first = first or self.learner.in_view
            matches += self.learner.examples.matches() if self.learner.examples else []
        own = [match for match in matches if not first or match.nearest == first.cue]
        return first.cue if first else None, min(own, key=lambda match: match.distance, default=None)

    def recognise_sounds(self, heard: Heard) -> tuple[int | None, Match | None]:
        """As `recognise`, for a recording."""
        if not (examples := self.learner.examples):
            return None, None
        matches = [match for sound in heard.sounds if (match := examples.hear(sound) or examples.nearest_within(sound))]
        if first := next((match for match in matches if match.accepted), None):
            return first.nearest, first
        return None, min(matches, key=lambda match: match.distance, default=None)

    def refit(self) -> None:
        recogniser = self.learner.recogniser
        if job := recogniser.job(self.front_end.layout):
            recogniser.adopt(job(self.front_end))

    def _frames(self, item: FrameFeatures | Clip | Heard) -> list[FrameFeatures]:
        if isinstance(item, Heard):  # the paper's learner only sees
            return []
        return [item] if isinstance(item, FrameFeatures) else [self.front_end.look(image) for _, image in item]

    def _steps(self, mode: str, clip: Clip, alone: bool) -> Iterator[tuple[float, Decision | None]]:
        learner, start, observing = self.learner, self.now + _BETWEEN_CLIPS * alone, mode == "observe"
        time, frame = 0.0, None
        for time, image in clip:
            if not observing:  # which needs no classifier
                self.refit()
            self.now = start + time
            frame = self.front_end.follow(image, learner.recogniser.request(observing), self.now)
            yield time, getattr(learner, mode)(frame, self.now)
        if alone and mode == "perform" and frame:  # the person has gone, which ends a motion that the clip cut short
            for later in 0.0, _SECONDS_GONE:
                yield time + later, learner.perform(FrameFeatures(frame.image, {}, blank=True), self.now + later)
        if alone:
            learner.interrupt()
            if learner.examples:
                learner.examples.leave_scene()
