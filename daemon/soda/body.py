"""What SODA needs to know of a body, and the check on its readings."""

from collections.abc import Sequence

import numpy as np

from algorithms.soda.arrays import LARGEST
from algorithms.soda.task import LearnerSetup, Task
from hw.bodies.body import Body, BodyError, Readings, World


def setup_of(body: Body) -> LearnerSetup:
    return LearnerSetup(body.channels, len(body.primitives), body.reflex)


def begin_episode(world: World, task: Task, seed: Sequence[int]) -> None:
    world.reset(int(np.random.SeedSequence(seed).generate_state(1)[0]), task.name)


def usable(readings: Readings, body: Body, reward: float = 0.0) -> Readings:
    if not (np.abs(readings).max() < LARGEST and abs(reward) < LARGEST):
        values = {**dict(zip(body.channels, readings.tolist(), strict=True)), "the reward": reward}
        name, value = next((name, value) for name, value in values.items() if not abs(value) < LARGEST)
        raise BodyError(f"{name} is {'NaN' if value != value else value}, so nothing was learned from that step")
    return readings
