"""What one episode is for: measuring the policy, varying it, or exploring."""

from dataclasses import dataclass

import numpy as np

from algorithms.snapshot import Count, Stored, key, require
from algorithms.soda.policy import STEPWISE, Style
from algorithms.soda.replay import NO_ACTION, Action, Number
from algorithms.soda.task import BABBLE, TASK, Phase, Progress

_FOR_EVER = 2**31
_EXAMS, _BRANCHING, _STROLLING, _EXPLORING_WHILE_FAILING = 0.3, 0.15, 0.6, 0.4  # shares of the episodes
_MOST_STRAYING = 0.2  # of an episode's steps
_STEPS_TO_BE_STUCK, _LONGEST_DETOUR, _LONGEST_STROLL = 20, 60, 40


@dataclass
class Episode(Stored):
    phase: Phase = key("phase", BABBLE)
    exam: bool = key("exam", False)  # no exploring, so that it measures the policy
    style: Style = key("style", STEPWISE)
    stray_rate: Number = key("stray_rate", 0.0)
    explore_at: Count = key("explore_at", 0)  # its step
    explore_until: Count = key("explore_until", 0)
    peak: Number = key("peak", -1e9)  # of the value
    peak_at: Count = key("peak_at", 0)
    stroll: Count = key("stroll", 0)  # steps of roaming before it really begins
    steps: Count = key("steps", 0)
    discounted_return: Number = key("discounted_return", 0.0)
    total_reward: Number = key("total_reward", 0.0)
    action: Action = key("action", NO_ACTION)
    stray_steps: Count = key("stray_steps", 0)

    def validate(self) -> None:
        require(self.action != NO_ACTION or not self.stray_steps, "the episode repeats no primitive")

    @classmethod
    def of_exploring(cls, phase: str, style: int = STEPWISE) -> "Episode":
        return cls(phase, style=style, explore_until=_FOR_EVER)

    @classmethod
    def of_task(cls, style: int, progress: Progress, rewarded: bool, rng: np.random.Generator) -> "Episode":
        lately = [success for _, success, _ in progress.curve[-6:]]
        if len(lately) >= 2 and rng.random() < _EXPLORING_WHILE_FAILING * (1 - 2 * np.mean(lately)):
            return cls.of_exploring(TASK, style)  # a policy that keeps failing brings nothing new
        if rewarded and rng.random() < _EXAMS:
            return cls(TASK, exam=True, style=style)
        episode = cls(TASK, style=style, stray_rate=rng.uniform(0, _MOST_STRAYING))
        if rng.random() < _BRANCHING:  # early, in case there is a better way
            episode.explore_at = int(rng.integers(_LONGEST_DETOUR))
            episode.explore_until = episode.explore_at + int(rng.integers(10, 100))
        return episode

    @property
    def exploring(self) -> bool:
        return self.explore_at <= self.steps < self.explore_until

    @property
    def uses_policy(self) -> bool:
        return self.explore_until != _FOR_EVER

    def perhaps_stroll(self, rng: np.random.Generator) -> None:
        """With nobody to vary its starts, it would learn one short shuttle and nothing else."""
        if self.phase == TASK and rng.random() < _STROLLING:
            self.stroll = int(rng.integers(5, _LONGEST_STROLL))

    def explore_if_stuck(self, value: float, rng: np.random.Generator) -> bool:
        """The policy leads to the edge of what it knows, and exploring takes over from there."""
        if value > self.peak or self.exploring:
            self.peak, self.peak_at = value, self.steps
        elif self.steps - self.peak_at >= _STEPS_TO_BE_STUCK and not self.exam:
            self.explore_at, self.explore_until = self.steps, self.steps + int(rng.integers(5, _LONGEST_DETOUR))
            return True
        return False
