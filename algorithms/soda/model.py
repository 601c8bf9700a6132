"""What one refit learns from the replay: the task's values, where each motion leads, and where novelty lies."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from algorithms.soda.forest import Grove
from algorithms.soda.policy import Policy
from algorithms.soda.replay import NO_ACTION, Floats, Indices, Rows
from algorithms.soda.senses import Senses

K = dict(g=0.98, it=30, lb=1, few=8, dyn=0.0, n=0, lam=0.8)
_PLANNING_DISCOUNT, _PLANNING_SWEEPS = 0.95, 20


@dataclass(frozen=True)
class Model:
    policy: Policy
    rewarded: int  # steps whose reward stood out
    moves: Floats  # for each leaf, how the channels' levels change
    promise: Floats  # for each leaf, the novelty that lies beyond
    sustained: NDArray[np.bool_]  # the primitives that get further when repeated


def fit(
    rows: Rows, senses: Senses, primitives: int, novelty: Floats, values: Floats, seed: int
) -> tuple[Model, Floats]:
    """Fitted value iteration. `values` and `novelty` (by action) are for each row; it gives the new values."""
    memories = senses.memories(rows)
    ends = np.flatnonzero(rows["action"] != NO_ACTION)
    origins, actions = ends - 1, rows["action"][ends]
    levels = senses.levels(rows["readings"], memories)
    moves = levels[ends] - levels[origins]
    rewards, carry = _shifted(rows["reward"][ends], rows["terminal"][ends])
    rewarded = int(np.count_nonzero(rewards))

    rare = 0 < rewarded < K["few"]
    values = values.astype(np.float32)
    if rewarded and (rare or not values.any()):
        values = _retraced(values, origins, rewards, carry)
    targets = rewards + carry * values[ends]
    if rare or not rewarded:  # exploring needs trees that tell motions' effects apart
        targets = np.column_stack([2 * targets, moves])
    grove = Grove(senses.features(rows["readings"], memories), origins, actions, primitives, targets, seed)

    for _ in range(K["it"] if rewarded else 0):
        values = grove.read(grove.pooled(rewards + carry * values[ends])).max(axis=0)
        if rare and K["lb"]:  # averaging would wash out the few paths that worked
            values[origins] = np.maximum(values[origins], (rewards + carry * values[ends]))
    returns = rewards + carry * values[ends]
    if K["n"]:
        goes_on = np.append((actions[1:] == actions[:-1]) & (origins[1:] == ends[:-1]), False) * np.float32(K["lam"])
        for _ in range(K["n"]):
            returns = rewards + carry * (values[ends] + goes_on * (np.roll(returns, -1) - values[ends]))
    policy = Policy(senses, grove.forest, grove.pooled(returns), grove.pooled(returns - values[origins]))

    ahead = novelty.max(axis=1)
    for _ in range(_PLANNING_SWEEPS):
        promise = grove.pooled(_PLANNING_DISCOUNT * (carry > 0) * ahead[ends])
        ahead = (grove.read(promise) + novelty.T).max(axis=0)
    sustained = _sustained(rows["action"], levels, primitives)
    return Model(policy, rewarded, grove.pooled(moves), promise, sustained), values


def _shifted(rewards: Floats, terminal: NDArray[np.bool_]) -> tuple[Floats, Floats]:
    """The same task with the usual reward at zero, so that a cost for each step becomes a prize for ending."""
    usual, discount = np.median(rewards), K["g"]
    shifted = rewards - usual - terminal * usual * discount / (1 - discount)
    return (shifted / (np.abs(shifted).max() or 1)).astype(np.float32), np.float32(discount) * ~terminal


def _retraced(values: Floats, origins: Indices, rewards: Floats, carry: Floats) -> Floats:
    """No row is worth less than what actually followed it."""
    traced = values.tolist()
    for origin, reward, discount in zip(*(column[::-1].tolist() for column in (origins, rewards, carry)), strict=True):
        traced[origin] = max(traced[origin], reward + discount * traced[origin + 1])
    return np.array(traced, np.float32)


def _sustained(actions: Indices, levels: Floats, primitives: int) -> NDArray[np.bool_]:
    """Where a repeat only stirs noise, two steps lead no further than one half of the time."""
    thirds = 3 + np.flatnonzero((actions[3:] == actions[2:-1]) & (actions[3:] == actions[1:-2]) & (actions[3:] >= 0))
    one, two = (np.square(levels[thirds - back] - levels[thirds - 2]).sum(axis=1) for back in (1, 0))
    further, nearer = (np.bincount(actions[thirds], way, primitives) for way in (two > one, two < one))
    untested = np.bincount(actions[thirds], minlength=primitives) < 20
    return untested | (further > 1.8 * nearer)
