"""Exploring as a chain of options, each of them derived from the model fitted to the replay."""

from dataclasses import dataclass

import numpy as np

from algorithms.snapshot import Count, Stored, key, require
from algorithms.soda.arrays import NO_ACTION, Action, Floats, Indices
from algorithms.soda.model import Model
from algorithms.soda.state_map import StateMap
from algorithms.soda.task import LearnerSetup

# Repeat a primitive, climb up a channel or to a prototype, plan towards untried states, keep a motion going.
REPEAT, CLIMB_CHANNEL, CLIMB_PROTOTYPE, PLAN, TRAJECTORY = range(5)

_CHANCES = (0.78, 0.05, 0.05, 0.0), (0.15, 0.0, 0.15, 0.5)  # near, and far: of each option but REPEAT, in that order
# The range of each option's steps, near and far where there are two. Longer gets further, but tries fewer things.
_CLIMB_STEPS, _REPEAT_STEPS = ((5, 25), (5, 40)), ((1, 10), (1, 50))
_BABBLE_STEPS, _TRAJECTORY_STEPS, _PROTOTYPE_STEPS = (1, 9), (20, 70), 4
_DOWNHILL = 0.2  # the share of climbs that lower their channel; rising readings usually mean coming closer
_USELESS_REPEATS = 0.03  # the chance of repeating a primitive that seems to lead nowhere, in case it does
_RARE_EVENT_CHANCE = 0.8  # of taking a rare event that is in reach; always would never learn what passing it by does
_LIKELY_RARE_FLIP, _LIKELY_FLIP = 0.4, 0.3  # predicted changes of a binary channel; less acts on weaker evidence
_CORRECTION_NOISE = 0.3  # more tries other corrections, but leaves the trajectory more often
_UNUSABLE_PENALTY = 1e3  # taken from the gain of a primitive that is no use for climbing


@dataclass(frozen=True)
class Situation:
    """Where the body is, and all that an option needs in order to choose."""

    setup: LearnerSetup
    model: Model
    state_map: StateMap
    levels: Floats
    prototype: int
    leaves: Indices
    flipped: bool  # a binary channel has just changed

    def expect(self, of_leaves: Floats) -> Floats:
        """For each primitive, the mean over its trees."""
        return of_leaves[self.leaves].mean(axis=1)


@dataclass
class Explorer(Stored):
    """It goes somewhere by one option, and then repeats the primitive least tried there."""

    far: bool = key("far", False)  # its options run for longer, and climb less
    option: Count = key("kind", REPEAT)
    target: Count = key("target", 0)  # a primitive, a channel or a prototype
    sign: int = key("sign", 1)
    steps_left: Count = key("steps_left", 0)
    correction: Action = key("correction", NO_ACTION)  # of a trajectory, while it is blocked

    def check(self, channels: int, primitives: int) -> None:
        targets = {REPEAT: primitives, CLIMB_CHANNEL: channels}.get(self.option, np.inf)
        known = self.option <= TRAJECTORY and self.target < targets and self.correction < primitives
        require(known and abs(self.sign) == 1, "exploring follows an unknown option")

    def babble(self, primitives: int, rng: np.random.Generator) -> int:
        """Random primitives, for use before there is a model."""
        if self.steps_left <= 0 or self.option != REPEAT:
            self.option, self.target = REPEAT, int(rng.integers(primitives))
            self.steps_left = int(rng.integers(*_BABBLE_STEPS))
        self.steps_left -= 1
        return self.target

    def act(self, here: Situation, only_repeat: bool, rng: np.random.Generator) -> int:
        model = here.model
        # Rare-event exploration: flip a lasting binary channel to the side that it is seldom on.
        flips = (here.expect(model.effects) * model.rare_sides).max(axis=1)
        if here.setup.rare_events and flips.max() > _LIKELY_RARE_FLIP and rng.random() < _RARE_EVENT_CHANCE:
            return int(flips.argmax())
        overshot = self.option == CLIMB_PROTOTYPE and here.prototype != self.target
        cut_short = self.target not in model.trajectories if self.option == TRAJECTORY else here.flipped
        if self.steps_left <= 0 or overshot or cut_short:
            self._pick(here, only_repeat or self.option != REPEAT, rng)
        self.steps_left -= 1
        if self.option == REPEAT:
            return self.target
        if self.option == TRAJECTORY:
            return self._keep_going(here.expect(model.trajectories[self.target]), rng)
        return int(here.expect(model.novelty_gains).argmax()) if self.option == PLAN else self._climb(here)

    def _climb(self, here: Situation) -> int:
        model, usable = here.model, here.model.repeatable
        if self.option == CLIMB_CHANNEL:
            gains = self.sign * here.expect(model.effects[:, self.target])
            usable = usable | (model.preprocessor.binary[self.target] & (gains > _LIKELY_FLIP))
        else:
            gap = here.state_map.gas.weights[self.target, : len(here.levels)] - here.levels
            gains = gap @ gap - np.square(gap - here.expect(model.effects)).sum(axis=1)
            self.steps_left *= bool(gains.max() > 0)  # the climb ends where nothing gains
        return int(np.where(usable, gains, gains - _UNUSABLE_PENALTY).argmax())

    def _keep_going(self, worth: Floats, rng: np.random.Generator) -> int:
        """It keeps to one correction until the way is clear, or it would oscillate between two."""
        best = int((worth + _CORRECTION_NOISE * rng.random(len(worth))).argmax())
        if best == self.target or self.correction == NO_ACTION:
            self.correction = NO_ACTION if best == self.target else best
        return self.target if self.correction == NO_ACTION else self.correction

    def _pick(self, here: Situation, repeat: bool, rng: np.random.Generator) -> None:
        setup, trajectories = here.setup, list(here.model.trajectories)
        present = setup.climbing, setup.climbing, setup.planning, bool(trajectories)
        shares = np.cumsum(np.multiply(_CHANCES[self.far], present))
        draw = len(shares) if repeat or not setup.options else int(np.searchsorted(shares, rng.random()))
        self.option = (CLIMB_CHANNEL, CLIMB_PROTOTYPE, PLAN, TRAJECTORY, REPEAT)[draw]
        self.steps_left = int(rng.integers(*_CLIMB_STEPS[self.far]))
        if self.option == CLIMB_CHANNEL:
            self.target, self.sign = int(rng.integers(len(here.levels))), -1 if rng.random() < _DOWNHILL else 1
        elif self.option == CLIMB_PROTOTYPE:
            self.target, self.steps_left = here.prototype, _PROTOTYPE_STEPS
        elif self.option == TRAJECTORY:
            self.target, self.steps_left = int(rng.choice(trajectories)), int(rng.integers(*_TRAJECTORY_STEPS))
            self.correction = NO_ACTION
        elif self.option == REPEAT:
            self.target = int((here.state_map.novelty(here.prototype) * rng.random(setup.primitives)).argmax())
            repeats = setup.options and (here.model.repeatable[self.target] or rng.random() < _USELESS_REPEATS)
            self.steps_left = int(rng.integers(*_REPEAT_STEPS[self.far and not trajectories])) if repeats else 1
