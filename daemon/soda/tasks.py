"""The tasks that a config has: those that ship for its body, and its own."""

from algorithms.soda.conditions import Condition, ConditionError
from algorithms.soda.task import Task
from daemon.config.model import Config
from daemon.errors import Refusal
from daemon.names import find
from hw.rover import GRIPPER_CHANNELS
from hw.sim.maze import MazeWorld

WORLD = "world"  # whatever the simulated world rewards
CONDITION, PERSON = "condition", "person"  # besides the world, who can score a task

_LET_GO_OF = "fell(holding) and when(rose(holding), recent({}_area) > recent({}_area))"
_RED, _BLUE = _LET_GO_OF.format("red", "blue"), _LET_GO_OF.format("blue", "red")
_NEAR_THE_WALL = "before(green_area) > 10500"
_FAR_FROM_IT = "0 < before(green_area) < 4100 and abs(before(green_x) - 80) < 20"
SHIPPED = {
    "fetch-red": f"{_RED} and {_NEAR_THE_WALL}",
    "fetch-blue": f"{_BLUE} and {_NEAR_THE_WALL}",
    "return-red": f"{_RED} and {_FAR_FROM_IT}",
}
_WITHOUT_A_GRIPPER = {"find-green": "green_area > 10500"}


def has_colours(config: Config) -> bool:
    return config.body.kind != "gym" and (config.body.kind != "sim" or config.body.world == "gripper")


def tasks_of(config: Config) -> dict[str, Task]:
    own = {task.name: task.condition for task in config.tasks}
    shipped = _WITHOUT_A_GRIPPER if config.body.kind == "create2" else SHIPPED if has_colours(config) else {WORLD: None}
    return {name: Task(name, condition) for name, condition in {**shipped, **own}.items()}


def choose_task(config: Config, name: str | None) -> Task:
    tasks = tasks_of(config)
    return tasks[find("task", name or config.soda.task or next(iter(tasks)), tasks)]


def world_scores(config: Config, task: Task) -> bool:
    """Otherwise the task's condition does, or a person."""
    simulated = not config.body.physical and not config.soda.alternate_with
    return (
        simulated
        and task.name in (WORLD, "fetch-red", "fetch-blue")
        and task.name not in (t.name for t in config.tasks)
    )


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
    if config.body.kind != "gym":
        check_channels(config, GRIPPER_CHANNELS if has_colours(config) else MazeWorld.channels)


def check_channels(config: Config, channels: tuple[str, ...]) -> None:
    for task in config.tasks:
        try:
            Condition(task.condition or "0", channels)
        except ConditionError as error:
            raise ValueError(f"tasks: {task.name}: {error}") from None
