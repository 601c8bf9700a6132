"""Filing what each source observes under a cue: a named one, a known one or a new one."""

from collections.abc import Collection, Iterable, Sequence

from algorithms.features.frame import FrameFeatures
from algorithms.features.names import GENERAL, KINDS
from algorithms.features.sound.sound import Sound
from algorithms.otp.catalogue import NEW_PROTOTYPES_AT_ONCE, Catalogue
from algorithms.otp.recording import ANOTHER_IN_VIEW, Group, Recording
from algorithms.otp.source import (
    CueSource,
    Observation,
)
from algorithms.otp.store import BACKGROUND, MOST_PROTOTYPES, Prototype, Sample

Percept = FrameFeatures | Sound

ENOUGH_SECONDS = 2.0  # or its source's `enough` prototypes, for a cue to count as seen
_STILL_THE_SAME = 1.5  # a source's distance, with room for a cue that drifts while it is held


class Filer:
    """Adds to a catalogue what is shown in `observe`, recorded, or given as files."""

    def __init__(self, cues: Catalogue) -> None:
        self._cues, self._store = cues, cues.store
        self.recording: Recording | None = None
        self._before_name: Sequence[Prototype] | None = None  # those that the named cue had
        self._named: int | None = None
        self._trained: Collection[int] = ()
        self._provisional: tuple[Observation, list[Prototype]] | None = None  # learned from what was already in view
        self._advice: str | None = None
        self._named_was_seen = False

    @property
    def advice(self) -> str | None:
        """Why nothing has been learned from what was shown."""
        return (self.recording and self.recording.advice) or self._advice

    def drop_advice(self) -> None:
        self._advice = None

    def observe(self, frame: Percept, now: float, named: int | None, trained: Collection[int]) -> int | None:
        """Learn from a frame or a sound, and say which cue it shows. A `trained` cue gains examples only by name."""
        self._named, self._trained, shown = named, trained, None
        if named and self._before_name is None:
            self._before_name = self._store.prototypes.get(named, ())
        sources = [source for source in self._cues.sources if isinstance(frame, source.takes)]
        if self.recording:
            self._advice = self.recording.observe(sources, frame, now)
            return None
        for source in sources:
            for observation in source.segment(frame, now, named is not None):
                self._learn(source, [observation])
                shown = observation.cue if source is self._cues.sounds else None
            if named is None or not self._named_was_seen:
                self._advice = source.advice or self._advice
        return next((source.current.cue for source in sources if source.current), shown)

    def record(self, cue: int, sense: str | None) -> None:
        """From now on `observe` keeps what is shown aside, until `end_recording`."""

        def is_another_cue(source: CueSource, observation: Observation) -> bool:
            return self._cues.known_cue(source, observation) not in (None, cue)

        self.recording = Recording(sense, is_another_cue)

    def end_recording(self, cue: int | None) -> int:
        """Its best examples go to that cue, and older ones make room for them. Gives their number."""
        if not (recording := self.recording):
            return 0
        for source in self._cues.sources:
            recording.add(source, source.interrupt(False, True))
        self.recording, self._advice, best = None, None, recording.best
        return self._file(best, cue) if best and cue else 0

    def end_showing(self, naming: bool = False) -> None:
        """The mode or the named cue changes. `naming` says that a name is about to be given."""
        self.end_recording(None)
        for source in self._cues.sources:
            self._learn(source, source.interrupt(naming, self._named is not None))
        self._drop_the_room()
        earlier = self._provisional and self._provisional[0]
        if earlier and self._named and earlier.made_cue and {earlier.cue, self._named} <= set(self._store.cues):
            self._cues.merge(earlier.cue or 0, self._named)  # it was made a moment before it got its name
        self._provisional = self._named = self._before_name = None
        self._advice, self._named_was_seen = None if naming else self._advice, False

    def add(self, cue: int, samples: Sequence[Sample]) -> None:
        """Learn from samples that stand alone, such as photos."""
        source = self._cues.source_of(samples[0])
        learnable = source.learnable(samples)
        self._cues.keep(cue, learnable[:: max(1, len(learnable) // MOST_PROTOTYPES)][:MOST_PROTOTYPES])
        if learnable and cue in self._store.prototypes:
            seconds = ENOUGH_SECONDS * len(learnable) / source.enough
            self._store.seconds[cue] = self._store.seconds.get(cue, 0) + seconds
            self._cues.note(cue, source, seconds)
        self._advice = None if learnable else source.advice

    def _learn(self, source: CueSource, observations: Iterable[Observation]) -> None:
        store = self._store
        for observation in observations:
            learned, observation.seconds_learned = observation.seconds_learned, observation.end - observation.start
            if (cue := observation.cue or self._named or self._cue_for(source, observation)) is None:
                continue
            earlier, before = self._continued(source, observation), store.prototypes.get(cue, ())
            if earlier and earlier.cue not in (None, cue) and (not earlier.made_cue or earlier.cue in self._trained):
                self._advice = ANOTHER_IN_VIEW
                continue
            observation.cue, self._advice, self._named_was_seen = cue, None, True
            if not earlier:
                self._settle_provisional(source, observation)
            if cue == self._named or cue not in self._trained:
                self._cues.keep(cue, observation.samples, NEW_PROTOTYPES_AT_ONCE)
            if earlier and earlier.cue != cue:
                new = [prototype for prototype in store.prototypes.get(cue, ()) if prototype not in before]
                self._provisional = earlier, [*(self._provisional[1] if self._provisional else ()), *new]
            if cue in store.prototypes and (cue == self._named or store.seconds.get(cue, 0) < ENOUGH_SECONDS):
                store.seconds[cue] = store.seconds.get(cue, 0) + observation.seconds_learned - learned
                self._cues.note(cue, source, observation.weight * (observation.seconds_learned - learned))

    def _file(self, group: Group, cue: int) -> int:
        store, new = self._store, group.prototypes
        if cue not in store.prototypes and self._cues.full:
            return 0
        own = self._cues.own(group.source, cue)
        surplus = own[: max(0, len(own) + len(new) - MOST_PROTOTYPES)]
        store.put(cue, [*(kept for kept in store.prototypes.get(cue, ()) if kept not in surplus), *new])
        store.seconds[cue] = store.seconds.get(cue, 0) + max(group.seconds, ENOUGH_SECONDS * (group.progress >= 1))
        self._cues.note(cue, group.source, group.evidence)
        return len(new)

    def _drop_the_room(self) -> None:
        """While a sound is named, the camera goes on seeing. Only a card, or a clear sign, was meant to go with it."""
        cue, before = self._named or BACKGROUND, self._before_name or ()
        new = [prototype for prototype in self._store.prototypes.get(cue, ()) if prototype not in before]
        if self._named and any(self._cues.source_of(prototype) is self._cues.sounds for prototype in new):
            room = [prototype for prototype in new if prototype.kind == KINDS[GENERAL] or not prototype.deliberate]
            self._store.put(cue, [prototype for prototype in self._store.prototypes[cue] if prototype not in room])

    def _continued(self, source: CueSource, observation: Observation) -> Observation | None:
        """What was in view before the name, unless this has proved to be something else."""
        earlier = observation.continues
        own = self._cues.own(source, earlier.cue) if earlier and earlier.cue else []
        return None if own and source.distance(observation, own) > _STILL_THE_SAME else earlier

    def _settle_provisional(self, source: CueSource, observation: Observation) -> None:
        """What was in view when the name was given is not the cue, if something else is then shown under it."""
        if self._provisional and (cue := self._named) and (doubted := self._provisional[1]):
            same = self._cues.source_of(doubted[0]) is source and source.distance(observation, doubted) <= 1
            if not same:
                self._store.put(cue, [kept for kept in self._store.prototypes.get(cue, ()) if kept not in doubted])
                self._provisional = None

    def _cue_for(self, source: CueSource, observation: Observation) -> int | None:
        """The cue that it shows again, or else a new one."""
        if known := self._cues.known_cue(source, observation):
            return known
        observation.made_cue = not self._cues.full
        return self._store.new_cue() if observation.made_cue else None
