"""What one refit learns from the replay: the task's values, where each motion leads, and where novelty lies."""

from dataclasses import dataclass

import numpy as np

from algorithms.soda.arrays import NO_ACTION, Flags, Floats, Indices, Rows
from algorithms.soda.episode import MULTI_STEP, ONE_STEP
from algorithms.soda.forest import ReplayForest
from algorithms.soda.policy import Policy
from algorithms.soda.preprocessor import Preprocessor

# A higher discount and more sweeps look further ahead, but spread more error and slow each refit.
_DISCOUNT, _SWEEPS = 0.98, (24, 10)  # for the task; the sweeps are by backup
_TRAJECTORY_DISCOUNT, _TRAJECTORY_SWEEPS, _PLANNING_DISCOUNT, _PLANNING_SWEEPS = 0.9, 8, 0.97, 6
_TRACE_DECAY, _TRACE_STEPS = 0.97, 30  # more trusts what really followed, exploring included, over the trees
_FEW_REWARDS = 8  # with fewer, single paths are trusted over averages
_VALUE_WEIGHT = 1.4  # against the channels' changes, when the trees split on both
_SHRINKAGE, _LARGEST_GAIN = 100, 0.3  # in steps, and as a share of the value: both trade detail for less noise
_MOMENTARY = 0.25  # a binary channel that outlasts a smaller share of changes of motion is a bump, not a state
_OFTEN_BLOCKED = 0.02  # a motion that is blocked in a larger share of its steps gets a trajectory option
_FEW_REPEATS, _FURTHER = 20, 1.8  # repeats needed to judge a primitive, and the odds of getting further that pass


@dataclass(frozen=True)
class Model:
    preprocessor: Preprocessor
    policies: tuple[Policy, ...]  # by backup
    rewarded: int  # steps whose reward stood out
    effects: Floats  # for each leaf, how the channels' levels change
    novelty_gains: Floats  # for each leaf, how much nearer its steps came to what is untried
    trajectories: dict[int, Floats]  # for a motion that can be blocked: for each leaf, how far it then gets
    rare_sides: Floats  # for each channel: if it is binary, lasting and seldom on, 1; seldom off, -1
    repeatable: Flags  # the primitives that get further when repeated
    seeks_goal: bool  # only endings are rewarded, so a value that stops rising means that it is stuck


class Transitions:
    """The replay's steps, and what each is worth given the rows' values."""

    def __init__(self, ends: Indices, rewards: Floats, discounts: Floats) -> None:
        self.ends, self.origins, self.rewards, self.discounts = ends, ends - 1, rewards, discounts
        self._traces = discounts * np.append(self.origins[1:] == ends[:-1], False) * np.float32(_TRACE_DECAY)

    def one_step(self, values: Floats) -> Floats:
        return self.rewards + self.discounts * values[self.ends]

    def multi_step(self, values: Floats) -> Floats:
        """Peng's Q(lambda): mostly what really followed. One small step says too little, and stays in its leaf."""
        returns = self.one_step(values)
        own = returns - self._traces * values[self.ends]
        for _ in range(_TRACE_STEPS):
            returns[:-1] = own[:-1] + self._traces[:-1] * returns[1:]
        return returns

    def at_least_what_followed(self, values: Floats) -> Floats:
        traced, columns = values.tolist(), (self.origins, self.rewards, self.discounts)
        for origin, reward, discount in zip(*(column[::-1].tolist() for column in columns), strict=True):
            traced[origin] = max(traced[origin], reward + discount * traced[origin + 1])
        return np.array(traced, np.float32)


