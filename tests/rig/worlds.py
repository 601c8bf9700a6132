import gymnasium
import numpy as np
from gymnasium.envs.classic_control import MountainCarEnv


class GoesBlind(MountainCarEnv):
    steps = 0

    def step(self, action):
        seen, *rest = super().step(action)
        self.steps += 1
        return seen * (1, np.nan if self.steps >= 500 else 1), *rest


class Ledge(gymnasium.Env):
    """Three steps to the right win. A step to the left falls off, and the wind causes that share of falls anyway."""

    observation_space, action_space = gymnasium.spaces.Box(0, 3, (1,), np.float64), gymnasium.spaces.Discrete(2)

    def __init__(self, wind=0.0, says=None):
        self.wind, self.says = wind, says

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.place = 0
        return [0], {}

    def step(self, action):
        fell = action == 0 or (self.place == 2 and self.np_random.random() < self.wind)
        self.place += not fell
        won = self.place == 3
        info = {"is_success": won} if self.says == "always" or (self.says == "success" and won) else {}
        return [self.place], float(won), fell or won, False, info


gymnasium.register("Ledge-v0", Ledge)
gymnasium.register("WindyLedge-v0", Ledge, kwargs={"wind": 0.5})
gymnasium.register("ScoredLedge-v0", Ledge, kwargs={"wind": 0.5, "says": "always"})
gymnasium.register("BoastfulLedge-v0", Ledge, kwargs={"wind": 0.5, "says": "success"})
gymnasium.register("GoesBlind-v0", GoesBlind, max_episode_steps=200)
