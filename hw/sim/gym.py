"""Any Gymnasium world with Box observations and Discrete actions."""

import math
from typing import Any

import numpy as np

from hw.rover import Outcome, Readings, RoverError

MOST_CHANNELS, MOST_PRIMITIVES = 256, 32
_LONGEST_EPISODE = 2000  # for a world that sets no limit


class GymWorld:
    """A `hw.rover.World`."""

    def __init__(self, name: str) -> None:
        try:
            import gymnasium

            self._env: Any = gymnasium.make(name, disable_env_checker=True)
        except Exception as error:  # the world is somebody else's code
            raise RoverError(f"body.env {name!r} cannot be made: {type(error).__name__}: {error}") from error
        seen, moves = self._env.observation_space, self._env.action_space
        if not isinstance(seen, gymnasium.spaces.Box) or math.prod(seen.shape) > MOST_CHANNELS:
            raise RoverError(f"{name} needs a Box observation space of at most {MOST_CHANNELS} numbers, not {seen}")
        if not isinstance(moves, gymnasium.spaces.Discrete) or moves.n > MOST_PRIMITIVES:
            raise RoverError(f"{name} needs a Discrete action space of at most {MOST_PRIMITIVES} actions, not {moves}")
        self.channels: tuple[str, ...] = tuple(f"x{index}" for index in range(math.prod(seen.shape)))
        self.primitives: tuple[str, ...] = tuple(str(moves.start + index) for index in range(moves.n))
        self._name, self._steps = name, 0
        self._limit = math.inf if self._env.spec and self._env.spec.max_episode_steps else _LONGEST_EPISODE
        self._outcome = Outcome(np.zeros(len(self.channels)))

    def reset(self, seed: int) -> None:
        self._steps = 0
        try:
            self._outcome = Outcome(self._flat(self._env.reset(seed=seed)[0]))
        except Exception as error:
            raise RoverError(f"{self._name} failed to reset: {type(error).__name__}: {error}") from error

    def sense(self) -> Readings:
        return self._outcome.readings

    def start(self, primitive: int) -> None:
        self._steps += 1
        try:
            seen, reward, ended, cut, info = self._env.step(int(self.primitives[primitive]))
            cut, said = cut or self._steps >= self._limit, info.get("is_success")
            success = None if said is None else bool((ended or cut) and said)
            self._outcome = Outcome(self._flat(seen), None, float(reward), bool(ended), bool(cut), success)
        except Exception as error:
            raise RoverError(f"{self._name} failed to step: {type(error).__name__}: {error}") from error

    def poll(self) -> Outcome:
        return self._outcome

    def halt(self) -> None:
        """A primitive here takes no time, so none is ever under way."""

    def snapshot(self) -> None:
        """Gymnasium has no way to save a world."""

    def restore(self, snapshot: dict[str, Any]) -> None:
        raise RoverError(f"{self._name} cannot be restored")

    def scene(self) -> None:
        """Nor one to draw it that every world has."""

    def _flat(self, observation: Any) -> Readings:
        return np.array(observation, np.float64).reshape(len(self.channels))
