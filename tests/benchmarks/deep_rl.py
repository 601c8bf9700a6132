"""Stable-Baselines3 on the gripper world, with the features that SODA makes for itself, beside SODA with no reflex."""

import os
import time
from multiprocessing import get_context

import gymnasium
import numpy as np
import torch
from stable_baselines3 import DQN, PPO

from algorithms.soda.senses import Senses
from tests.benchmarks.gripper_gym import Gripper
from tests.benchmarks.soda import FIRST_SEED, ROWS
from tests.rig.soda import practice_of, score, train

_, _, OUR_STEPS, BODY, _ = ROWS["through gym, no reflex"]
CHECKS = 5
EAGER = {
    "gamma": 0.98,
    "learning_rate": 1e-3,
    "learning_starts": 2000,
    "target_update_interval": 1000,
    "batch_size": 64,
}
TUNINGS = [
    (DQN, {**EAGER, "exploration_fraction": 0.2, "exploration_final_eps": 0.1}),
    (DQN, {**EAGER, "exploration_fraction": 0.6, "n_steps": 5, "policy_kwargs": {"net_arch": [128, 128]}}),
    (PPO, {"gamma": 0.98, "ent_coef": 0.02, "learning_rate": 1e-3, "n_steps": 1024, "batch_size": 128}),
    (PPO, {"gamma": 0.995, "ent_coef": 0.003, "gae_lambda": 0.98, "n_steps": 4096, "batch_size": 256}),
]


class Featured(gymnasium.ObservationWrapper):
    """Scaled and logged channels, whether each is live, and its last live value."""

    def __init__(self):
        super().__init__(Gripper())
        babbled = train(practice_of({"body": {"kind": "sim"}}), 2500).learner._replay.rows["readings"]
        self._senses, self._remembered = Senses.fitted(babbled), None
        self.observation_space = gymnasium.spaces.Box(0, 2, (20,))

    def reset(self, **options):
        self._remembered = None
        return super().reset(**options)

    def observation(self, readings):
        self._remembered = readings if self._remembered is None else self._senses.remember(readings, self._remembered)
        return self._senses.position(readings, self._remembered).astype(np.float32)


def success(model, world, episodes=30):
    successes = 0
    for episode in range(episodes):
        seen, ended, cut = world.reset(seed=10**6 + episode)[0], False, False
        while not (ended or cut):
            seen, _, ended, cut, _ = world.step(model.predict(seen)[0])  # sampling, which gets it out of loops
        successes += ended
    return successes / episodes


def steps_needed(seed):
    practice, seconds = practice_of({"body": BODY, "soda": {"seed": seed}}), 0.0
    for steps in range(5000, OUR_STEPS + 1, 5000):
        start = time.process_time()
        train(practice, steps)
        seconds += time.process_time() - start
        if (success := score(practice, episodes=30)[0]) >= 0.9:
            break
    return f"| SODA | seed {seed} | {steps:,} | {seconds:.0f} | {success:.0%} |"


def run(index):
    torch.set_num_threads(1)
    if index >= len(TUNINGS):
        return steps_needed(FIRST_SEED + index)
    (kind, tuning), exam, scores, examining = TUNINGS[index], Featured(), [], [0.0]
    model = kind("MlpPolicy", Featured(), seed=FIRST_SEED + index, device="cpu", **tuning)

    def check(*_):
        if model.num_timesteps % OUR_STEPS == 0:
            began = time.process_time()
            scores.append(success(model, exam))
            examining[0] += time.process_time() - began
        return True

    start = time.process_time()
    model.learn(CHECKS * OUR_STEPS, check)
    seconds = time.process_time() - start - examining[0]
    curve = ", ".join(f"{share:.0%}" for share in scores)
    return f"| {kind.__name__} | {tuning} | {CHECKS * OUR_STEPS:,} | {seconds:.0f} | {curve} |"


if __name__ == "__main__":
    print("| learner | tuning | steps | CPU s | success after each 40,000 |")
    with get_context("spawn").Pool(int(os.environ.get("JOBS", os.cpu_count()))) as pool:
        for line in pool.imap(run, range(len(TUNINGS) + 4)):
            print(line, flush=True)
