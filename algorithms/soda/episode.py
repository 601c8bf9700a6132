"""What one episode is for: testing the policy, varying it, or exploring."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from pydantic import Field

from algorithms.snapshot import Count, Stored, key, require
from algorithms.soda.arrays import NO_ACTION, Action, Number
from algorithms.soda.progress import Progress
from algorithms.soda.task import BABBLE, TASK, Phase

ONE_STEP, MULTI_STEP = BACKUPS = 0, 1  # the two kinds of value iteration, which each give a policy
Backup = Annotated[int, Field(ge=0, lt=len(BACKUPS))]

FOR_EVER = 2**31
# Shares of the episodes. Tests measure the policy but find nothing new; the others find more but measure less.
_TESTS, _DETOURS, _WARM_UPS, _EXPLORING_WHILE_FAILING = 0.3, 0.15, 0.6, 0.4
_RECENT_TESTS = 6  # that say whether the policy is failing; more reacts later
_MOST_EPSILON = 0.2  # the chance of a random action; more tries more alternatives, but reaches the goal less often
_LATEST_DETOUR, _DETOUR_STEPS, _WARM_UP_STEPS = 60, (10, 100), (5, 40)  # longer ones vary more, and cost steps


@dataclass
class Episode(Stored):
    phase: Phase = key("phase", BABBLE)
    is_test: bool = key("exam", False)  # no exploring, so that it measures the policy
    backup: Backup = key("style", ONE_STEP)
    epsilon: Number = key("stray_rate", 0.0)
    explore_at: Count = key("explore_at", 0)  # the step at which exploring starts
    explore_until: Count = key("explore_until", 0)
    best_value: Number = key("peak", -1e9)
    best_value_at: Count = key("peak_at", 0)
    warm_up: Count = key("stroll", 0)  # steps of random motion before the episode begins
    steps: Count = key("steps", 0)
    discounted_return: Number = key("discounted_return", 0.0)
    total_reward: Number = key("total_reward", 0.0)
    action: Action = key("action", NO_ACTION)
    repeats_left: Count = key("stray_steps", 0)  # of a random action

    def validate(self) -> None:
        require(self.action != NO_ACTION or not self.repeats_left, "the episode repeats no primitive")

    @classmethod
    def of_task(cls, backup: int, progress: Progress, rewarded: bool, rng: np.random.Generator) -> "Episode":
        lately = [found for _, found, _ in progress.curve[-_RECENT_TESTS:]]
        if len(lately) >= 2 and rng.random() < _EXPLORING_WHILE_FAILING * (1 - 2 * np.mean(lately)):
            return cls(TASK, backup=backup, explore_until=FOR_EVER)  # a policy that keeps failing brings nothing new
        if rewarded and rng.random() < _TESTS:
            return cls(TASK, is_test=True, backup=backup)
        episode = cls(TASK, backup=backup, epsilon=rng.uniform(0, _MOST_EPSILON))
        if rng.random() < _DETOURS:  # early, in case there is a better way
            episode.explore_at = int(rng.integers(_LATEST_DETOUR))
            episode.explore_until = episode.explore_at + int(rng.integers(*_DETOUR_STEPS))
        return episode

    @property
    def exploring(self) -> bool:
        return self.explore_at <= self.steps < self.explore_until

    def perhaps_warm_up(self, rng: np.random.Generator) -> None:
        """Varies the start where nobody resets the robot, or it would learn only one short path."""
        if self.phase == TASK and rng.random() < _WARM_UPS:
            self.warm_up = int(rng.integers(*_WARM_UP_STEPS))
