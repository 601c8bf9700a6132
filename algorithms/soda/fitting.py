"""One refit: Q-learning on the replay, for the task and for every climb at once.

The returns are Peng's Q(lambda). Three things make up for a small step saying little in noisy readings: a discount on
wasted steps, advantage learning (Bellemare and others, 2016) and self-imitation (Oh and others, 2018).
"""

import numpy as np

from algorithms.soda.arrays import NO_ACTION, UNMEASURED, Flags, Floats, Indices, Rows
from algorithms.soda.encoder import Encoder
from algorithms.soda.model import TASK_GOAL, Climbs, Model
from algorithms.soda.network import Network, Trainer, sigmoid
from algorithms.soda.primitives import kinds_of, wasted

_DISCOUNTS, _WEIGHTS = (0.985, 0.93), (1.5, 0.5)  # of the task, and of a climb; a higher discount looks further, dimly
_TRACE_DECAY = 0.92  # more trusts what really followed, exploring included, over the network
_WASTED = 0.85  # a further discount, after a wasted step; less is more decisive, but shy of a grip that may miss
_GAP = 0.7  # how far a primitive's shortfall from the best is widened; nearer 1 is more decisive, and slower to change
_IMITATION, _IMITATION_DISCOUNT = 4.0, 0.96  # more copies lucky episodes sooner, bad habits and all
_FEW_SUCCESSES = 40  # by which imitation is halved: with many, the values are the better guide
_WEIGHT_DECAY, _FEW_ROWS = 0.2, 10_000  # it falls with more rows than that, which need less curbing
_SMALL_VALUE, _RELATIVE = 0.02, 0.7  # errors are divided by this power of the value, so steps far from the goal count
_JITTER, _MOST_JITTER = 0.2, 0.2  # noise added to the inputs, by how ragged the readings are; it curbs overfitting
_BATCH, _STRETCHES, _STRETCH = 128, 64, 24  # each round draws that many stretches of steps, and works out their returns
_REWARDED_SHARE, _LEAD_UP = 0.25, 70  # of the stretches, which begin within that many steps of a reward
_AVERAGED_ROUNDS = 30  # more gives a steadier network, that lags further
_MOST_CLIMBS = 32  # more slows each refit
_HORIZON_DOUBLINGS = 8


