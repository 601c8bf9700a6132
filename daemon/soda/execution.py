"""One run of a learned task."""

from algorithms.soda.arrays import NO_ACTION
from algorithms.soda.base import TaskRunner
from algorithms.soda.conditions import Condition
from algorithms.soda.replay import Replay
from algorithms.soda.task import Task
from daemon.config.model import Config
from daemon.config.tasks import WORLD, scorer
from daemon.core.modes import Waits
from daemon.soda.body import usable
from hw.bodies.body import Body


class Execution:
    """A step machine. It learns nothing."""

    def __init__(self, config: Config, rover: Body, task: Task, runner: TaskRunner) -> None:
        self.task, self.runner = task, runner
        self.steps, self.reward = 0, 0.0
        self.ended = False
        self.success: bool | None = None  # also at the end, where the world does not say what success is
        self.judge = scorer(config, task)
        self._rover, self._limit = rover, config.soda.episode_steps
        self._condition = Condition(task.condition, rover.channels) if task.condition else None
        self._history = Replay(len(rover.channels))
        self._action = NO_ACTION

    def step(self) -> bool:
        """False while there is nothing to do but wait."""
        rover = self._rover
        if self._action == NO_ACTION:
            if (readings := rover.sense()) is None:
                return False
            if not len(self._history.rows):
                self._history.add(readings, NO_ACTION)
            self._action = self.runner.act(usable(readings, rover))
            rover.start(self._action)
        if (outcome := rover.poll()) is None:
            return False
        action, self._action = self._action, NO_ACTION
        if outcome.halted:
            raise Waits(outcome.halted)
        self.steps += 1
        usable(outcome.readings, rover, outcome.reward)
        self.ended = outcome.terminated or outcome.truncated
        if self.judge == WORLD:
            self.reward, self.success = self.reward + outcome.reward, outcome.success
        else:
            self._history.add(outcome.readings, action)
            self.success = bool(self._condition and self._condition.holds_now(self._history.rows))
            self.reward, self.ended = float(self.success), self.ended or self.success or self.steps >= self._limit
        return True
