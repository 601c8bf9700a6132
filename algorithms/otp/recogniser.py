"""The default recogniser: it asks each source which of the known cues is shown, and keeps their classifiers fitted."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import partial

from algorithms.features.frame import FeatureRequest, FrameFeatures
from algorithms.features.sound.sound import Sound
from algorithms.otp.catalogue import Catalogue
from algorithms.otp.filing import ENOUGH_SECONDS, Filer
from algorithms.otp.reasons import most_telling
from algorithms.otp.refit import Fit, made_by, refit
from algorithms.otp.sounds import SoundClassifier
from algorithms.otp.source import (
    Classifier,
    Confusions,
    Corrections,
    CueSource,
    CueSummary,
    Detection,
    Job,
    Match,
)
from algorithms.otp.store import BACKGROUND, Prototypes, Sample

_JUST_TOO_FAR = 1.01
_TOO_ALIKE = 0.25  # the share of a cue's prototypes that are taken for one other cue


class CueRecogniser(Catalogue):
    """A catalogue that recognises its cues, and learns through its `filer`. Only a `job` is slow."""

    takes_names = True

    def __init__(self, layout: str) -> None:
        super().__init__(layout)
        self.filer = Filer(self)
        self._heard_by: tuple[Prototypes, SoundClassifier] | None = None  # and the prototypes that it was made from
        self._fit: Fit | None = None
        self._request = FeatureRequest()
        self._detection: Detection | None = None
        self._overruled: set[int] = set()  # cues that are in view, but were part of another source's cue

    @property
    def advice(self) -> str | None:
        return self.filer.advice

    @property
    def reason(self) -> str | None:
        """Why what `detect` last saw does not act."""
        return most_telling(source.reason for source in self._classifiers())

    def request(self, observing: bool) -> FeatureRequest:
        """What `observe`, or else `detect`, needs of the next frames. It is the same object until that changes."""
        spaces = frozenset(space for classifier in self._classifiers().values() for space in classifier.spaces)
        request = FeatureRequest(None if observing else spaces)
        for source in self.sources:
            request = source.refine(request)
        self._request = self._request if request.same_as(self._request) else request
        return self._request

    def cues(self) -> dict[int, CueSummary]:
        store, confusions, summaries = self.store, self.confusions(), {}
        for cue in store.cues:
            count = len(store.prototypes[cue])
            kinds, source = self.kinds(cue), self.deciding_source(cue)
            enough = store.seconds.get(cue, 0) >= ENOUGH_SECONDS or count >= source.enough
            fitted = self._classifiers()[source].kinds.get(cue) if source in self._classifiers() else None
            chosen = store.kinds.get(cue, "")
            kind = fitted or (chosen if chosen in kinds else source.kinds(self.own(source, cue))[0])
            heard = self.sounds in kinds.values()
            summaries[cue] = CueSummary(count, enough, _too_alike(cue, confusions), kind, list(kinds), heard)
        return summaries

    def observe(self, frame: FrameFeatures, now: float, named: int | None, trained: Collection[int]) -> int | None:
        return self.filer.observe(frame, now, named, trained)

    def end_showing(self, naming: bool = False) -> None:
        self.filer.end_showing(naming)
        self._detection = None

    def teach(self, samples: Sequence[Sequence[Sample]]) -> dict[int, int]:
        """Learn from separate samples of several cues. Gives, for each cue made, the index of its samples."""
        made = {self.store.new_cue(): index for index in range(len(samples))}
        for cue, index in made.items():
            self.filer.add(cue, samples[index])
        return {cue: index for cue, index in made.items() if cue in self.store.prototypes}

    def classify(self, sample: Sample) -> Match | None:
        classifier = self._classifiers().get(self.source_of(sample))
        return classifier.classify(sample) if classifier else None

    def detect(self, frame: FrameFeatures, now: float) -> Detection | None:
        if not (classifiers := self._classifiers()):
            return self._detection and replace(self._detection, fresh=False)
        sighted = (source for source in classifiers if source is not self.sounds)
        detections = [source.detect(frame, now, classifiers[source]) for source in sighted]
        seen = list(filter(None, detections))
        self.filer.drop_advice()
        self._overruled = {detection.cue for detection in seen[1:]} | (self._overruled & {d.cue for d in seen})
        self._detection = next((detection for detection in seen if detection.cue not in self._overruled), None)
        return self._detection

    def matches(self) -> list[Match]:
        """Of what `detect` last classified, accepted or not."""
        return [source.match for source in self.sources if source.match and source.match.nearest != BACKGROUND]

    def hear(self, sound: Sound, halting: Sequence[int] = ()) -> Match | None:
        """Needs no refit, so that a word to halt is always heard. Only such a word counts at the end of longer talk."""
        classifier = self._sound_classifier()
        match = classifier.classify(sound) if sound.alone else None
        ending = None if match and match.accepted else classifier.within(sound, halting, at_end=True)
        return ending if ending and ending.accepted else match

    def nearest_within(self, talk: Sound) -> Match | None:
        """It never acts, however near it is."""
        match = self._sound_classifier().within(talk, self.store.cues, at_end=False)
        return match and replace(match, distance=max(match.distance, _JUST_TOO_FAR))

    def leave_scene(self) -> None:
        for source in self.sources:
            source.leave_scene()

    def forget(self, cue: int) -> None:
        super().forget(cue)
        self._detection = None if self._detection and self._detection.cue == cue else self._detection

    def confusions(self) -> Confusions:
        return {pair: n for classifier in self._classifiers().values() for pair, n in classifier.confusions.items()}

    def job(self, layout: str) -> Job | None:
        """A refit, if one is due, or the vectors are not of that `layout`. Ask for no other until `adopt`."""
        store = self.store
        if not store.prototypes:
            store.layout = layout
        due = not self._classifiers() and store.cues and not any(source.busy for source in self.sources)
        if not due and store.layout == layout:
            return None
        corrections = Corrections(dict(store.counter_examples), dict(store.kinds))
        deciding = {cue: self.deciding_source(cue) for cue in store.prototypes}
        return partial(refit, self.sources, store.prototypes, deciding, corrections, store.layout)

    def adopt(self, fit: Fit) -> None:
        if fit.before is self.store.prototypes:
            self._fit, self.store.prototypes, self.store.layout = fit, fit.prototypes, fit.layout
            self.store.counter_examples = fit.counter_examples
            self.store.revision += 1
            if isinstance(sounds := fit.classifiers.get(self.sounds), SoundClassifier):
                self._heard_by = fit.prototypes, sounds

    def _classifiers(self) -> dict[CueSource, Classifier]:
        """Empty while a refit is due."""
        return self._fit.classifiers if self._fit and self._fit.prototypes is self.store.prototypes else {}

    def _sound_classifier(self) -> SoundClassifier:
        store = self.store
        if not self._heard_by or self._heard_by[0] is not store.prototypes:
            own, rejected = (
                made_by(self.sources, self.sounds, kept) for kept in (store.prototypes, store.counter_examples)
            )
            self._heard_by = store.prototypes, SoundClassifier(own, rejected, self._heard_by and self._heard_by[1])
        return self._heard_by[1]


def _too_alike(cue: int, confusions: Confusions) -> int | None:
    taken_for = {nearest: n for (shown, nearest), n in confusions.items() if shown == cue and nearest != BACKGROUND}
    rival = max((other for other in taken_for if other != cue), key=taken_for.__getitem__, default=None)
    return rival if rival is not None and taken_for[rival] >= _TOO_ALIKE * sum(taken_for.values()) else None
