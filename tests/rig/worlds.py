import gymnasium
import numpy as np
from gymnasium.envs.classic_control import MountainCarEnv


class GoesBlind(MountainCarEnv):
    steps = 0

    def step(self, action):
        seen, *rest = super().step(action)
        self.steps += 1
        return seen * (1, np.nan if self.steps >= 500 else 1), *rest


gymnasium.register("GoesBlind-v0", GoesBlind, max_episode_steps=200)
