"""The OTP learner: a recogniser, a trainer, and the names of the cues."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np

from algorithms.features.frame import FrameFeatures
from algorithms.features.names import SOUND_KINDS
from algorithms.features.sound.sound import Sound
from algorithms.otp.beliefs import BayesianPolicy
from algorithms.otp.paper.crbp import CrbpPolicy
from algorithms.otp.paper.gas import GasRecogniser
from algorithms.otp.recogniser import CueRecogniser
from algorithms.otp.source import CueSummary, Detection, Match
from algorithms.otp.trainer import Trainer
from algorithms.otp.trials import PUNISHMENT, REWARD, Feedback, Record, Trial
from algorithms.snapshot import Count, Snapshot, Stored, dump, key, load, require

_SECONDS_TO_WAKE = 2.0  # a camera that has just been opened may need this long to show a cue that never left
_SECONDS_TO_REJECT = 10.0  # after a false cue has gone, in which the owner can say that it was none
_FRAMES_TO_WAKE = 8  # enough to recognise it
_SECONDS_TO_OBEY = 3.0  # for which a sound waits, if the robot is busy


@dataclass(frozen=True)
class Decision:
    cue: str
    action: str
    trial: int | None = None


@dataclass
class _Saved(Stored):
    names: dict[int, str] = key("names")
    numbered: Count = key("numbered")
    trainer: dict[str, Any] = key("trainer")
    performed: int | None = key("performed", None)
    rejected: int | None = key("rejected", None)
    halting: list[int] = key("halting", factory=list)

    def validate(self) -> None:
        require(all(name.strip() for name in self.names.values()), "a cue has an empty name")
        require(len({name.casefold() for name in self.names.values()}) == len(self.names), "two cues have one name")


class CueLearner:
    """A step machine: `observe`, `train` and `perform` each take one frame, and `hear` one sound."""

    def __init__(self, paper: bool, layout: str, rng: np.random.Generator) -> None:
        record: Record = {}
        self.recogniser: CueRecogniser | GasRecogniser
        if paper:
            self.recogniser = gas = GasRecogniser()
            self.trainer = Trainer(record, CrbpPolicy(record, gas.nearest, rng))
        else:
            self.recogniser = CueRecogniser(layout)
            self.trainer = Trainer(record, BayesianPolicy(record))
        self.names: dict[int, str] = {}
        self.named: int | None = None  # the cue that the teacher says is being shown
        self.in_view: Detection | None = None
        self._named_revision = 0
        self.performed: int | None = None  # the cue that was acted on, until it goes
        self._waking: tuple[int, float] | None = None  # frames seen since `wake`, and the time of the first
        self.rejected: int | None = None  # the cue that the latest `reject` was about, until other feedback comes
        self._acted_on: tuple[Detection, float] | None = None  # and when it was last seen
        self.halting: list[int] = []  # the cues whose sound stops the robot
        self.heard: tuple[Match, float] | None = None  # the cue nearest to the latest sound, and when that came
        self._to_obey: tuple[Detection, float] | None = None
        self._heard_until = -math.inf  # the end of the last sound that was a cue
        self._cues_revision = -1
        self._summaries: dict[int, CueSummary] = {}
        self._cues: Sequence[int] = ()
        self._numbered = 0

    @property
    def revision(self) -> int:
        """Of all but the recogniser, which has its own."""
        return self.trainer.revision + self._named_revision

    @property
    def examples(self) -> CueRecogniser | None:
        """The recogniser, if it keeps real examples that can be named and edited. The paper's does not."""
        return self.recogniser if isinstance(self.recogniser, CueRecogniser) else None

    @property
    def cues(self) -> Sequence[int]:
        if self._cues_revision != self.recogniser.revision:
            self._cues_revision, self._summaries = self.recogniser.revision, self.recogniser.cues()
            before, self._cues = self._cues, list(self._summaries)
            for cue in set(before) - set(self._cues):
                self.trainer.forget(cue)
                self.names.pop(cue, None)
            self.halting = [cue for cue in self.halting if cue in self._summaries and self._summaries[cue].heard]
            for cue in self._cues:
                while cue not in self.names:
                    self._numbered += 1
                    if self.number(name := f"cue-{self._numbered}") is None:
                        self.rename(cue, name)
        return self._cues

    @property
    def knows_sights(self) -> bool:
        """Whether any cue is known by its looks."""
        return any(self._summaries[cue].kind not in SOUND_KINDS.values() for cue in self.cues)

    def number(self, name: str) -> int | None:
        return next((cue for cue, known in self.names.items() if known.casefold() == name.casefold()), None)

    def rename(self, cue: int, name: str) -> None:
        self.names[cue] = name
        self._named_revision += 1

    def name_showing(self, name: str | None) -> None:
        if name is None or self.named is None or self.number(name) != self.named:
            self.recogniser.end_showing(naming=name is not None)
            self._drop_unshown_name()
            if name is not None:
                self.named = self.number(name) or self.recogniser.new_cue()
                self.rename(self.named, self.names.get(self.named, name))

    def record(self, name: str, sense: str | None) -> None:
        """Until `end_recording`, nothing is learned but examples of that one cue."""
        self.name_showing(None)
        self.name_showing(name)
        assert self.examples and self.named
        self.examples.filer.record(self.named, sense)

    def end_recording(self, keep: bool) -> int:
        """Gives the number of examples that the cue has gained."""
        gained = self.examples.filer.end_recording(self.named if keep else None) if self.examples else 0
        self.name_showing(None)
        return gained

    def set_halting(self, cue: int, halts: bool) -> None:
        self.halting = [other for other in self.halting if other != cue] + [cue] * halts
        self._named_revision += 1

    def interrupt(self) -> None:
        self.recogniser.end_showing()
        self._drop_unshown_name()
        self.trainer.interrupt()
        self.in_view = self._waking = self._acted_on = self._to_obey = None
        self._set_performed(None)

    def wake(self) -> None:
        """Performing goes on after a break. A cue that is already in view has not appeared, so it does not act."""
        self._waking = 0, math.inf

    def observe(self, features: FrameFeatures, now: float) -> None:
        cue = self.recogniser.observe(features, now, self.named, self._trained())
        self.in_view = Detection(cue, 1.0) if cue is not None and cue in self.cues else None

    def observe_sound(self, sound: Sound, now: float) -> None:
        cue = self.examples.filer.observe(sound, now, self.named, self._trained()) if self.examples else None
        if cue in self.cues and cue:
            self.heard = Match(cue, 0), now

    def hear(self, sound: Sound, now: float, only_halting: bool = False, moving: bool = False) -> int | None:
        """The cue that it is, which `obey` then acts on. A sound that is given again counts once.

        While the robot is `moving`, a word to halt needs no pause before it. At rest, talk would set that off.
        """
        if not self.examples or sound.start < self._heard_until or not self.cues:
            return None
        match = self.examples.hear(sound, self.halting * moving)
        if not match or (only_halting and not (match.accepted and match.nearest in self.halting)):
            return None
        self.heard = match, now
        if not match.accepted:
            return None
        self._heard_until = sound.end
        if match.nearest not in self.halting and not self.trainer.current:
            self._to_obey = Detection(match.nearest, match.confidence, sound), now
        return match.nearest

    def obey(self, now: float, training: bool, busy: bool) -> Decision | None:
        """What the latest sound asks for, as soon as the robot is free."""
        if not self._to_obey or busy or (training and (self.trainer.current or now < self.trainer.next_due)):
            return None
        (heard, when), self._to_obey = self._to_obey, None
        if now - when > _SECONDS_TO_OBEY or heard.cue not in self.cues:
            return None
        return self._try(heard, now) if training else self._decide(heard, now)

    def train(self, features: FrameFeatures, now: float) -> Decision | None:
        trainer = self.trainer
        self.in_view = seen = self.recogniser.detect(features, now)
        if trainer.current:
            return None
        if seen is None or not seen.fresh or now < trainer.next_due:
            return None
        return self._try(seen, now)

    def perform(self, features: FrameFeatures, now: float, busy: bool = False) -> Decision | None:
        """A cue that appears while the robot is `busy` is acted on afterwards, if it is still in view."""
        self.in_view = seen = self.recogniser.detect(features, now)
        if seen and seen.fresh and self._acted_on and seen.cue == self._acted_on[0].cue:
            self._acted_on = self._acted_on[0], now
        if busy:  # a cue that the action itself takes out of view has not gone
            return None
        if self._waking:
            frames, since = self._waking = self._waking[0] + 1, min(self._waking[1], now)
            if frames <= _FRAMES_TO_WAKE or (seen is None and now - since < _SECONDS_TO_WAKE):
                self._set_performed(seen.cue if seen else self.performed)
                return None
            self._waking = None
        before = self.performed
        self._set_performed(seen.cue if seen else None)
        return self._decide(seen, now) if seen and seen.cue != before else None

    def action(self, cue: int) -> str | None:
        return self.trainer.action(cue)

    def feedback(self, verdict: Feedback, number: int | None, now: float) -> Trial:
        trial = self.trainer.feedback(verdict, number, now)
        self.rejected = None
        self._split_if_contradictory(trial)
        return trial

    def reject(self, now: float) -> int | None:
        """What was just acted on was not that cue. Gives the cue; None if nothing was, or it cannot be told so."""
        if not self._acted_on or now - self._acted_on[1] > _SECONDS_TO_REJECT or not self.examples:
            return None
        seen, _ = self._acted_on
        if seen.sample and seen.cue in self.cues:  # a second press is about the same mistake
            self.examples.reject(seen.cue, seen.sample)
            self._acted_on, self.rejected, self.trainer.latest = (replace(seen, sample=None), now), seen.cue, None
            self._named_revision += 1
        return seen.cue if seen.cue in self.cues else None

    def undo_rejection(self) -> int | None:
        """Gives its cue; None unless a `reject` was the latest feedback."""
        cue, self.rejected = self.rejected, None
        self._named_revision += cue is not None
        if cue is None or self.trainer.latest or cue not in self.cues or not self.examples:
            return None
        self.examples.withdraw(cue)
        return cue

    def add_cues(self, other: CueLearner) -> None:
        """Take in another learner's cues, without their training. A cue of the same name gains their examples."""
        assert self.examples and other.examples
        for cue in other.cues:
            number = self.number(other.names[cue]) or self.examples.new_cue()
            self.rename(number, self.names.get(number, other.names[cue]))
            self.examples.absorb(other.examples, cue, number)

    def undo(self) -> tuple[Trial, int]:
        """Takes back the latest feedback or assignment, and any split that it caused."""
        if (change := self.trainer.latest) and change.split and len(set(change.split) & set(self.cues)) == 2:
            cue, other = change.split
            self.trainer.move(self.trainer.record.get(other, ()), cue)
            self.merge(other, cue)
        return self.trainer.undo()

    def forget(self, cue: int) -> None:
        self._remove(cue, self.recogniser.forget)

    def merge(self, cue: int, into: int) -> None:
        """The cue that stays keeps its action, or takes the other's if it has none."""
        if self.action(into) is None:
            self.trainer.move(self.trainer.record.get(cue, ()), into)
        if cue in self.halting:
            self.set_halting(into, True)
        self._remove(cue, lambda gone: self.recogniser.merge(gone, into))

    def summary(self) -> list[dict[str, Any]]:
        trainer, cues, summaries = self.trainer, self.cues, self._summaries
        return [
            {
                "id": cue,
                "name": self.names[cue],
                "kind": summaries[cue].kind,
                "kinds": list(summaries[cue].kinds),
                "action": self.action(cue),
                "learned": trainer.policy.learned(cue, trainer.actions),
                "pictures": summaries[cue].prototypes,
                "seen_enough": summaries[cue].seen_enough,
                "too_alike": self.names.get(summaries[cue].too_alike or 0),
                "heard": summaries[cue].heard,
                "halts": cue in self.halting,
            }
            for cue in cues
        ]

    def snapshot(self) -> Snapshot:
        """Without the recogniser's, which is large and changes seldom."""
        names = {cue: self.names[cue] for cue in self.cues}
        return dump(_Saved(names, self._numbered, self.trainer.snapshot(), self.performed, self.rejected, self.halting))

    def restore(self, snapshot: Snapshot, recogniser: Snapshot) -> None:
        """Naming does not go on: whoever was showing the cue may have left."""
        saved = load(_Saved, snapshot)
        self.recogniser.restore(recogniser)
        self.trainer.restore(saved.trainer)
        cues = self.recogniser.cues()
        self.names = {cue: name for cue, name in saved.names.items() if cue in cues}
        self._numbered, self.performed = saved.numbered, saved.performed
        self.rejected = saved.rejected if saved.rejected in cues else None
        self.halting = [cue for cue in saved.halting if cue in cues and cues[cue].heard]
        for cue in self.trainer.record.keys() - cues:  # a later cue of that number must not inherit its training
            self.trainer.forget(cue)

    def _trained(self) -> set[int]:
        return {cue for cue, trials in self.trainer.record.items() if trials}.union(self.halting)

    def _try(self, detection: Detection, now: float) -> Decision:
        trial = self.trainer.start(detection.cue, detection.sample, now)
        return Decision(self.names[detection.cue], trial.action, trial.number)

    def _decide(self, detection: Detection, now: float) -> Decision | None:
        if not (action := self.action(detection.cue)):
            return None
        self._acted_on = detection, now
        return Decision(self.names[detection.cue], action)

    def _set_performed(self, cue: int | None) -> None:
        self._named_revision += cue != self.performed
        self.performed = cue

    def _remove(self, cue: int, remove: Callable[[int], None]) -> None:
        remove(cue)
        self.trainer.forget(cue)
        del self.names[cue]
        self.named = None if self.named == cue else self.named
        self.in_view = self.rejected = None

    def _drop_unshown_name(self) -> None:
        if self.named is not None:
            if self.named not in self.cues:
                del self.names[self.named]
            self.named = None
            self._named_revision += 1

    def _split_if_contradictory(self, trial: Trial) -> None:
        """One action both rewarded and punished, turn about, may mean two cues in one. Their looks decide."""
        tries = [
            (timed.trial, timed.sample)
            for timed in self.trainer.recent
            if timed.sample and (timed.trial.cue, timed.trial.action) == (trial.cue, trial.action)
            if timed.trial.verdict in (REWARD, PUNISHMENT)
        ]
        verdicts = [entry.verdict for entry, _ in tries]
        turns = sum(a != b for a, b in pairwise(verdicts))
        if turns < 2 or min(verdicts.count(REWARD), verdicts.count(PUNISHMENT)) < 2:
            return
        staying, leaving = ([s for entry, s in tries if entry.verdict == v] for v in (REWARD, PUNISHMENT))
        if (other := self.recogniser.split(trial.cue, staying, leaving)) and other in self.cues:
            if self.trainer.latest:
                self.trainer.latest.split = trial.cue, other
            self.trainer.move([entry for entry, _ in tries if entry.verdict == PUNISHMENT], other)
