"""A learned task: which option to run, and when to give it up for another."""

from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np
from pydantic import Field

from algorithms.snapshot import Stored, key, require
from algorithms.soda.casting import Casting
from algorithms.soda.forest import Forest
from algorithms.soda.replay import NO_ACTION, Action, Floats, IndexVector, Indices, Vector, within
from algorithms.soda.senses import Senses
from algorithms.soda.task import Design

STEPWISE, RETRACED = STYLES = 0, 1
Style = Annotated[int, Field(ge=0, lt=len(STYLES))]
# By style: the bonus for going on with a motion, and the cost of each repeat, as shares of what is at stake.
_COMMITMENT, _WEARINESS = (0.005, 0.02), (0.02, 0.005)


@dataclass(frozen=True)
class Policy(Stored):
    senses: Senses = key("senses")
    forest: Forest = key("forest")
    style: Style = key("style")
    values: Vector = key("values")  # for each leaf
    preferences: Vector = key("preferences")  # likewise: in units of value if stepwise, as a share of it if retraced

    def check(self, design: Design) -> None:
        rest, forest = self.senses.rest, self.forest
        require((len(rest), len(forest.roots)) == design.size, "a policy does not fit the body")
        require(len(self.values) == len(self.preferences) == len(forest.feature), "a policy's arrays differ in size")
        require(within(forest.feature, len(rest) + np.isfinite(rest).sum()), "a tree splits on an unknown channel")

    def value(self, leaves: Indices) -> float:
        return float(self.values.take(leaves).sum(axis=1).max()) / leaves.shape[1]


@dataclass(frozen=True)
class SavedPilot(Stored):
    leaves: IndexVector = key("leaves")
    uses: Vector = key("counts")
    motion: Action = key("motion")
    peak: float = key("peak")
    casting: Casting = key("casting", factory=Casting)

    def check(self, primitives: int) -> None:
        require(len(self.leaves) == len(self.uses) and (self.leaves >= 0).all(), "the leaves in use are not sound")
        motions = self.motion, self.casting.motion, *self.casting.motions, *self.casting.untried
        require(max(motions) < primitives, "the policy follows an unknown primitive")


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

    def saved(self) -> SavedPilot:
        leaves = np.flatnonzero(self.uses)
        return SavedPilot(leaves, self.uses[leaves], self.motion, self.peak, self.casting)

    def restore(self, saved: SavedPilot) -> None:
        known = saved.leaves < len(self.uses)  # another version of the trees' library may have grown other trees
        self.uses[saved.leaves[known]], self.motion, self.peak = saved.uses[known], saved.motion, saved.peak
        self.casting = replace(saved.casting, untried=list(saved.casting.untried))
