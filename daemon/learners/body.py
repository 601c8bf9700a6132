"""Driving a body one step at a time, for SODA."""

from collections.abc import Callable, Sequence

import numpy as np

from algorithms.soda.arrays import LARGEST
from algorithms.soda.task import LearnerSetup, Task
from daemon.common.errors import NeedsPerson
from hw.bodies.body import Body, BodyError, Outcome, Readings, World


def setup_of(body: Body) -> LearnerSetup:
    return LearnerSetup(body.channels, len(body.primitives), body.reflex)


def begin_episode(world: World, task: Task, seed: Sequence[int]) -> None:
    world.reset(int(np.random.SeedSequence(seed).generate_state(1)[0]), task.name)


class Stepper:
    """The step loop: sense, choose a primitive, start it, and wait for its outcome. It never blocks."""

    def __init__(self, body: Body) -> None:
        self._body, self.moving, self.action = body, False, 0

    def advance(self, choose: Callable[[Readings], int | None]) -> Outcome | None:
        """Gives the outcome of `action` once it has ended. `choose` may also choose not to move yet."""
        if not self.moving:
            if (readings := self._body.sense()) is None or (action := choose(self._usable(readings))) is None:
                return None
            self.moving, self.action = True, action
            self._body.start(action)
        if outcome := self._body.poll():
            self.moving = False
            if outcome.halted:
                raise NeedsPerson(outcome.halted)
            self._usable(outcome.readings, outcome.reward)
        return outcome

    def halt(self) -> None:
        self._body.halt()
        self.moving = False

    def _usable(self, readings: Readings, reward: float = 0.0) -> Readings:
        if not (np.abs(readings).max() < LARGEST and abs(reward) < LARGEST):
            values = {**dict(zip(self._body.channels, readings.tolist(), strict=True)), "the reward": reward}
            name, value = next((name, value) for name, value in values.items() if not abs(value) < LARGEST)
            raise BodyError(f"{name} is {'NaN' if value != value else value}, so nothing was learned from that step")
        return readings
