"""The command table. Plain dataclasses, so that the command line can read it without pydantic."""

from dataclasses import dataclass, field
from typing import Any, ClassVar, dataclass_transform

COMMANDS: dict[str, type["Command"]] = {}

Answer = dict[str, Any]


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
class Command:
    """A subclass is a command. Its first argument is the main one, which may be sent bare."""

    verb: ClassVar[str]
    __pydantic_config__: ClassVar[dict[str, Any]] = {"extra": "forbid", "coerce_numbers_to_str": True}

    def __init_subclass__(cls, verb: str) -> None:
        cls.verb = verb
        COMMANDS[verb] = dataclass(frozen=True, eq=False)(cls)


class SetMode(Command, verb="mode"):
    """Switch mode. SODA's modes take a task."""

    mode: str
    task: str | None = None


class Next(Command, verb="next"):
    """Go to the next of observe, train and perform."""


class NameCue(Command, verb="cue"):
    """In observe: what is shown from now on is this cue. With no name, stop naming."""

    name: str | None = None


class Reward(Command, verb="reward"):
    """Reward that trial, or the latest. In SODA's modes, say that the task is done, unless the simulator scores it."""

    trial: int | None = None


class Punish(Command, verb="punish"):
    """Punish that trial, or the latest. In SODA's modes, punish the last move."""

    trial: int | None = None


class Undo(Command, verb="undo"):
    """Take back the latest feedback or assign of the learner in use."""


class Assign(Command, verb="assign"):
    """Set a cue's action outright."""

    cue: str
    action: str


class Rename(Command, verb="rename"):
    """Give a cue another name."""

    cue: str
    name: str


class Merge(Command, verb="merge"):
    """Make a duplicate cue part of another."""

    cue: str
    into: str


class Forget(Command, verb="forget"):
    """Delete a cue, with its pictures and its training."""

    cue: str


class Stop(Command, verb="stop"):
    """Halt at once, and stay stopped, across restarts, until release."""


class Release(Command, verb="release"):
    """Leave the emergency stop, for idle."""


class Resume(Command, verb="resume"):
    """Go on with a run that waits: after a restart, a fault, or the end of an episode."""


class Status(Command, verb="status"):
    """Show the mode, cues, progress and health."""


class Configure(Command, verb="config"):
    """Change settings, all or nothing. With no arguments, list each with where its value comes from."""

    set: dict[str, Any] = field(default_factory=dict)
    reset: list[str] = field(default_factory=list)


class Reset(Command, verb="reset"):
    """Clear one learner, otp or soda, after a backup."""

    learner: str


class Show(Command, verb="show"):
    """Hold a card before the simulated camera. With no card, take it away."""

    card: str | None = None
