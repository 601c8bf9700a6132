"""`otp learn` and `otp evaluate`: SODA on a simulated body, with no broker."""

import signal
from concurrent.futures import Future
from typing import Any

import numpy as np
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

from daemon.cli.here import Here, own_loop
from daemon.commands import SetMode
from daemon.config.file import ConfigFile
from daemon.config.model import Config
from daemon.config.settings import Settings
from daemon.config.tasks import choose_task
from daemon.core.modes import IDLE
from daemon.errors import ConfigError, Refusal
from daemon.soda.rehearsal import rehearse, stored_practice
from hw.bodies.body import BodyError

_CHECKPOINT_SECONDS = 1.0


def _bars() -> Progress:
    columns = TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn(), TimeElapsedColumn()
    return Progress(*columns, console=Console(stderr=True), refresh_per_second=4, transient=True, redirect_stdout=False)


def _simulated(config: Config) -> None:
    if not config.body.body_class.simulated:
        raise ConfigError(f'this needs a simulated body, body.kind = "sim" or "gym", not "{config.body.kind}"')


def learn(file: ConfigFile, steps: int, seed: int | None, name: str | None) -> dict[str, Any]:
    _simulated((given := Settings(file)).config)
    given.insist({"soda.task_steps": steps, **({} if seed is None else {"soda.seed": seed})})
    with own_loop(given, asleep=False) as loop, _bars() as bars:
        robot, task = loop.robot, choose_task(given.config, name).name
        if (practice := robot.roving.practice) is None:
            raise Refusal(robot.roving.misfit)
        loop.checkpoint_seconds, loop.sparing = _CHECKPOINT_SECONDS, False
        names, bar, interrupted = practice.tasks_in_turn(task), bars.add_task("", total=steps), Future[None]()
        for ending in signal.SIGINT, signal.SIGTERM:
            signal.signal(ending, lambda *_: interrupted.cancel())

        def taken() -> int:
            return sum(progress.steps for known, progress in practice.learner.progress.items() if known in names)

        def done() -> bool:
            if (so_far := taken()) % 100 == 0:
                bars.update(bar, completed=so_far, description=f"{robot.position.mode} {task}")
            return so_far >= steps or robot.position.mode == IDLE or interrupted.done()

        if taken() < steps and not practice.mastered(task):
            robot.apply(SetMode(practice.standing.phase, task), loop.clock())
            loop.run(until=done)
            robot.rest()
        practice.pause_training()
        status = {**practice.status(task), "task_steps": taken()}
    if robot.world_fault or interrupted.done():
        raise Refusal(robot.world_fault or f"interrupted after {status['task_steps']} steps, which are saved")
    return status


def evaluate(file: ConfigFile, episodes: int, seed: int, name: str | None) -> dict[str, Any]:
    _simulated((here := Here(file)).config)
    learning = here.learning()
    practice, results, successes = stored_practice(here.config, learning), [], []
    try:
        with _bars() as bars:
            for episode in bars.track(range(episodes), description="evaluate"):
                *_, run = rehearse(practice, name, (seed, 1, episode))
                results.append((run.steps, run.reward, run.runner.decisions))
                successes += [] if run.success is None else [run.success]
    except BodyError as error:
        raise Refusal(str(error)) from None
    means = dict(zip(("mean_steps", "mean_return", "mean_decisions"), np.mean(results, axis=0).tolist(), strict=True))
    return {"episodes": episodes, "successes": sum(successes) if successes else None, **means}
