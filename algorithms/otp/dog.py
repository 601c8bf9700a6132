"""The OTP learner: a recogniser, a trainer, and the names of the cues."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from algorithms.otp.beliefs import Beliefs
from algorithms.otp.crbp import Networks
from algorithms.otp.cues import CueBook
from algorithms.otp.paper_cues import PixelGas
from algorithms.otp.recogniser import CueSummary, Recogniser
from algorithms.otp.steadiness import Sighting
from algorithms.otp.trainer import Trainer
from algorithms.otp.trials import PUNISHMENT, REWARD, Record, Trial
from algorithms.snapshot import Snapshot
from algorithms.vision.sight import Sight


@dataclass(frozen=True)
class Deed:
    cue: str
    action: str
    trial: int | None = None


class Dog:
    """A step machine: `observe`, `train` and `perform` each take one frame."""

    def __init__(self, paper: bool, layout: str, rng: np.random.Generator) -> None:
        record: Record = {}
        self.recogniser: Recogniser
        if paper:
            self.recogniser = gas = PixelGas()
            self.trainer = Trainer(record, Networks(record, gas.nearest, rng))
        else:
            self.recogniser = CueBook(layout)
            self.trainer = Trainer(record, Beliefs(record))
        self.names: dict[int, str] = {}
        self.named: int | None = None  # the cue that the teacher says is being shown
        self.in_view: Sighting | None = None
        self._named_revision = 0
        self._performed: int | None = None
        self._cues_revision = -1
        self._summaries: dict[int, CueSummary] = {}
        self._cues: Sequence[int] = ()
        self._numbered = 0

    @property
    def revision(self) -> int:
        """Of all but the recogniser, which has its own."""
        return self.trainer.revision + self._named_revision

    @property
    def cues(self) -> Sequence[int]:
        if self._cues_revision != self.recogniser.revision:
            self._cues_revision, self._summaries = self.recogniser.revision, self.recogniser.cues()
            before, self._cues = self._cues, list(self._summaries)
            for cue in set(before) - set(self._cues):
                self.trainer.forget(cue)
                self.names.pop(cue, None)
            for cue in self._cues:
                while cue not in self.names:
                    self._numbered += 1
                    if self.number(name := f"cue-{self._numbered}") is None:
                        self.rename(cue, name)
        return self._cues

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

    def look_away(self) -> None:
        self.recogniser.end_showing()
        self._drop_unshown_name()
        self.trainer.interrupt()
        self.in_view = self._performed = None

    def observe(self, sight: Sight, now: float) -> None:
        trained = {cue for cue, trials in self.trainer.record.items() if trials}
        cue = self.recogniser.observe(sight, now, self.named, trained)
        self.in_view = Sighting(cue, 1.0) if cue is not None and cue in self.cues else None

    def train(self, sight: Sight, now: float) -> Deed | None:
        trainer = self.trainer
        self.in_view = seen = self.recogniser.watch(sight, now)
        if trainer.current:
            return None
        if seen is None or not seen.fresh or now < trainer.next_due:
            return None
        trial = trainer.start(seen.cue, sight, now)
        return Deed(self.names[seen.cue], trial.action, trial.number)

    def perform(self, sight: Sight, now: float, busy: bool = False) -> Deed | None:
        """A cue that appears while the robot is `busy` is acted on afterwards, if it is still in view."""
        self.in_view = seen = self.recogniser.watch(sight, now)
        if busy:  # a cue that the action itself takes out of view has not gone
            return None
        before, self._performed = self._performed, seen.cue if seen else None
        if seen and seen.cue != before and (action := self.action(seen.cue)):
            return Deed(self.names[seen.cue], action)
        return None

    def action(self, cue: int) -> str | None:
        return self.trainer.tutor.action(cue, self.trainer.actions)

    def feedback(self, verdict: int, number: int | None, now: float) -> Trial:
        trial = self.trainer.feedback(verdict, number, now)
        self._split_if_torn(trial)
        return trial

    def forget(self, cue: int) -> None:
        self._remove(cue, self.recogniser.forget)

    def merge(self, cue: int, into: int) -> None:
        """The cue that stays keeps its action, or takes the other's if it has none."""
        if self.action(into) is None:
            self.trainer.move(self.trainer.record.get(cue, ()), into)
        self._remove(cue, lambda gone: self.recogniser.merge(gone, into))

    def summary(self) -> list[dict[str, Any]]:
        trainer, cues, summaries = self.trainer, self.cues, self._summaries
        return [
            {
                "name": self.names[cue],
                "action": self.action(cue),
                "learned": trainer.tutor.learned(cue, trainer.actions),
                "pictures": summaries[cue].pictures,
                "seen_enough": summaries[cue].enough,
                "too_alike": self.names.get(summaries[cue].alike or 0),
            }
            for cue in cues
        ]

    def snapshot(self) -> Snapshot:
        """Without the recogniser's, which is large and changes seldom."""
        names = {str(cue): self.names[cue] for cue in (*self.cues, self.named) if cue is not None}
        return {"names": names, "named": self.named, "numbered": self._numbered, "trainer": self.trainer.snapshot()}

    def restore(self, snapshot: Snapshot, recogniser: Snapshot) -> None:
        self.recogniser.restore(recogniser)
        self.trainer.restore(snapshot["trainer"])
        self.names = {int(cue): name for cue, name in snapshot["names"].items()}
        self.named, self._numbered = snapshot["named"], snapshot["numbered"]

    def _remove(self, cue: int, remove: Callable[[int], None]) -> None:
        remove(cue)
        self.trainer.forget(cue)
        del self.names[cue]
        self.named = None if self.named == cue else self.named
        self.in_view = None

    def _drop_unshown_name(self) -> None:
        if self.named is not None:
            if self.named not in self.cues:
                del self.names[self.named]
            self.named = None
            self._named_revision += 1

    def _split_if_torn(self, trial: Trial) -> None:
        """One action both rewarded and punished, turn about, may mean two cues in one. Their looks decide."""
        tries = [
            (timed.trial, timed.sight)
            for timed in self.trainer.recent
            if timed.sight and (timed.trial.cue, timed.trial.action) == (trial.cue, trial.action)
            if timed.trial.verdict in (REWARD, PUNISHMENT)
        ]
        verdicts = [entry.verdict for entry, _ in tries]
        turns = sum(a != b for a, b in pairwise(verdicts))
        if turns < 2 or min(verdicts.count(REWARD), verdicts.count(PUNISHMENT)) < 2:
            return
        staying, leaving = ([s for entry, s in tries if entry.verdict == v] for v in (REWARD, PUNISHMENT))
        if (other := self.recogniser.split(trial.cue, staying, leaving)) and other in self.cues:
            self.trainer.move([entry for entry, _ in tries if entry.verdict == PUNISHMENT], other)
