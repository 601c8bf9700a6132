"""Trials in time: when one begins, how long it waits, and which one a press was meant for."""

import math
from collections import deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import median
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray

from algorithms.otp.store import Sample
from algorithms.otp.trials import ASSIGNED, PUNISHMENT, REWARD, SILENCE, ActionPolicy, Feedback, Record, Trial
from algorithms.snapshot import Snapshot, Stored, array, dump, key, load, require

_KEPT_VERDICTS, _KEPT_SILENCES = 100, 12  # for each cue
_PAUSE_AFTER_FEEDBACK = 0.3  # seconds, where the press named its trial
_DOUBLE_PRESS = 1.0  # seconds within which a press is about the same trial as the last; longer makes training slower
_QUICKEST_TEACHER = 0.3  # seconds from an action's start to a press about it, until this teacher's own pace is known


class FeedbackError(Exception):
    """A press cannot be credited to any trial."""


@dataclass(eq=False)
class TimedTrial:
    trial: Trial
    began: float
    sample: Sample | None
    deadline: float = math.inf  # for feedback, known once the action has ended
    pressed: float | None = None


@dataclass
class Change(Stored):
    """What the latest feedback or assignment did, so that it can be taken back."""

    trial: int = key("trial")
    verdict_before: Feedback = key("verdict_before")
    dropped: list[tuple[int, str, Feedback]] = key("dropped")  # trials: number, action and verdict
    split: tuple[int, int] | None = key("split", None)  # a cue, and the new one that the feedback split off it


@dataclass
class _Saved(Stored):
    count: int = key("count")
    actions: list[str] = key("actions")
    trials: Annotated[NDArray[np.int32], array("i", 2)] = key("trials")  # number, cue, index in `actions`, verdict
    policy: dict[str, Any] = key("tutor")
    default_actions: list[str] = key("default_actions")
    latest: Change | None = key("latest_change", None)

    def validate(self) -> None:
        require(self.trials.shape[1] == 4, "a trial has four numbers")
        numbers, _, actions, verdicts = self.trials.T
        require(numbers.max(initial=0) <= self.count < 2**30, "the trial counter does not fit the trials")
        require(np.isin(actions, range(len(self.actions))).all(), "a trial has an unknown action")
        require(np.isin(verdicts, (REWARD, SILENCE, PUNISHMENT, ASSIGNED)).all(), "a trial has an unknown verdict")


