"""A learned task: which option to run, and when to give it up for another."""

from dataclasses import dataclass

import numpy as np

from algorithms.snapshot import Snapshot
from algorithms.soda.forest import Forest
from algorithms.soda.replay import NO_ACTION, Floats, Indices
from algorithms.soda.senses import Senses
from algorithms.soda.task import Design

K = dict(stick=0.005, pen=0.02, adv=0.5)


@dataclass(frozen=True)
class Policy:
    senses: Senses
    forest: Forest
    values: Floats  # for each leaf
    advantages: Floats  # how much its steps gained on where they began, which cancels what neighbours do not share

    def snapshot(self) -> Snapshot:
        return {**vars(self), "senses": vars(self.senses), "forest": vars(self.forest)}

    @classmethod
    def restored(cls, snapshot: Snapshot) -> "Policy":
        return cls(**{**snapshot, "senses": Senses(**snapshot["senses"]), "forest": Forest(**snapshot["forest"])})


class Pilot:
    """A `Performer`. An option follows one motion until another is clearly worth more."""

    def __init__(self, policy: Policy, design: Design) -> None:
        self.policy = policy
        self.decisions = 0
        self.motion = NO_ACTION
        self.uses = np.zeros(len(policy.values), np.float32)  # of each leaf in this episode
        self._commitment, self._weariness = K["stick"] * design.options, K["pen"] * design.loop_breaking
        self._remembered: Floats | None = None

    def act(self, readings: Floats) -> int:
        readings, senses = readings.astype(np.float32), self.policy.senses
        self._remembered = readings if self._remembered is None else senses.remember(readings, self._remembered)
        leaves = self.policy.forest.leaves(senses.features(readings, self._remembered))
        self.took(self.choose(leaves)[0], leaves)
        return self.motion

    def choose(self, leaves: Indices) -> tuple[int, float]:
        """The primitive, and the value of being here."""
        values, advantages, uses = (
            of_leaves.take(leaves).sum(axis=1) for of_leaves in (self.policy.values, self.policy.advantages, self.uses)
        )
        value = float(values.max()) / leaves.shape[1]
        stake = abs(value) + 1e-4
        # What was already done in a place like this is worth a little less each time, which breaks loops.
        worth = K["adv"] * advantages + (1 - K["adv"]) * values - self._weariness * stake * uses
        if self.motion != NO_ACTION:
            worth[self.motion] += self._commitment * stake * leaves.shape[1]
        return int(worth.argmax()), value

    def took(self, primitive: int, leaves: Indices) -> None:
        self.decisions += primitive != self.motion
        self.motion = primitive
        self.uses[leaves[primitive]] += 1
