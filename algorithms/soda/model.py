"""What one refit learns from the replay: the task's values, where each motion leads, and where novelty lies."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from algorithms.soda.forest import Grove
from algorithms.soda.policy import RETRACED, STEPWISE, Policy
from algorithms.soda.replay import NO_ACTION, Floats, Indices, Rows
from algorithms.soda.senses import Senses
from algorithms.soda.task import Design

_DISCOUNT, _STEPWISE_SWEEPS, _RETRACED_SWEEPS = 0.98, 24, 10
_TRACE_DECAY, _TRACE_STEPS = 0.97, 30
_DOUBT = 100  # steps
_FEW_REWARDS = 8
_CRUISING_DISCOUNT, _CRUISING_SWEEPS = 0.9, 8
_PLANNING_DISCOUNT, _PLANNING_SWEEPS = 0.97, 6
_LARGEST_GAIN = 0.3  # as a share of the value


@dataclass(frozen=True)
class Model:
    policies: tuple[Policy, ...]  # by style
    rewarded: int  # steps whose reward stood out
    moves: Floats  # for each leaf, how the channels' levels change
    promise: Floats  # for each leaf, how much nearer its steps came to what is untried
    cruises: dict[int, Floats]  # for a motion that can be blocked: for each leaf, how far it then gets
    rarities: Floats  # for each channel: if it is a lasting switch that is seldom on, 1; seldom off, -1
    sustained: NDArray[np.bool_]  # the primitives that get further when repeated
    seeks_goal: bool  # only endings are rewarded, so a value that stops rising means that it is lost

    @property
    def senses(self) -> Senses:
        return self.policies[0].senses


class Backup:
    """The replay's steps, and what each is worth given the rows' values."""

    def __init__(self, ends: Indices, rewards: Floats, carry: Floats) -> None:
        self.ends, self.origins, self.rewards, self.carry = ends, ends - 1, rewards, carry
        self._onward = carry * np.append(self.origins[1:] == ends[:-1], False) * np.float32(_TRACE_DECAY)

    def stepwise(self, values: Floats) -> Floats:
        return self.rewards + self.carry * values[self.ends]

    def retraced(self, values: Floats) -> Floats:
        """Peng's Q(lambda): mostly what really followed. One small step says too little, and stays in its leaf."""
        returns = self.stepwise(values)
        own = returns - self._onward * values[self.ends]
        for _ in range(_TRACE_STEPS):
            returns[:-1] = own[:-1] + self._onward[:-1] * returns[1:]
        return returns

    def at_least_what_followed(self, values: Floats) -> Floats:
        traced, columns = (
            values.tolist(),
            (column[::-1].tolist() for column in (self.origins, self.rewards, self.carry)),
        )
        for origin, reward, discount in zip(*columns, strict=True):
            traced[origin] = max(traced[origin], reward + discount * traced[origin + 1])
        return np.array(traced, np.float32)


def fit(
    rows: Rows, senses: Senses, design: Design, novelty: Floats, values: Floats, seed: int, has_goal: bool
) -> tuple[Model, Floats]:
    """Fitted value iteration. `values` (by style) and `novelty` are for each row; it gives new values."""
    memories, ends = senses.memories(rows), np.flatnonzero(rows["action"] != NO_ACTION)
    steps = Backup(ends, *shifted(rows["reward"][ends], rows["terminal"][ends]))
    levels = senses.levels(rows["readings"], memories)
    moves = levels[steps.ends] - levels[steps.origins]
    # Penalties count only where there is nothing to gain: they must not end the search for a goal, or hide its rarity.
    rewarded = int(np.count_nonzero(steps.rewards > 0) or (not has_goal and np.count_nonzero(steps.rewards)))
    rare, by_style = 0 < rewarded < _FEW_REWARDS, list(values.T.astype(np.float32))
    if rewarded and (rare or not values.any()):
        by_style = [steps.at_least_what_followed(own) for own in by_style]
    targets = np.column_stack([steps.stepwise(own) for own in by_style])
    if rare or not rewarded:  # exploring needs trees that tell motions' effects apart
        targets = np.column_stack([1.4 * targets, moves])
    features = senses.features(rows["readings"], memories)
    grove = Grove(features, steps.origins, rows["action"][ends], design.primitives, targets, seed)

    policies = []
    for style, backup, sweeps in (
        (STEPWISE, steps.stepwise, _STEPWISE_SWEEPS),
        (RETRACED, steps.retraced, _RETRACED_SWEEPS),
    ):
        own = by_style[style]
        for _ in range(sweeps if rewarded else 0):
            own = grove.read(grove.pooled(backup(own))).max(axis=0)
            if rare:  # averaging would wash out the few paths that worked
                own[steps.origins] = np.maximum(own[steps.origins], steps.stepwise(own))
        by_style[style], returns, before = own, backup(own), own[steps.origins]
        # What a step gained on where it began cancels whatever its neighbours in the leaf do not share with it.
        preferences = grove.pooled(returns - before / 2) if style == STEPWISE else _gains(grove, returns, before)
        policies.append(Policy(senses, grove.forest, style, grove.pooled(returns), preferences))

    promise = _promise(grove, steps, novelty)
    sustained = _sustained(rows["action"], levels, design.primitives)
    fleeting = senses.switches & _soon_off(levels > 0.5, rows["action"], ends)
    cruises = _cruises(grove, steps, rows["action"][ends], (levels[ends] @ fleeting > 0.5), len(rows))
    rarities = np.sign(0.5 - levels.mean(axis=0)) * (senses.switches & ~fleeting)
    seeks_goal = bool((steps.rewards > 0).any() and not steps.carry[steps.rewards > 0].any())
    model = Model(tuple(policies), rewarded, grove.pooled(moves), promise, cruises, rarities, sustained, seeks_goal)
    return model, np.column_stack(by_style)