class Trainer:
    def __init__(self, record: Record, policy: ActionPolicy) -> None:
        self.record, self.policy = record, policy
        self.actions: Sequence[str] = ()
        self.default_actions: list[str] = []  # those whose name last stood for a built-in action
        self.feedback_seconds = 3.0
        self.count = 0
        self.revision = 0  # rises with whatever must not be lost
        self.current: TimedTrial | None = None
        self.latest: Change | None = None
        self.next_due = -math.inf
        self.recent: deque[TimedTrial] = deque(maxlen=16)
        self._delays: deque[float] = deque(maxlen=9)
        self._now = -math.inf

    def offer(self, configured: Sequence[str], defaults: Sequence[str] | None, cues: Iterable[int]) -> None:
        """Sets `actions`. `defaults` is None while the config has actions of its own.

        A default action that the config no longer has is kept for as long as a cue is taught on it.
        """
        folded = {name.casefold() for name in configured}
        built_in = list(defaults or (name for name in self.default_actions if name.casefold() not in folded))
        self.revision += built_in != self.default_actions
        taught = {self.policy.taught(cue, self.actions or configured) for cue in cues}
        self.default_actions = built_in
        self.actions = [*configured, *(name for name in built_in if name in taught and name not in configured)]
        if self.current and self.current.trial.action not in self.actions:
            self.interrupt()

    def action(self, cue: int) -> str | None:
        """What to perform."""
        taught = self.policy.taught(cue, self.actions)
        return taught if taught in self.actions else None

    def start(self, cue: int, sample: Sample | None, now: float) -> Trial:
        trial = self._new_trial(cue, self.policy.choose(cue, self.actions), SILENCE)
        self.current = TimedTrial(trial, now, sample)
        self.recent.append(self.current)
        return trial

    def acted(self, now: float) -> None:
        if self.current and self.current.deadline == math.inf:
            self.current.deadline = now + self.feedback_seconds

    def wait(self, now: float) -> None:
        self._now = now
        if (current := self.current) and now >= current.deadline:
            # A pause, in which a late press can only mean this trial.
            self.current, self.next_due = None, now + min(1.0, self.feedback_seconds / 2)
            self.policy.judged(current.trial, self.actions)

    def interrupt(self) -> None:
        """Training ends. A trial cut short was not ignored, so it stays out of the record unless a press comes."""
        if self.current:
            self._remove(self.current.trial)
            self.current.deadline = min(self.current.deadline, max(self._now, self.current.began))
        self.current = None

    def feedback(self, verdict: Feedback, number: int | None, now: float) -> Trial:
        timed = (
            self._meant(verdict, now)
            if number is None
            else next((t for t in self.recent if t.trial.number == number), None)
        )
        trial = timed.trial if timed else self._recorded(number)
        if trial is None:
            raise FeedbackError(f"there is no trial {number}" if number is not None else "no trial waits for feedback")
        if timed:
            if timed.pressed is None and now < timed.deadline:
                self._delays.append(now - timed.began)
            timed.pressed, timed.deadline = now, min(timed.deadline, now)
        if timed is self.current is not None:
            self.current, self.next_due = None, now + _PAUSE_AFTER_FEEDBACK
        if number is None:  # no trial begins while another press would still be about this one
            self.next_due = max(self.next_due, now + _DOUBLE_PRESS)
        if trial.verdict != verdict:
            self._change(trial, verdict)
        elif self.latest and self.latest.trial != trial.number:
            self.latest = None
        return trial

    def assign(self, cue: int, action: str) -> None:
        self.interrupt()
        self._change(self._new_trial(cue, action, SILENCE), ASSIGNED)

    def undo(self) -> tuple[Trial, int]:
        """Gives the trial, and the verdict that was taken back."""
        change, self.latest = self.latest, None
        if change is None or (trial := self._recorded(change.trial)) is None:
            raise FeedbackError("there is no feedback to take back")
        taken_back = trial.verdict
        for number, action, verdict in change.dropped:
            self._insert(Trial(number, trial.cue, action, verdict))
        if change.verdict_before == SILENCE:
            self._remove(trial)
            self.policy.undone(trial)
            trial.verdict = SILENCE
        else:
            self._set_verdict(trial, change.verdict_before)
        self.revision += 1
        return trial, taken_back

    def move(self, trials: Sequence[Trial], cue: int) -> None:
        for trial in list(trials):
            self._remove(trial)
            self.policy.undone(trial)
            trial.cue = cue
            self._insert(trial)
        self.policy.forget(cue)
        self.revision += 1

    def forget(self, cue: int) -> None:
        self.record.pop(cue, None)
        self.policy.forget(cue)
        self.recent = deque((timed for timed in self.recent if timed.trial.cue != cue), self.recent.maxlen)
        if self.current and self.current.trial.cue == cue:
            self.current = None
        self.revision += 1

    def snapshot(self) -> Snapshot:
        names = sorted({trial.action for trials in self.record.values() for trial in trials})
        index = {name: position for position, name in enumerate(names)}
        trials = sorted((t.number, t.cue, index[t.action], t.verdict) for kept in self.record.values() for t in kept)
        rows = np.array(trials, np.int32).reshape(-1, 4)
        return dump(_Saved(self.count, names, rows, self.policy.snapshot(), self.default_actions, self.latest))

    def restore(self, snapshot: Snapshot) -> None:
        saved = load(_Saved, snapshot)
        self.count, self.default_actions, self.latest = saved.count, saved.default_actions, saved.latest
        for number, cue, action, verdict in saved.trials.tolist():
            self.record.setdefault(cue, []).append(Trial(number, cue, saved.actions[action], verdict))
        self.policy.restore(saved.policy)

    def _meant(self, verdict: Feedback, now: float) -> TimedTrial | None:
        """The last trial, unless the press repeats another or is so quick that it must be late for the one before."""
        if not self.recent:
            return None
        for timed in reversed(self.recent):
            if timed.pressed is not None and now - timed.pressed < _DOUBLE_PRESS and timed.trial.verdict == verdict:
                return timed
        last = self.recent[-1]
        if last is not self.current and now > last.deadline + max(2, self.feedback_seconds):
            return None
        quickest = 0.5 * median(self._delays) if self._delays else min(_QUICKEST_TEACHER, self.feedback_seconds / 4)
        before = self._unanswered_before(last)
        return before if before and last.pressed is None and now - last.began < quickest else last

    def _unanswered_before(self, timed: TimedTrial) -> TimedTrial | None:
        index = self.recent.index(timed)
        before = self.recent[index - 1] if index and self.policy.reassigns_presses else None
        just_before = before and timed.began - before.deadline < self.feedback_seconds
        return before if before and just_before and before.pressed is None else None

    def _change(self, trial: Trial, verdict: Feedback) -> None:
        """A cue whose action has left the config lets go of it at the first praise for another."""
        taught = self.policy.taught(trial.cue, self.actions)
        replaced = verdict > 0 and taught not in self.actions and taught != trial.action
        dropped = [entry for entry in self.record.get(trial.cue, ()) if replaced and entry.action == taught]
        for entry in dropped:
            self._remove(entry)
        self.latest = Change(trial.number, trial.verdict, [(e.number, e.action, e.verdict) for e in dropped])
        self._set_verdict(trial, verdict)

    def _set_verdict(self, trial: Trial, verdict: Feedback) -> None:
        if trial.verdict != SILENCE:
            self.policy.undone(trial)
        if trial not in self.record.get(trial.cue, ()):
            self._insert(trial)
        trial.verdict = verdict
        self.policy.judged(trial, self.actions)
        self.revision += 1

    def _new_trial(self, cue: int, action: str, verdict: Feedback) -> Trial:
        self.count += 1
        trial = Trial(self.count, cue, action, verdict)
        self._insert(trial)
        return trial

    def _insert(self, trial: Trial) -> None:
        trials = sorted([*self.record.get(trial.cue, ()), trial], key=lambda entry: entry.number)
        answered = [entry for entry in trials if entry.verdict != SILENCE]
        unanswered = [entry for entry in trials if entry.verdict == SILENCE]
        dropped = {*answered[:-_KEPT_VERDICTS], *unanswered[: -max(_KEPT_SILENCES, 2 * len(self.actions) + 2)]}
        self.record[trial.cue] = [entry for entry in trials if entry not in dropped]

    def _remove(self, trial: Trial) -> None:
        self.record[trial.cue] = [entry for entry in self.record.get(trial.cue, ()) if entry is not trial]

    def _recorded(self, number: int | None) -> Trial | None:
        return next((trial for trials in self.record.values() for trial in trials if trial.number == number), None)
