"""A learned task: which option to run, and when to give it up for another."""

from dataclasses import dataclass

import numpy as np

from algorithms.snapshot import Snapshot
from algorithms.soda.casting import Casting
from algorithms.soda.forest import Forest
from algorithms.soda.replay import NO_ACTION, Floats, Indices
from algorithms.soda.senses import Senses
from algorithms.soda.task import Design

STEPWISE, RETRACED = STYLES = 0, 1
# By style: the bonus for going on with a motion, and the cost of each repeat, as shares of what is at stake.
_COMMITMENT, _WEARINESS = (0.005, 0.02), (0.02, 0.005)


@dataclass(frozen=True)
class Policy:
    senses: Senses
    forest: Forest
    style: int
    values: Floats  # for each leaf
    preferences: Floats  # likewise: in units of value where stepwise, and as a share of it where retraced

    def snapshot(self) -> Snapshot:
        return {**vars(self), "senses": vars(self.senses), "forest": vars(self.forest)}

    @classmethod
    def restored(cls, snapshot: Snapshot) -> "Policy":
        return cls(**{**snapshot, "senses": Senses(**snapshot["senses"]), "forest": Forest(**snapshot["forest"])})

    def value(self, leaves: Indices) -> float:
        return float(self.values.take(leaves).sum(axis=1).max()) / leaves.shape[1]


class Pilot:
    """A `Performer`. An option follows one motion until another is clearly worth more."""

    def __init__(self, policy: Policy, design: Design, motions: list[int]) -> None:
        """`motions` are those that it may cast about with."""
        self.policy = policy
        self.casting = Casting(motions if policy.style == RETRACED and design.casting else [])
        self.decisions = 0
        self.motion, self.peak = NO_ACTION, -np.inf
        self.uses = np.zeros(len(policy.values), np.float32)  # of each leaf; if retraced, since the value last peaked
        # With a penalty to keep from and nothing to gain, going round in a loop is no failure.
        self.only_avoids = bool(policy.values.max() <= 0 and policy.values.any())
        self._commitment = _COMMITMENT[policy.style] * design.options
        self._weariness = _WEARINESS[policy.style] * (design.loop_breaking and not self.only_avoids)
        self._remembered: Floats | None = None

    def act(self, readings: Floats) -> int:
        readings, senses = readings.astype(np.float32), self.policy.senses
        self._remembered = readings if self._remembered is None else senses.remember(readings, self._remembered)
        leaves = self.policy.forest.leaves(senses.features(readings, self._remembered))
        self.took(self.choose(leaves, self.policy.value(leaves)), leaves)
        return self.motion

    def choose(self, leaves: Indices, value: float) -> int:
        if self.policy.style == RETRACED and value > self.peak:
            self.peak = value
            self.uses.fill(0)
        worth = self.policy.preferences.take(leaves).sum(axis=1)
        if self.policy.style == STEPWISE:
            worth /= abs(value) + 1e-4
        # What was already done in a place like this is worth a little less each time, which breaks loops.
        worth -= self._weariness * self.uses.take(leaves).sum(axis=1)
        if self.motion != NO_ACTION:
            worth[self.motion] += self._commitment * leaves.shape[1]
        cast = self.casting.steer(value, worth)
        return int(worth.argmax()) if cast is None else cast

    def took(self, primitive: int, leaves: Indices) -> None:
        self.decisions += primitive != self.motion
        self.motion = primitive
        self.uses[leaves[primitive]] += 1
