"""One run of a learned task."""

from algorithms.soda.conditions import Condition
from algorithms.soda.replay import NO_ACTION, Replay
from algorithms.soda.task import Performer, Task
from daemon.config.model import Config
from daemon.core.modes import Waits
from daemon.soda.rovers import usable
from daemon.soda.tasks import world_scores
from hw.rover import Rover


class Execution:
    """A step machine. It learns nothing."""

    def __init__(self, config: Config, rover: Rover, task: Task, performer: Performer) -> None:
        self.task, self.performer = task, performer
        self.steps, self.reward = 0, 0.0
        self.success: bool | None = None  # until it ends
        self._rover, self._limit, self._world_scores = rover, config.soda.episode_steps, world_scores(config, task)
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
            self._action = self.performer.act(usable(readings, rover))
            rover.start(self._action)
        if (outcome := rover.poll()) is None:
            return False
        action, self._action = self._action, NO_ACTION
        if outcome.halted:
            raise Waits(outcome.halted)
        self.steps += 1
        usable(outcome.readings, rover, outcome.reward)
        if self._world_scores:
            self.reward += outcome.reward
            self.success = outcome.success if outcome.terminated or outcome.truncated else None
        else:
            self._history.add(outcome.readings, action)
            if self._condition and self._condition.holds_now(self._history.rows):
                self.success, self.reward = True, 1.0
            elif self.steps >= self._limit or outcome.terminated or outcome.truncated:
                self.success = False
        return True
