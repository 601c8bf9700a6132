"""The default recogniser: it files each source's observations under cues, and asks the sources what is shown."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial

from algorithms.features.frame import FeatureRequest, FrameFeatures, FrontEnd
from algorithms.otp.source import Classifier, Confusions, CueSource, CueSummary, Detection, Job, Match, Observation
from algorithms.otp.still.source import StillSource
from algorithms.otp.store import BACKGROUND, MOST_CUES, MOST_PROTOTYPES, Prototype, Prototypes, PrototypeStore, Sample
from algorithms.snapshot import Snapshot, require

SOURCES: tuple[type[CueSource], ...] = (StillSource,)

_ENOUGH_SECONDS, _ENOUGH_PROTOTYPES = 2.0, 5  # either, for a cue to count as seen
_NEW_PROTOTYPES_AT_ONCE = 4  # few, to leave room for later showings
_TOO_ALIKE = 0.25  # the share of a cue's prototypes that are taken for one other cue


@dataclass(frozen=True)
class _Fit:
    before: Prototypes
    prototypes: Prototypes
    layout: str
    classifiers: dict[CueSource, Classifier]


class CueRecogniser:
    """Knows cues by number. Every method is quick: heavy work is a `job`."""

    takes_names = True

    def __init__(self, layout: str) -> None:
        self._store = PrototypeStore(layout)
        self._sources = [source(self._store) for source in SOURCES]
        self._fit: _Fit | None = None
        self._request = FeatureRequest()
        self._named: int | None = None
        self._trained: Collection[int] = ()
        self._detection: Detection | None = None

    @property
    def revision(self) -> int:
        """Rises whenever `snapshot` or `cues` would differ."""
        return self._store.revision

    @property
    def full(self) -> bool:
        return len(self._store.cues) >= MOST_CUES

    def request(self, observing: bool) -> FeatureRequest:
        """What `observe`, or else `detect`, needs of the next frames. It is the same object until that changes."""
        spaces = frozenset(space for classifier in self._classifiers().values() for space in classifier.spaces)
        request = FeatureRequest(None if observing else spaces)
        for source in self._sources:
            request = source.refine(request)
        self._request = self._request if request.same_as(self._request) else request
        return self._request

    def cues(self) -> dict[int, CueSummary]:
        store, confusions, summaries = self._store, self.confusions(), {}
        for cue in store.cues:
            count = len(store.prototypes[cue])
            enough = store.seconds.get(cue, 0) >= _ENOUGH_SECONDS or count >= _ENOUGH_PROTOTYPES
            summaries[cue] = CueSummary(count, enough, _too_alike(cue, confusions))
        return summaries

    def new_cue(self) -> int:
        """A number for a named cue. It is among `cues` once it has been shown."""
        return self._store.new_cue()

    def observe(self, frame: FrameFeatures, now: float, named: int | None, trained: Collection[int]) -> int | None:
        """Learn from a frame, and say which cue is in view. A `trained` cue gains prototypes only by its name."""
        self._named, self._trained = named, trained
        for source in self._sources:
            self._learn(source, source.segment(frame, now, named is not None))
        return next((source.current.cue for source in self._sources if source.current), None)

    def teach(self, samples: Sequence[Sequence[Sample]]) -> dict[int, int]:
        """Learn from separate samples of several cues. Gives, for each cue made, the index of its samples."""
        made = {self._store.new_cue(): index for index in range(len(samples))}
        for cue, index in made.items():
            seen = [sample for sample in samples[index] if sample.vectors]
            self._keep(cue, seen[:: max(1, len(seen) // MOST_PROTOTYPES)][:MOST_PROTOTYPES])
        return {cue: index for cue, index in made.items() if cue in self._store.prototypes}

    def classify(self, sample: Sample) -> Match | None:
        classifier = self._classifiers().get(self._source_of(sample))
        return classifier.classify(sample) if classifier else None

    def detect(self, frame: FrameFeatures, now: float) -> Detection | None:
        if not (classifiers := self._classifiers()):
            return self._detection and replace(self._detection, fresh=False)
        detections = [source.detect(frame, now, classifier) for source, classifier in classifiers.items()]
        self._detection = next(filter(None, detections), None)
        return self._detection

    def end_showing(self, naming: bool = False) -> None:
        """The mode or the named cue changes. `naming` says that a name is about to be given."""
        for source in self._sources:
            self._learn(source, source.interrupt(naming, self._named is not None))
        self._detection = None

    def forget(self, cue: int) -> None:
        self._store.put(cue, ())
        for source in self._sources:
            source.forget(cue)
        self._detection = None if self._detection and self._detection.cue == cue else self._detection

    def merge(self, cue: int, into: int) -> None:
        store = self._store
        store.seconds[into] = store.seconds.get(into, 0) + store.seconds.get(cue, 0)
        store.put(into, store.prototypes[into] + store.prototypes[cue])
        self.forget(cue)

    def split(self, cue: int, staying: Sequence[Sample], leaving: Sequence[Sample]) -> int | None:
        """Make a new cue of what looks like `leaving`, if that looks unlike `staying`."""
        store, source = self._store, self._source_of(staying[0])
        if self.full or (moving := source.split(self._own(source, cue), staying, leaving)) is None:
            return None
        store.put(cue, [prototype for prototype in store.prototypes[cue] if prototype not in moving])
        store.put(other := store.new_cue(), moving)
        self._keep(cue, staying)
        self._keep(other, leaving)
        return other

    def media(self, cue: int) -> list[bytes]:
        return [prototype.media for prototype in self._store.prototypes[cue]]

    def media_type(self, cue: int, index: int = 0) -> str:
        return self._source_of(self._store.prototypes[cue][index]).media_type

    def confusions(self) -> Confusions:
        return {pair: n for classifier in self._classifiers().values() for pair, n in classifier.confusions.items()}

    def job(self, layout: str) -> Job | None:
        """A refit, if one is due, or the vectors are not of that `layout`. Ask for no other until `adopt`."""
        store = self._store
        if not store.prototypes:
            store.layout = layout
        due = not self._classifiers() and store.cues and not any(source.current for source in self._sources)
        return partial(self._refit, store.prototypes, store.layout) if due or store.layout != layout else None

    def adopt(self, fit: _Fit) -> None:
        if fit.before is self._store.prototypes:
            self._fit, self._store.prototypes, self._store.layout = fit, fit.prototypes, fit.layout
            self._store.revision += 1

    def snapshot(self) -> Snapshot:
        return self._store.snapshot() | {k: v for source in self._sources for k, v in source.snapshot().items()}

    def restore(self, snapshot: Snapshot) -> None:
        self._store.restore(snapshot)
        for source in self._sources:
            source.restore(snapshot)
        for prototype in (prototype for kept in self._store.prototypes.values() for prototype in kept):
            unknown = sorted(prototype.vectors.keys() - (source := self._source_of(prototype)).spaces)
            require(not unknown, f"a prototype has vectors of unknown kinds: {unknown}")
            source.check(prototype)

    def _classifiers(self) -> dict[CueSource, Classifier]:
        """Empty while a refit is due."""
        return self._fit.classifiers if self._fit and self._fit.prototypes is self._store.prototypes else {}

    def _source_of(self, sample: Sample | Prototype) -> CueSource:
        return next((s for s in self._sources if sample.vectors.keys() & s.spaces), self._sources[-1])

    def _own(self, source: CueSource, cue: int) -> list[Prototype]:
        return [prototype for prototype in self._store.prototypes.get(cue, ()) if self._source_of(prototype) is source]

    def _keep(self, cue: int, samples: Sequence[Sample], most: int = MOST_PROTOTYPES) -> None:
        """Nothing that the cue has is moved or dropped."""
        if samples:
            kept = self._own(source := self._source_of(samples[0]), cue)
            self._store.add(cue, source.select(samples, kept, max(0, min(most, MOST_PROTOTYPES - len(kept)))))

    def _learn(self, source: CueSource, observations: Iterable[Observation]) -> None:
        store = self._store
        for observation in observations:
            learned, observation.seconds_learned = observation.seconds_learned, observation.end - observation.start
            if (cue := observation.cue or self._named or self._cue_for(source, observation)) is None:
                continue
            observation.cue = cue
            if cue == self._named or cue not in self._trained:
                self._keep(cue, observation.samples, _NEW_PROTOTYPES_AT_ONCE)
            if cue in store.prototypes and (had := store.seconds.get(cue, 0)) < _ENOUGH_SECONDS:
                store.seconds[cue] = had + observation.seconds_learned - learned
                store.revision += 1

    def _cue_for(self, source: CueSource, observation: Observation) -> int | None:
        """The cue that it shows again, or else a new one."""
        known = {cue: source.distance(observation, own) for cue in self._store.cues if (own := self._own(source, cue))}
        if known and min(known.values()) <= 1:
            return min(known, key=known.__getitem__)
        return None if self.full else self._store.new_cue()

    def _refit(self, before: Prototypes, layout: str, front_end: FrontEnd) -> _Fit:
        after: Prototypes = dict.fromkeys(before, ())
        classifiers = {}
        for source in self._sources:
            own = {cue: tuple(p for p in kept if self._source_of(p) is source) for cue, kept in before.items()}
            if own := {cue: kept for cue, kept in own.items() if kept}:
                own, classifiers[source] = source.fit(own, front_end, remake=layout != front_end.layout)
                after |= {cue: after[cue] + kept for cue, kept in own.items()}
        return _Fit(before, after, front_end.layout, classifiers)


def _too_alike(cue: int, confusions: Confusions) -> int | None:
    taken_for = {nearest: n for (shown, nearest), n in confusions.items() if shown == cue and nearest != BACKGROUND}
    rival = max((other for other in taken_for if other != cue), key=taken_for.__getitem__, default=None)
    return rival if rival is not None and taken_for[rival] >= _TOO_ALIKE * sum(taken_for.values()) else None