def fit(
    rows: Rows, old: Model | None, primitives: int, updates: int, has_goal: bool, rng: np.random.Generator
) -> Model:
    """Goes on from the old model. A sensor that is new is used once half of the rows have it."""
    used = (rows["readings"] != UNMEASURED).mean(axis=0) >= 0.5
    encoder = Encoder.fitted(rows, primitives, used | old.encoder.used if old else used)
    climbs = old.climbs if old else Climbs.likeliest(encoder, _MOST_CLIMBS)
    steps = _Steps(rows, encoder, climbs)
    network = old.network if old else Network.new(steps.features.shape[1], primitives, 1 + len(climbs.upward), rng)
    trainer, rounds = Trainer(network), max(updates * _BATCH // (_STRETCHES * _STRETCH), 1)
    noise = steps.jitter * rng.standard_normal((8 * _BATCH, steps.features.shape[1]), np.float32)
    decay = _WEIGHT_DECAY * min(_FEW_ROWS / len(rows), 1)
    for done in range(rounds):
        origins, targets = steps.targets(trainer, rng)
        order = rng.permutation(len(origins))
        batches = np.array_split(order, -(-len(order) // _BATCH)) if len(order) else []
        for batch in batches:
            logits = trainer.logits(steps.features[origins[batch]] + noise[rng.integers(7 * _BATCH) :][: len(batch)])
            trainer.update(steps.errors(logits, origins[batch] + 1, targets[batch]))
        trainer.settle(len(batches) * decay, max(1 / _AVERAGED_ROUNDS, min(3 / (done + 1), 1)))

    # Penalties count only where there is nothing to gain: they must not end the search for a goal.
    rewarded = np.count_nonzero(steps.centred > 0) or (not has_goal and np.count_nonzero(steps.centred))
    blockable, switching, still = steps.kinds
    return Model(encoder, climbs, trainer.averaged(), blockable, switching, int(rewarded), steps.seeks_goal, still)


def centred(rows: Rows) -> Floats:
    """Rewards with the usual one at zero, so that a cost for each step becomes a reward for ending."""
    usual, discount = np.median(rows["reward"]), _DISCOUNTS[0]
    moved = (rows["reward"] - usual - rows["terminal"] * usual * discount / (1 - discount)) * (rows["action"] >= 0)
    return np.asarray(moved / (np.abs(moved).max() or 1), np.float32)


class _Steps:
    """For each row and goal: the reward and discount of the step that led there."""

    def __init__(self, rows: Rows, encoder: Encoder, climbs: Climbs) -> None:
        self.features, self.centred, self._actions = encoder.features(rows), centred(rows), rows["action"].copy()
        bends = np.diff(self.features[:, : len(encoder.used)][:, encoder.used], 2, axis=0)
        self.jitter = np.float32(min(_JITTER * float(np.square(bends).mean()) ** 0.5, _MOST_JITTER))
        goes_on, gains = ~rows["terminal"], self.centred > 0
        self.seeks_goal = bool(gains.any() and not goes_on[gains].any())
        self._notable = np.flatnonzero(gains if gains.any() else self.centred)

        returns, discounts = self._returns(goes_on, _DISCOUNTS[0]), _DISCOUNTS[0] * goes_on
        low = float(returns.min(initial=0))
        span = float(returns.max(initial=0)) - low or 1
        rewards = (self.centred - low * (1 - discounts)) / span  # so that every return lies between 0 and 1
        followed = self._returns(goes_on, _IMITATION_DISCOUNT)
        self._imitated = (followed - low) / span * (followed > 0) * self.seeks_goal
        self._imitation = np.float32(_IMITATION / (1 + (np.count_nonzero(gains) / _FEW_SUCCESSES) ** 2))

        arrival = climbs.arrival(encoder, rows["readings"])
        climbing = (_DISCOUNTS[1] * goes_on).astype(np.float32)
        self._rewards = np.concatenate([rewards[:, None], arrival], axis=1, dtype=np.float32)
        self._discounts = np.concatenate([discounts[:, None], climbing[:, None] * (1 - arrival)], 1, dtype=np.float32)
        self.kinds = kinds_of(rows, encoder, self.features[:, : len(encoder.used)])
        in_vain = wasted(rows, encoder, self.kinds.switching)  # a task may need to wait, but a climb does not
        self._discounts[in_vain, TASK_GOAL] *= _WASTED
        self._discounts[wasted(rows, encoder, self.kinds.still), TASK_GOAL + 1 :] *= _WASTED
        self._imitated[in_vain] = 0
        self._weights = np.repeat(np.array(_WEIGHTS, np.float32), [1, len(climbs.upward)])

    def targets(self, trainer: Trainer, rng: np.random.Generator) -> tuple[Indices, Floats]:
        """Some steps, by the rows that they began in, and what each should be worth for each goal."""
        count, notable = len(self._actions), self._notable
        starts = rng.integers(1 - _STRETCH, count - 1, _STRETCHES)
        if near := min(int(_REWARDED_SHARE * _STRETCHES), 2 * len(notable)):
            starts[:near] = rng.choice(notable, near) - rng.integers(1, _LEAD_UP, near)
        wanted = starts + np.arange(_STRETCH + 1)[:, None]
        rows = wanted.clip(0, count - 1)
        ends, actions = rows[1:], self._actions[rows[1:]]
        real = (actions != NO_ACTION) & (wanted[1:] == ends)

        logits = trainer.logits(self.features[rows.ravel()])
        best = sigmoid(logits.max(axis=1)).reshape(*rows.shape, -1)
        taken = sigmoid(logits[np.arange(ends.size), actions.ravel()]).reshape(*ends.shape, -1)
        discounts = self._discounts[ends]
        returns = self._rewards[ends] + discounts * best[1:]
        traces = discounts[:-1] * np.float32(_TRACE_DECAY) * real[1:, :, None]
        for step in reversed(range(_STRETCH - 1)):
            returns[step] += traces[step] * (returns[step + 1] - best[step + 1])
        returns *= (taken / best[:-1]) ** np.float32(_GAP)
        return rows[:-1][real], returns[real].clip(0, 1)

    def errors(self, logits: Floats, ends: Indices, targets: Floats) -> Floats:
        """The gradient of the cross-entropy; and a push towards moves after which it did better than it expects to."""
        errors, taken = np.zeros_like(logits), (np.arange(len(ends)), self._actions[ends])
        errors[taken] = (sigmoid(logits[taken]) - targets) * self._weights
        values, followed = sigmoid(logits[:, :, TASK_GOAL]), self._imitated[ends, None]
        best, choices = values.max(axis=1, keepdims=True), np.square(values + 1e-6)
        choices /= choices.sum(axis=1, keepdims=True)
        choices[taken] -= 1
        surprise = np.maximum(followed - best, 0) / (followed + _SMALL_VALUE) ** _RELATIVE
        errors[:, :, TASK_GOAL] /= (best + _SMALL_VALUE) ** _RELATIVE
        errors[:, :, TASK_GOAL] += self._imitation * surprise * choices
        return errors

    def _returns(self, goes_on: Flags, discount: float) -> Floats:
        """What really followed each step, itself included."""
        returns, carried = self.centred.copy(), np.append(goes_on[:-1] & (self._actions[1:] != NO_ACTION), 0) * discount
        for reach in 2 ** np.arange(_HORIZON_DOUBLINGS):
            returns[:-reach] += carried[:-reach] * returns[reach:]
            carried[:-reach] *= carried[reach:]
        return returns