def fit(
    rows: Rows, preprocessor: Preprocessor, primitives: int, novelty: Floats, values: Floats, seed: int, has_goal: bool
) -> tuple[Model, Floats]:
    """Fitted value iteration. `values` (by backup) and `novelty` are for each row; it gives new values."""
    memories, ends = preprocessor.memories(rows), np.flatnonzero(rows["action"] != NO_ACTION)
    steps, actions = Transitions(ends, *centred(rows["reward"][ends], rows["terminal"][ends])), rows["action"][ends]
    levels = preprocessor.levels(rows["readings"], memories)
    changes = levels[steps.ends] - levels[steps.origins]
    # Penalties count only where there is nothing to gain: they must not end the search for a goal, or hide its rarity.
    rewarded = int(np.count_nonzero(steps.rewards > 0) or (not has_goal and np.count_nonzero(steps.rewards)))
    rare, by_backup = 0 < rewarded < _FEW_REWARDS, list(values.T.astype(np.float32))
    if rewarded and (rare or not values.any()):
        by_backup = [steps.at_least_what_followed(own) for own in by_backup]
    targets = np.column_stack([steps.one_step(own) for own in by_backup])
    if rare or not rewarded:  # exploring needs trees that tell motions' effects apart
        targets = np.column_stack([_VALUE_WEIGHT * targets, changes])
    features = preprocessor.features(rows["readings"], memories)
    trees, policies = ReplayForest(features, steps.origins, actions, primitives, targets, seed), []

    for backup, returns_of in (ONE_STEP, steps.one_step), (MULTI_STEP, steps.multi_step):
        own = by_backup[backup]
        for _ in range(_SWEEPS[backup] if rewarded else 0):
            own = trees.best(trees.pooled(returns_of(own)))
            if rare:  # averaging would wash out the few paths that worked
                own[steps.origins] = np.maximum(own[steps.origins], steps.one_step(own))
        by_backup[backup], returns, before = own, returns_of(own), own[steps.origins]
        # What a step gained on where it began cancels whatever its neighbours in the leaf do not share with it.
        preferences = trees.pooled(returns - before / 2) if backup == ONE_STEP else _gains(trees, returns, before)
        policies.append(Policy(preprocessor, trees.forest, backup, trees.pooled(returns), preferences))

    momentary = preprocessor.binary & _momentary_channels(levels > 0.5, rows["action"], ends)
    return Model(
        preprocessor,
        tuple(policies),
        rewarded,
        effects=trees.pooled(changes),
        novelty_gains=_novelty_gains(trees, steps, novelty),
        trajectories=_trajectories(trees, steps, actions, levels[ends] @ momentary > 0.5),
        rare_sides=np.sign(0.5 - levels.mean(axis=0)) * (preprocessor.binary & ~momentary),
        repeatable=_repeatable(rows["action"], levels, primitives),
        seeks_goal=bool((steps.rewards > 0).any() and not steps.discounts[steps.rewards > 0].any()),
    ), np.column_stack(by_backup)


def centred(rewards: Floats, terminal: Flags) -> tuple[Floats, Floats]:
    """Rewards and discounts with the usual reward at zero, so that a cost for each step becomes a reward for ending."""
    usual = np.median(rewards)
    moved = rewards - usual - terminal * usual * _DISCOUNT / (1 - _DISCOUNT)
    return (moved / (np.abs(moved).max() or 1)).astype(np.float32), np.float32(_DISCOUNT) * ~terminal


def _gains(trees: ReplayForest, returns: Floats, before: Floats) -> Floats:
    shares = 2 * (returns - before) / (np.abs(returns) + np.abs(before) + 1e-6)
    return trees.shrunk(trees.pooled(shares.clip(-_LARGEST_GAIN, _LARGEST_GAIN)), _SHRINKAGE)


def _novelty_gains(trees: ReplayForest, steps: Transitions, novelty: Floats) -> Floats:
    """Value iteration again, where the reward is for reaching states in which little has been tried."""
    ahead = np.square(novelty, dtype=np.float32)
    seeking = Transitions(steps.ends, ahead[steps.ends], np.float32(_PLANNING_DISCOUNT) * (steps.discounts > 0))
    for _ in range(_PLANNING_SWEEPS):
        ahead = trees.best(trees.pooled(seeking.multi_step(ahead)))
    return _gains(trees, seeking.multi_step(ahead), ahead[steps.origins])


def _momentary_channels(on: Flags, actions: Indices, ends: Indices) -> Flags:
    """The channels that nearly any change of motion switches off. While one is on, the motion counts as blocked."""
    tests = on[ends - 1] & (actions[ends] != actions[ends - 1])[:, None]
    return (on[ends] & tests).sum(axis=0) < _MOMENTARY * tests.sum(axis=0)


def _trajectories(trees: ReplayForest, steps: Transitions, actions: Indices, blocked: Flags) -> dict[int, Floats]:
    """Trajectory-following: keep one motion going for as long as possible, with the others as corrections."""
    worth = {}
    for motion in np.flatnonzero(np.bincount(actions, blocked) > _OFTEN_BLOCKED * np.bincount(actions)).tolist():
        rewards, ahead = np.where((actions == motion) & ~blocked, 1, -1), np.zeros(steps.ends[-1] + 1, np.float32)
        for _ in range(_TRAJECTORY_SWEEPS):
            worth[motion] = trees.pooled(rewards + _TRAJECTORY_DISCOUNT * ahead[steps.ends])
            ahead = trees.best(worth[motion])
    return worth


def _repeatable(actions: Indices, levels: Floats, primitives: int) -> Flags:
    """The primitives whose repeat changes the readings further. With only noise, that happens half of the time."""
    thirds = 3 + np.flatnonzero((actions[3:] == actions[2:-1]) & (actions[3:] == actions[1:-2]) & (actions[3:] >= 0))
    one, two = (np.square(levels[thirds - back] - levels[thirds - 2]).sum(axis=1) for back in (1, 0))
    further, nearer = (np.bincount(actions[thirds], way, primitives) for way in (two > one, two < one))
    return (np.bincount(actions[thirds], minlength=primitives) < _FEW_REPEATS) | (further > _FURTHER * nearer)
