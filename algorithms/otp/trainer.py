"""Trials in time: when one begins, how long it waits, and which one a press was meant for."""

import math
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median

import numpy as np

from algorithms.otp.trials import ASSIGNED, SILENCE, Record, Trial, Tutor
from algorithms.snapshot import Snapshot
from algorithms.vision.sight import Sight

_KEPT_VERDICTS, _KEPT_SILENCES = 100, 12  # for each cue
_PAUSE_AFTER_FEEDBACK = 0.3
_QUICKEST_TEACHER = 0.3  # seconds from an action's start to a press about it, until this teacher's own pace is known


class FeedbackError(Exception):
    """A press cannot be credited to any trial."""


@dataclass(eq=False)
class Timed:
    trial: Trial
    began: float
    sight: Sight | None
    deadline: float = math.inf  # for feedback, known once the action has ended
    pressed: float | None = None


class Trainer:
    def __init__(self, record: Record, tutor: Tutor) -> None:
        self.record, self.tutor = record, tutor
        self.actions: Sequence[str] = ()
        self.feedback_seconds = 3.0
        self.count = 0
        self.revision = 0  # rises with whatever must not be lost
        self.current: Timed | None = None
        self.next_due = -math.inf
        self.recent: deque[Timed] = deque(maxlen=16)
        self._delays: deque[float] = deque(maxlen=9)
        self._undoable: deque[int] = deque(maxlen=50)  # trials' numbers

    def start(self, cue: int, sight: Sight | None, now: float) -> Trial:
        trial = self._enter(cue, self.tutor.choose(cue, self.actions), SILENCE)
        self.current = Timed(trial, now, sight)
        self.recent.append(self.current)
        return trial

    def acted(self, now: float) -> None:
        if self.current and self.current.deadline == math.inf:
            self.current.deadline = now + self.feedback_seconds

    def wait(self, now: float) -> None:
        if (current := self.current) and now >= current.deadline:
            # A pause, in which a late press can only mean this trial.
            self.current, self.next_due = None, now + min(1.0, self.feedback_seconds / 2)
            self.tutor.judged(current.trial, self.actions)

    def interrupt(self) -> None:
        """Training ends. A trial cut short was not ignored, so it stays out of the record unless a press comes."""
        if self.current:
            self._strike(self.current.trial)
        self.current = None

    def feedback(self, verdict: int, number: int | None, now: float) -> Trial:
        timed = self._meant(now) if number is None else next((t for t in self.recent if t.trial.number == number), None)
        trial = timed.trial if timed else self._recorded(number)
        if trial is None:
            raise FeedbackError(f"there is no trial {number}" if number is not None else "no trial waits for feedback")
        if timed and number is None and timed.pressed is not None:
            self._pass_back(timed)
        if timed:
            if timed.pressed is None and now < timed.deadline:
                self._delays.append(now - timed.began)
            timed.pressed = now
        if timed is self.current is not None:
            self.current, self.next_due = None, now + _PAUSE_AFTER_FEEDBACK
        self._judge(trial, verdict)
        return trial

    def assign(self, cue: int, action: str) -> None:
        self.interrupt()
        self._judge(self._enter(cue, action, SILENCE), ASSIGNED)

    def undo(self) -> Trial:
        while self._undoable:
            if trial := self._recorded(self._undoable.pop()):
                self._strike(trial)
                self.recent = deque((timed for timed in self.recent if timed.trial is not trial), self.recent.maxlen)
                self.tutor.undone(trial)
                self.revision += 1
                return trial
        raise FeedbackError("there is no feedback to take back")

    def move(self, trials: Sequence[Trial], cue: int) -> None:
        for trial in list(trials):
            self._strike(trial)
            self.tutor.undone(trial)
            trial.cue = cue
            self._file(trial)
        self.tutor.forget(cue)
        self.revision += 1

    def forget(self, cue: int) -> None:
        self.record.pop(cue, None)
        self.tutor.forget(cue)
        self.recent = deque((timed for timed in self.recent if timed.trial.cue != cue), self.recent.maxlen)
        if self.current and self.current.trial.cue == cue:
            self.current = None
        self.revision += 1

    def snapshot(self) -> Snapshot:
        names = sorted({trial.action for trials in self.record.values() for trial in trials})
        index = {name: position for position, name in enumerate(names)}
        trials = sorted((t.number, t.cue, index[t.action], t.verdict) for kept in self.record.values() for t in kept)
        return {
            "count": self.count,
            "actions": names,
            "trials": np.array(trials, np.int32).reshape(-1, 4),
            "undoable": list(self._undoable),
            "tutor": self.tutor.snapshot(),
        }

    def restore(self, snapshot: Snapshot) -> None:
        self.count = snapshot["count"]
        self._undoable.extend(snapshot["undoable"])
        for number, cue, action, verdict in snapshot["trials"].tolist():
            self.record.setdefault(cue, []).append(Trial(number, cue, snapshot["actions"][action], verdict))
        self.tutor.restore(snapshot["tutor"])

    def _meant(self, now: float) -> Timed | None:
        """The last trial; but a press too quick to be about it is about an unanswered one before."""
        if not self.recent:
            return None
        last = self.recent[-1]
        if last is not self.current and now > (last.pressed or min(last.deadline, now)) + max(2, self.feedback_seconds):
            return None
        quickest = 0.5 * median(self._delays) if self._delays else min(_QUICKEST_TEACHER, self.feedback_seconds / 4)
        before = self._unanswered_before(last)
        return before if before and last.pressed is None and now - last.began < quickest else last

    def _unanswered_before(self, timed: Timed) -> Timed | None:
        index = self.recent.index(timed)
        before = self.recent[index - 1] if index and self.tutor.forgiving else None
        just_before = before and timed.began - before.deadline < self.feedback_seconds
        return before if before and just_before and before.pressed is None else None

    def _pass_back(self, timed: Timed) -> None:
        """A second press on one trial shows that the first was late for the trial before."""
        if before := self._unanswered_before(timed):
            before.pressed = timed.pressed
            self._judge(before.trial, timed.trial.verdict)

    def _judge(self, trial: Trial, verdict: int) -> None:
        if trial.verdict != SILENCE:
            self.tutor.undone(trial)
        if trial not in self.record.get(trial.cue, ()):
            self._file(trial)
        trial.verdict = verdict
        self.tutor.judged(trial, self.actions)
        self._undoable.append(trial.number)
        self.revision += 1

    def _enter(self, cue: int, action: str, verdict: int) -> Trial:
        self.count += 1
        trial = Trial(self.count, cue, action, verdict)
        self._file(trial)
        return trial

    def _file(self, trial: Trial) -> None:
        trials = sorted([*self.record.get(trial.cue, ()), trial], key=lambda entry: entry.number)
        answered = [entry for entry in trials if entry.verdict != SILENCE]
        unanswered = [entry for entry in trials if entry.verdict == SILENCE]
        dropped = {*answered[:-_KEPT_VERDICTS], *unanswered[: -max(_KEPT_SILENCES, 2 * len(self.actions) + 2)]}
        self.record[trial.cue] = [entry for entry in trials if entry not in dropped]

    def _strike(self, trial: Trial) -> None:
        self.record[trial.cue] = [entry for entry in self.record.get(trial.cue, ()) if entry is not trial]

    def _recorded(self, number: int | None) -> Trial | None:
        return next((trial for trials in self.record.values() for trial in trials if trial.number == number), None)
