"""The default policy: for each cue, the odds of each action, given a teacher who may err or change their mind."""

from collections import Counter
from collections.abc import Sequence

from algorithms.otp.trials import ASSIGNED, PUNISHMENT, REWARD, SILENCE, Record, Trial
from algorithms.snapshot import Snapshot

# How a verdict multiplies the odds of the action tried. Silence counts only against one that was not rewarded.
_EVIDENCE = {REWARD: 9.0, PUNISHMENT: 1 / 7, SILENCE: 0.5, ASSIGNED: 1e6}
_CHANGE_OF_MIND = 0.02  # between two verdicts; it bounds the odds, so retraining is quick
_OWNED = 0.4  # the prior odds of an action that another cue has
_SURE = 0.9


class BayesianPolicy:
    """An `ActionPolicy` with no state of its own: everything follows from the record, so any entry can be changed."""

    reassigns_presses = True

    def __init__(self, record: Record) -> None:
        self._record = record
        self._known: dict[int, tuple[Sequence[str], tuple[str | None, bool]]] = {}

    def choose(self, cue: int, actions: Sequence[str]) -> str:
        last = [trial for trial in self._record.get(cue, ())[-2:] if trial.action in actions]
        twice_unanswered = [(t.action, t.verdict) for t in last] == [(t.action, SILENCE) for t in last[-1:]] * 2
        # After silence the same action again: a late press is then right, whichever trial gets it.
        if last and last[-1].verdict != PUNISHMENT and not twice_unanswered:
            return last[-1].action
        owned = Counter(self.taught(other, actions) for other in self._record if other != cue)
        fewest = min(owned[action] for action in actions)
        odds = self._odds(cue, {action: 1.0 if owned[action] == fewest else _OWNED for action in actions})
        # The first action is by custom to do nothing, which is the dullest opening.
        return max([*actions[1:], actions[0]], key=lambda action: round(odds[action], 9))

    def taught(self, cue: int, actions: Sequence[str]) -> str | None:
        return self._conclusion(cue, actions)[0]

    def learned(self, cue: int, actions: Sequence[str]) -> bool:
        return self._conclusion(cue, actions)[1]

    def begin(self, cues: Sequence[int], actions: Sequence[str]) -> None:
        """Nothing to prepare."""

    def judged(self, trial: Trial, actions: Sequence[str]) -> None:
        self.forget(trial.cue)

    def undone(self, trial: Trial) -> None:
        self.forget(trial.cue)

    def forget(self, cue: int) -> None:
        self._known.pop(cue, None)

    def snapshot(self) -> Snapshot:
        return {}

    def restore(self, snapshot: Snapshot) -> None:
        self._known.clear()

    def _conclusion(self, cue: int, actions: Sequence[str]) -> tuple[str | None, bool]:
        if cue not in self._known or self._known[cue][0] != actions:
            # An action that has left the config still counts, or the one that it replaced would come back.
            praised = [trial.action for trial in self._record.get(cue, ()) if trial.verdict > 0]
            odds = self._odds(cue, dict.fromkeys([*actions, *praised], 1.0))
            best = max(odds, key=odds.__getitem__)
            sure = odds[best] >= _SURE and best in actions
            self._known[cue] = actions, (best, sure) if best in praised else (None, False)
        return self._known[cue][1]

    def _odds(self, cue: int, prior: dict[str, float]) -> dict[str, float]:
        odds, praised = _normalised(prior), set()
        for trial in self._record.get(cue, ()):
            if trial.action not in odds or (trial.verdict == SILENCE and trial.action in praised):
                continue
            odds[trial.action] *= _EVIDENCE[trial.verdict]
            odds = _normalised(odds)
            if trial.verdict != SILENCE:
                odds = {action: p + _CHANGE_OF_MIND * (1 / len(odds) - p) for action, p in odds.items()}
            if trial.verdict > 0:
                praised.add(trial.action)
        return odds


def _normalised(odds: dict[str, float]) -> dict[str, float]:
    total = sum(odds.values())
    return {action: p / total for action, p in odds.items()}
