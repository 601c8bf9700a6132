"""The tasks that a config has: those that ship for its body, and its own."""

from algorithms.soda.conditions import Condition, ConditionError
from algorithms.soda.task import Task
from daemon.common.errors import Refusal
from daemon.common.names import find
from daemon.config.model import Config

WORLD, CONDITION, PERSON = "world", "condition", "person"  # who can score a task


def tasks_of(config: Config) -> dict[str, Task]:
    own = {task.name: task.condition for task in config.tasks}
    return {name: Task(name, condition) for name, condition in {**config.body.body_class.tasks, **own}.items()}


def choose_task(config: Config, name: str | None) -> Task:
    tasks = tasks_of(config)
    return tasks[find("task", name or config.soda.task or next(iter(tasks)), tasks)]


def world_scores(config: Config, task: Task) -> bool:
    """Otherwise the task's condition does, or a person."""
    replaced = any(own.name == task.name for own in config.tasks)
    return task.name in config.body.body_class.scored_tasks and not (replaced or config.soda.alternate_with)


def scorer(config: Config, task: Task) -> str:
    return WORLD if world_scores(config, task) else CONDITION if task.condition else PERSON


def check_tasks(config: Config) -> None:
    named = {"soda.task": [config.soda.task], "soda.alternate_with": [config.soda.alternate_with]}
    named["actions"] = [step.task for action in config.actions for step in action.steps]
    for key, names in named.items():
        try:
            for name in filter(None, names):
                choose_task(config, name)
        except Refusal as refusal:
            raise ValueError(f"{key}: {refusal}") from None
    check_channels(config, config.body.body_class.channels)


def check_channels(config: Config, channels: tuple[str, ...]) -> None:
    for task in config.tasks if channels else ():  # some bodies name theirs only once they are open
        try:
            Condition(task.condition or "0", channels)
        except ConditionError as error:
            raise ValueError(f"tasks: {task.name}: {error}") from None
