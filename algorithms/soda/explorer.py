"""Training as a chain of options, one of which is the task's own policy."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from algorithms.snapshot import Count, Stored, key, require
from algorithms.soda.arrays import Floats
from algorithms.soda.model import Model
from algorithms.soda.policy import LoopBreaking, by_policy

Option = Literal["none", "policy", "climb", "sweep", "repeat", "trajectory"]

_LEAST_POLICY = 0.3  # the chance of the policy, besides its share of successes; more exploits a first reward sooner
_STEPS_TO_BE_STUCK = 30  # with no rise in value; fewer reacts sooner, but interrupts slow progress
# The chance of a trajectory beside climbs: in the open, where a long motion gets furthest; where it can be blocked;
# and where there are switches, which climbs find.
_TRAJECTORIES = 0.9, 0.35, 0.07
_OPTION_STEPS, _LONGEST_REPEAT, _CORRECTION_STEPS = (8, 45), 15, (1, 5)  # longer gets further, but tries fewer things
_SLIPS_EXPONENT, _LONGEST_SLIP = 2, 6  # of a random action that interrupts the policy
_ARRIVING = 4  # the power of a climb's nearness to its goal that is the chance of its ending; more goes further
_NEAR_A_SWITCH, _SWITCH_CHANCE = 0.5, 0.8  # a climb's value; the chance of following it, so that some are passed by


@dataclass(frozen=True)
class Situation:
    """All that an option needs in order to choose."""

    model: Model
    values: Floats  # by primitive and goal
    readings: Floats
    switched_by: int | None  # the primitive that has just given a switch its rarer value
    success: float | None  # the share of recent episodes; None while the policy is not to be used
    epsilon: float  # the chance of a random action within the policy


@dataclass
class Explorer(Stored):
    """Where a channel is extreme, or a motion has flipped a switch, it sweeps: it tries each still primitive once."""

    option: Option = key("option", "none")
    target: Count = key("target", 0)  # a primitive or a climb
    steps_left: Count = key("steps_left", 0)
    correction: Count = key("correction", 0)  # the primitive that takes a trajectory round what blocks it
    queue: list[Count] = key("queue", factory=list)  # primitives that come before anything else
    loops: LoopBreaking = key("loops", factory=LoopBreaking)

    def check(self, primitives: int, climbs: int) -> None:
        known = self.target < (climbs if self.option == "climb" else primitives)
        require(known and max([self.correction, *self.queue]) < primitives, "exploring follows an unknown option")

    def babble(self, primitives: int, rng: np.random.Generator) -> int:
        if self.steps_left <= 0 or self.option != "repeat":
            self._repeat(int(rng.integers(primitives)), rng)
        self.steps_left -= 1
        return self.target

    def act(self, here: Situation, rng: np.random.Generator) -> int:
        model, primitives = here.model, len(here.values)
        if self.option != "policy":
            arrival = model.climbs.arrival(model.encoder, here.readings)
            if self.option == "climb" and rng.random() < arrival[self.target] ** _ARRIVING:
                self._sweep(model, rng)
            elif here.switched_by in model.sweep:
                self._begin("none", 0, 0)
            elif here.switched_by is not None:
                self._sweep(model, rng)
        if self.loops.stuck_for > _STEPS_TO_BE_STUCK if self.option == "policy" else self.steps_left <= 0:
            self._pick(here, rng)
        if self.option == "policy":
            if not self.queue and rng.random() < here.epsilon:
                self.queue = [int(rng.integers(primitives))] * min(int(rng.zipf(_SLIPS_EXPONENT)), _LONGEST_SLIP)
            chosen = by_policy(model, here.values, self.loops)
            return self.queue.pop() if self.queue else chosen
        self.steps_left -= 1
        chosen, switching = self._follow(here, rng), _to_a_switch(here, rng)
        return chosen if switching is None else switching

    def _follow(self, here: Situation, rng: np.random.Generator) -> int:
        if self.option == "climb":  # by motions only, or it would drop what it holds in order to see it
            motions = here.model.motions
            return int(motions[self.loops.choose(here.values[motions, 1 + self.target])])
        if self.option == "trajectory" and not self.queue and here.model.encoder.blocked(here.readings):
            self.queue = [self.correction] * int(rng.integers(*_CORRECTION_STEPS))
        return self.queue.pop() if self.queue else self.target

    def _pick(self, here: Situation, rng: np.random.Generator) -> None:
        model, draw, steps = here.model, rng.random(), int(rng.integers(*_OPTION_STEPS))
        chances = model.climb_chances * (1 - model.climbs.arrival(model.encoder, here.readings) ** 2)
        stuck, success = self.option == "policy", here.success
        if success is not None and not stuck and (draw < _LEAST_POLICY + success or not model.seeks_goal):
            self._begin("policy", 0, 0)
        elif self.option in ("climb", "trajectory") or (stuck and draw < (success or 0)):
            self._repeat(int(rng.choice(model.motions)), rng)
        elif rng.random() < _trajectory_chance(model) or not chances.any():
            blockable = model.blockable[model.motions]
            onward, corrections = (model.motions[own if own.any() else ~own] for own in (blockable, ~blockable))
            self._begin("trajectory", int(rng.choice(onward)), steps)
            self.correction = int(rng.choice(corrections))
        else:
            self._begin("climb", int(rng.choice(len(chances), p=chances / chances.sum())), steps)

    def _sweep(self, model: Model, rng: np.random.Generator) -> None:
        self._begin("sweep", 0, len(model.sweep))
        self.queue = rng.permutation(model.sweep).tolist()

    def _repeat(self, primitive: int, rng: np.random.Generator) -> None:
        self._begin("repeat", primitive, int(_LONGEST_REPEAT ** rng.random()))

    def _begin(self, option: Option, target: int, steps: int) -> None:
        self.option, self.target, self.steps_left, self.queue, self.loops = option, target, steps, [], LoopBreaking()


def _trajectory_chance(model: Model) -> float:
    return _TRAJECTORIES[2 if model.encoder.switches.any() else int(model.blockable.any())]


def _to_a_switch(here: Situation, rng: np.random.Generator) -> int | None:
    """Rare-event exploration: it takes most chances to give a switch its rarer value."""
    model = here.model
    if not len(climbs := model.switch_climbs):
        return None
    reached = model.encoder.rare(here.readings)[model.climbs.channels[climbs]]
    values = (here.values[:, 1 + climbs] * ~reached).max(axis=1)
    return int(values.argmax()) if values.max() > _NEAR_A_SWITCH and rng.random() < _SWITCH_CHANCE else None