def _gains(grove: Grove, returns: Floats, before: Floats) -> Floats:
    shares = 2 * (returns - before) / (np.abs(returns) + np.abs(before) + 1e-6)
    return grove.steadied(grove.pooled(shares.clip(-_LARGEST_GAIN, _LARGEST_GAIN)), _DOUBT)


def _promise(grove: Grove, steps: Backup, novelty: Floats) -> Floats:
    """The same iteration, with arriving where little has been tried as the reward."""
    ahead = np.square(novelty, dtype=np.float32)
    seeking = Backup(steps.ends, ahead[steps.ends], np.float32(_PLANNING_DISCOUNT) * (steps.carry > 0))
    for _ in range(_PLANNING_SWEEPS):
        ahead = grove.read(grove.pooled(seeking.retraced(ahead))).max(axis=0)
    return _gains(grove, seeking.retraced(ahead), ahead[steps.origins])


def _soon_off(on: NDArray[np.bool_], actions: Indices, ends: Indices) -> NDArray[np.bool_]:
    """The channels that nearly any change of motion switches off. While one is on, the motion counts as blocked."""
    tests = on[ends - 1] & (actions[ends] != actions[ends - 1])[:, None]
    return (on[ends] & tests).sum(axis=0) < 0.25 * tests.sum(axis=0)


def _cruises(grove: Grove, steps: Backup, actions: Indices, blocked: NDArray[np.bool_], rows: int) -> dict[int, Floats]:
    """Trajectory-following: keep one motion going for as long as possible, with the others as corrections."""
    cruises = {}
    for motion in np.flatnonzero(np.bincount(actions, blocked) > 0.02 * np.bincount(actions)).tolist():
        rewards, ahead = np.where((actions == motion) & ~blocked, 1, -1), np.zeros(rows, np.float32)
        for _ in range(_CRUISING_SWEEPS):
            cruises[motion] = grove.pooled(rewards + _CRUISING_DISCOUNT * ahead[steps.ends])
            ahead = grove.read(cruises[motion]).max(axis=0)
    return cruises


def shifted(rewards: Floats, terminal: NDArray[np.bool_]) -> tuple[Floats, Floats]:
    """The same task with the usual reward at zero, so that a cost for each step becomes a prize for ending."""
    usual, discount = np.median(rewards), _DISCOUNT
    moved = rewards - usual - terminal * usual * discount / (1 - discount)
    return (moved / (np.abs(moved).max() or 1)).astype(np.float32), np.float32(discount) * ~terminal


def _sustained(actions: Indices, levels: Floats, primitives: int) -> NDArray[np.bool_]:
    """Where a repeat only stirs noise, two steps lead no further than one half of the time."""
    thirds = 3 + np.flatnonzero((actions[3:] == actions[2:-1]) & (actions[3:] == actions[1:-2]) & (actions[3:] >= 0))
    one, two = (np.square(levels[thirds - back] - levels[thirds - 2]).sum(axis=1) for back in (1, 0))
    further, nearer = (np.bincount(actions[thirds], way, primitives) for way in (two > one, two < one))
    untested = np.bincount(actions[thirds], minlength=primitives) < 20
    return untested | (further > 1.8 * nearer)
