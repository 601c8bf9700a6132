"""One run of a learned task."""

from algorithms.soda.arrays import NO_ACTION
from algorithms.soda.base import TaskRunner
from algorithms.soda.conditions import Condition
from algorithms.soda.replay import Replay
from algorithms.soda.task import Task
from daemon.config.model import Config
from daemon.config.tasks import WORLD, scorer
from daemon.learners.body import Stepper
from hw.bodies.body import Body, Readings


class Execution:
    """A step machine. It learns nothing."""

    def __init__(self, config: Config, body: Body, task: Task, runner: TaskRunner) -> None:
        self.task, self.runner = task, runner
        self.steps, self.reward = 0, 0.0
        self.ended = False
        self.success: bool | None = None  # also at the end, where the world does not say what success is
        self.judge = scorer(config, task)
        self._stepper, self._limit = Stepper(body), config.soda.episode_steps
        self._condition = Condition(task.condition, body.channels) if task.condition else None
        self._history = Replay(len(body.channels))

    def step(self) -> bool:
        """False while there is nothing to do but wait."""
        if (outcome := self._stepper.advance(self._choose)) is None:
            return False
        self.steps += 1
        self.ended = outcome.terminated or outcome.truncated
        if self.judge == WORLD:
            self.reward, self.success = self.reward + outcome.reward, outcome.success
        else:
            self._history.add(outcome.readings, self._stepper.action)
            self.success = bool(self._condition and self._condition.holds_now(self._history.rows))
            self.reward, self.ended = float(self.success), self.ended or self.success or self.steps >= self._limit
        return True

    def _choose(self, readings: Readings) -> int:
        if not len(self._history.rows):
            self._history.add(readings, NO_ACTION)
        return self.runner.act(readings)
