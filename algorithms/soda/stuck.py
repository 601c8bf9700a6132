"""The three ways of getting unstuck: loop breaking always, exploring in training, stuck recovery otherwise."""

from dataclasses import dataclass

import numpy as np

from algorithms.snapshot import Count, Stored, key
from algorithms.soda.arrays import NO_ACTION, Action, Floats, Indices, Number
from algorithms.soda.episode import MULTI_STEP, Episode

_REPEAT_PENALTY = 0.02, 0.005  # by backup, as a share of the value; more breaks loops sooner, and long motions too
_STEPS_TO_BE_STUCK = 20  # with no rise in value; fewer reacts sooner, but interrupts slow progress
_EXPLORING_STEPS, _RECOVERY_STEPS = (5, 60), 12  # longer gets further from the dead end, and from the goal
_MARGIN = 0.15  # the rise in value that ends a recovery, and the drop accepted after one; less is fooled by noise


class LoopBreaking:
    """What was already done in a place like this is worth a little less each time."""

    def __init__(self, leaves: int, backup: int, enabled: bool) -> None:
        self.uses, self.best_value = np.zeros(leaves, np.float32), -np.inf
        self._penalty, self._resets_on_progress = _REPEAT_PENALTY[backup] * enabled, backup == MULTI_STEP

    def penalties(self, leaves: Indices, value: float) -> Floats:
        if self._resets_on_progress and value > self.best_value:  # it is making progress, so this is not a loop
            self.best_value = value
            self.uses.fill(0)
        return self._penalty * self.uses.take(leaves).sum(axis=1)


def explore_if_stuck(episode: Episode, value: float, rng: np.random.Generator) -> bool:
    """Starts exploring once the policy's value has stopped rising."""
    if value > episode.best_value or episode.exploring:
        episode.best_value, episode.best_value_at = value, episode.steps
    elif episode.steps - episode.best_value_at >= _STEPS_TO_BE_STUCK and not episode.is_test:
        episode.explore_at, episode.explore_until = episode.steps, episode.steps + int(rng.integers(*_EXPLORING_STEPS))
        return True
    return False


@dataclass
class StuckRecovery(Stored):
    """A policy that may not explore repeats one motion after another, until the value clearly rises."""

    motions: list[Count] = key("motions", factory=list)  # that it may repeat
    untried: list[Count] = key("untried", factory=list)
    best_value: Number = key("peak", -1e9)
    stuck_for: Count = key("lost_for", 0)  # steps
    motion: Action = key("motion", NO_ACTION)

    def overrule(self, value: float, worth: Floats) -> int | None:
        """The primitive to take instead of the policy's, if any."""
        self.stuck_for += 1
        lowered = max(value, self.best_value - _MARGIN * abs(self.best_value))
        if value > self.best_value + _MARGIN * abs(self.best_value) * (self.motion != NO_ACTION):
            self.best_value, self.stuck_for, self.motion = value, 0, NO_ACTION
        elif self.stuck_for >= _STEPS_TO_BE_STUCK + _RECOVERY_STEPS:
            self.best_value, self.stuck_for, self.motion = lowered, 0, NO_ACTION
        elif self.stuck_for == _STEPS_TO_BE_STUCK and self.motions:
            untried = self.untried or self.motions
            self.best_value, self.motion = lowered, max(untried, key=worth.__getitem__)
            self.untried = [motion for motion in untried if motion != self.motion]
        return None if self.motion == NO_ACTION else self.motion
