"""The known cues: which source each one belongs to, and the changes that can be made to them."""

from collections.abc import Sequence

from algorithms.otp.motion import MotionSource
from algorithms.otp.refit import source_of
from algorithms.otp.sounds import SoundSource
from algorithms.otp.source import (
    CueSource,
    Observation,
)
from algorithms.otp.still.source import StillSource
from algorithms.otp.store import MOST_CUES, MOST_PROTOTYPES, Prototype, PrototypeStore, Sample
from algorithms.snapshot import Snapshot, require

SOURCES: tuple[type[CueSource], ...] = (MotionSource, StillSource)  # of sight; where two detect a cue, the first wins

NEW_PROTOTYPES_AT_ONCE = 4  # few, to leave room for later showings
_MOST_COUNTER_EXAMPLES = 10  # for each cue; the oldest gives way
_MIXED_LAYOUT = "mixed"


class Catalogue:
    """The store, with the sources that understand its prototypes. Knows cues by number."""

    def __init__(self, layout: str) -> None:
        self.store = PrototypeStore(layout)
        self.sounds = SoundSource(self.store)
        self.sources = [self.sounds, *(source(self.store) for source in SOURCES)]

    @property
    def revision(self) -> int:
        """Rises whenever `snapshot` or a cue's summary would differ."""
        return self.store.revision

    @property
    def full(self) -> bool:
        return len(self.store.cues) >= MOST_CUES

    def new_cue(self) -> int:
        """A number for a named cue. It is among `cues` once it has been shown."""
        return self.store.new_cue()

    def source_of(self, sample: Sample | Prototype) -> CueSource:
        return source_of(self.sources, sample)

    def own(self, source: CueSource, cue: int) -> list[Prototype]:
        return [prototype for prototype in self.store.prototypes.get(cue, ()) if self.source_of(prototype) is source]

    def kinds(self, cue: int) -> dict[str, CueSource]:
        return {kind: s for s in self.sources if (own := self.own(s, cue)) for kind in s.kinds(own)}

    def deciding_source(self, cue: int) -> CueSource:
        """A wave begins with a raised hand, and a raised hand with a motion: the one that took longer is the cue.

        A cue's sounds always count, beside what it looks like.
        """
        if cue in self.store.kinds and (chosen := self.kinds(cue).get(self.store.kinds[cue])):
            return chosen
        evidence = self.store.evidence.get(cue, {})
        sources = dict.fromkeys(map(self.source_of, self.store.prototypes[cue]))
        return max(sources, key=lambda source: (source is not self.sounds, evidence.get(source.name, 0)))

    def known_cue(self, source: CueSource, observation: Observation) -> int | None:
        own = {cue: self.own(source, cue) for cue in self.store.cues}
        known = {cue: source.distance(observation, kept) for cue, kept in own.items() if kept}
        return min(known, key=known.__getitem__) if known and min(known.values()) <= 1 else None

    def media(self, cue: int) -> list[bytes]:
        return [prototype.media for prototype in self.store.prototypes[cue]]

    def media_type(self, cue: int, index: int = 0) -> str:
        return self.source_of(self.store.prototypes[cue][index]).media_type

    def keep(self, cue: int, samples: Sequence[Sample], most: int = MOST_PROTOTYPES) -> None:
        """Nothing that the cue has is moved or dropped."""
        if samples:
            kept = self.own(source := self.source_of(samples[0]), cue)
            self.store.add(cue, source.select(samples, kept, max(0, min(most, MOST_PROTOTYPES - len(kept)))))

    def note(self, cue: int, source: CueSource, seconds: float) -> None:
        store, before = self.store, self.deciding_source(cue)
        evidence = store.evidence.get(cue, {})
        store.evidence[cue] = evidence | {source.name: evidence.get(source.name, 0) + seconds}
        store.revision += 1
        if self.deciding_source(cue) is not before:
            store.touch()

    def set_kind(self, cue: int, kind: str | None) -> None:
        """One of the cue's `kinds`; with None, or once its prototypes no longer fit it, they decide again."""
        self.store.kinds.pop(cue, None)
        self.store.kinds.update({cue: kind} if kind else {})
        self.store.touch()

    def forget_example(self, cue: int, index: int) -> None:
        store = self.store
        store.put(cue, store.prototypes[cue][:index] + store.prototypes[cue][index + 1 :])

    def reject(self, cue: int, sample: Sample) -> None:
        """The sample was wrongly taken for the cue."""
        kept = (*self.store.counter_examples.get(cue, ()), self.source_of(sample).counter_example(sample))
        self.store.counter_examples[cue] = kept[-_MOST_COUNTER_EXAMPLES:]
        self.store.touch()

    def withdraw(self, cue: int) -> None:
        """Takes back the cue's last `reject`."""
        self.store.counter_examples[cue] = self.store.counter_examples.get(cue, ())[:-1]
        self.store.touch()

    def absorb(self, other: Catalogue, cue: int, into: int) -> None:
        """Add another catalogue's cue to one of these, as far as there is room."""
        store = self.store
        if store.layout != other.store.layout:  # then no front end has it, and all vectors are made again
            store.layout = _MIXED_LAYOUT if store.prototypes else other.store.layout
        for source, theirs in zip(self.sources, other.sources, strict=True):
            kept, offered = self.own(source, into), other.own(theirs, cue)
            new = [prototype for prototype in offered if all(prototype.media != known.media for known in kept)]
            if new := new[: max(NEW_PROTOTYPES_AT_ONCE, MOST_PROTOTYPES - len(kept))]:
                store.put(into, [*store.prototypes.get(into, ()), *new])
                store.seconds[into] = max(store.seconds.get(into, 0), other.store.seconds.get(cue, 0))
                self.note(into, source, other.store.evidence.get(cue, {}).get(source.name, 0))

    def forget(self, cue: int) -> None:
        self.store.put(cue, ())
        for source in self.sources:
            source.forget(cue)

    def merge(self, cue: int, into: int) -> None:
        store = self.store
        store.seconds[into] = store.seconds.get(into, 0) + store.seconds.get(cue, 0)
        for source in self.sources:
            self.note(into, source, store.evidence.get(cue, {}).get(source.name, 0))
        store.put(into, store.prototypes[into] + store.prototypes[cue])
        self.forget(cue)

    def split(self, cue: int, staying: Sequence[Sample], leaving: Sequence[Sample]) -> int | None:
        """Make a new cue of what looks like `leaving`, if that looks unlike `staying`."""
        store, source = self.store, self.source_of(staying[0])
        if self.full or (moving := source.split(self.own(source, cue), staying, leaving)) is None:
            return None
        store.put(cue, [prototype for prototype in store.prototypes[cue] if prototype not in moving])
        store.put(other := store.new_cue(), moving)
        self.keep(cue, staying)
        self.keep(other, leaving)
        return other

    def snapshot(self) -> Snapshot:
        return self.store.snapshot() | {k: v for source in self.sources for k, v in source.snapshot().items()}

    def restore(self, snapshot: Snapshot) -> None:
        (store := self.store).restore(snapshot)
        for source in self.sources:
            source.restore(snapshot)
        for prototype in (
            prototype for kept in (*store.prototypes.values(), *store.counter_examples.values()) for prototype in kept
        ):
            unknown = sorted(prototype.vectors.keys() - (source := self.source_of(prototype)).spaces)
            require(not unknown, f"a prototype has vectors of unknown kinds: {unknown}")
            source.check(prototype)
