"""The subcommands that work on this machine."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Literal

import typer

from daemon.cli.output import ConfigOption, JsonOption, say
from daemon.config.file import read_config
from daemon.errors import Refusal

Seed = Annotated[int, typer.Option(min=0, max=2**63 - 1)]
TaskOption = Annotated[str | None, typer.Option(help="Without it, soda.task.")]


def run(config: ConfigOption = None, as_json: JsonOption = False) -> None:
    """Run the daemon."""
    from daemon import service

    raise typer.Exit(service.run(config))


def demo(
    story: Annotated[Literal["otp", "soda"], typer.Argument()] = "otp",
    once: Annotated[bool, typer.Option("--once", help="Exit at the end: 0 if the robot learned.")] = False,
    paper: Annotated[bool, typer.Option("--paper", help="With the learners as published.")] = False,
    config: ConfigOption = None,
    as_json: JsonOption = False,
) -> None:
    """Watch a simulated robot being taught. It needs no hardware, broker or model, and reads no config."""
    from daemon.demo.show import show

    raise typer.Exit(0 if show(story, once, paper, as_json) else 1)


def check(config: ConfigOption = None, as_json: JsonOption = False) -> None:
    """Validate the config."""
    from daemon.config.checking import checked
    from daemon.faces.http import page_token

    file = read_config(config)
    valid = checked(file, file.table)
    valid.mqtt.client(valid.folder)
    page_token(valid)
    effective = valid.model_dump(mode="json", exclude_none=True)
    say(as_json, {"ok": True, "file": file.path and str(file.path), "config": effective}, f"{file} is valid")


def doctor(config: ConfigOption = None, as_json: JsonOption = False) -> None:
    """Try each device, the broker and the state directory, and say how to mend what fails."""
    from daemon.cli.doctor import examine

    health = examine(read_config(config))
    well = all(verdict == "ok" for verdict in health.values())
    lines = (f"ok    {part}" if verdict == "ok" else f"FAIL  {part}: {verdict}" for part, verdict in health.items())
    say(as_json, {"ok": well, "health": health}, *lines)
    raise typer.Exit(0 if well else 1)


def fetch_models(
    verb: Literal["fetch"],
    folder: Annotated[Path | None, typer.Argument(help="Without it, otp.models or the user's cache.")] = None,
    config: ConfigOption = None,
    as_json: JsonOption = False,
) -> None:
    """`otp models fetch` downloads the vision models, and checks their hashes."""
    from daemon import models
    from daemon.config.checking import load

    folder = folder or load(config).models_folder
    try:
        fetched = models.fetch(folder)
    except OSError as error:
        raise Refusal(f"cannot write to {folder}: {error.strerror}") from None
    say(as_json, {"ok": True, "folder": str(folder), "fetched": fetched}, f"the vision models are in {folder}")


def try_cues(teach: Path, test: Path, config: ConfigOption = None, as_json: JsonOption = False) -> None:
    """Teach the recogniser from TEACH/<cue>/*, then judge every picture under TEST."""
    from daemon.cli.try_cues import try_cues
    from daemon.config.checking import load

    raise typer.Exit(0 if try_cues(load(config), teach, test, as_json) else 1)


def learn(
    steps: Annotated[int, typer.Option(min=1, help="The most for this task in all, earlier runs included.")] = 30_000,
    seed: Annotated[int | None, typer.Option(min=0, max=2**63 - 1, help="Of a new learner.")] = None,
    task: TaskOption = None,
    config: ConfigOption = None,
    as_json: JsonOption = False,
) -> None:
    """Take SODA through all its phases on the simulated body, as fast as it goes."""
    from daemon.cli import headless

    done = headless.learn(read_config(config), steps, seed, task)
    outcome = f"{done['success_rate'] or 0:.0%} success lately" if done["task"] in done["learned"] else "no reward yet"
    say(as_json, {"ok": True, **done}, f"{done['task']}: {done['task_steps']} steps, {outcome}")


def evaluate(
    episodes: Annotated[int, typer.Option(min=1)] = 200,
    seed: Seed = 0,
    task: TaskOption = None,
    config: ConfigOption = None,
    as_json: JsonOption = False,
) -> None:
    """Run the stored task policy on fresh starts, without learning."""
    from daemon.cli import headless

    score = headless.evaluate(read_config(config), episodes, seed, task)
    line = "{successes} of {episodes} succeeded; mean steps {mean_steps:.1f}, mean return {mean_return:.2f}"
    say(as_json, score, line.format(**score))


def report(
    folder: Annotated[Path, typer.Argument()] = Path("report"), config: ConfigOption = None, as_json: JsonOption = False
) -> None:
    """Draw what the robot has learned."""
    from daemon.cli.here import Here
    from daemon.report import write_report

    here = Here(read_config(config))
    learning = here.learning()
    written = [str(path) for path in write_report(here.config, learning, folder)]
    say(as_json, {"ok": True, "files": written}, *written)


def export(file: Path, config: ConfigOption = None, as_json: JsonOption = False) -> None:
    """Write all learning to a file."""
    from daemon.cli.here import Here
    from daemon.state.archive import write_archive

    here = Here(read_config(config))
    if file.resolve().parent == here.config.state_directory.resolve() or (file.exists() and not file.is_file()):
        raise Refusal(f"{file} is not a place for an export: name a file outside the state directory")
    write_archive(file, here.learning())
    say(as_json, {"ok": True, "file": str(file)}, f"exported to {file}")


def take_in(file: Path, config: ConfigOption = None, as_json: JsonOption = False) -> None:
    """Replace all learning with an export's, after a backup."""
    from daemon.cli.here import Here

    here = Here(read_config(config))
    try:
        answer = here.take_in(file)
    except Refusal as refusal:
        raise Refusal(f"{file}: {refusal}") from None
    missing = [f"the config has no action {name!r}, so its cues do nothing" for name in answer["missing_actions"]]
    say(as_json, answer, f"imported {answer['cues']} cues; what was there is in {answer['backup']}", *missing)


def calibrate(
    colour: Literal["red", "green", "blue"],
    picture: Annotated[Path | None, typer.Option(help="Where to save the match; else ./calibrate-COLOUR.png.")] = None,
    config: ConfigOption = None,
    as_json: JsonOption = False,
) -> None:
    """Learn a colour from an object held in the middle of the camera's view."""
    from daemon.cli.calibrate import calibrate

    picture = picture or Path(f"calibrate-{colour}.png")
    learned = calibrate(read_config(config), colour, picture)
    say(as_json, {"ok": True, "picture": str(picture), **learned}, f"{colour} is now {learned}", f"check {picture}")


def emulate(
    kind: Literal["pioneer", "create2"],
    folder: Annotated[Path, typer.Argument(help="For its port, its camera and a config.")] = Path("rehearsal"),
    haste: Annotated[float, typer.Option(min=0.1, max=20, help="How much faster than real time.")] = 1.0,
    config: ConfigOption = None,
    as_json: JsonOption = False,
) -> None:
    """Emulate a robot on a pty, to rehearse with the real driver."""
    from daemon.cli.emulate import emulate

    emulate(kind, folder, haste, as_json)


def halt(config: ConfigOption = None, as_json: JsonOption = False) -> None:
    """Stop the wheels of a base whose daemon has died. The service runs this after every exit."""
    from daemon.halt import halt

    halted = halt(config)
    say(as_json, {"ok": True, "halted": halted}, "halted" if halted else "there is no physical base")


TOOLS: dict[str, Callable[..., None]] = {
    "run": run,
    "demo": demo,
    "check": check,
    "doctor": doctor,
    "models": fetch_models,
    "try-cues": try_cues,
    "learn": learn,
    "evaluate": evaluate,
    "report": report,
    "export": export,
    "import": take_in,
    "calibrate": calibrate,
    "emulate": emulate,
    "halt": halt,
}
