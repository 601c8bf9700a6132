"""The commands that name and edit cues."""

from typing import TYPE_CHECKING

from daemon.common.errors import Refusal
from daemon.common.names import typed_name
from daemon.core.command import Command

if TYPE_CHECKING:
    from daemon.core.robot import Robot


class NameCue(Command, verb="cue"):
    """In observe: what is shown from now on is this cue. With no name, stop naming."""

    name: str | None = None

    def run(self, robot: "Robot", now: float) -> None:
        if self.name and self.name.strip():
            raise Refusal("cues are named in observe: switch to that mode first")


class Rename(Command, verb="rename"):
    """Give a cue another name."""

    cue: str
    name: str

    def run(self, robot: "Robot", now: float) -> None:
        learner, number, name = robot.cues.learner, robot.cues.number(self.cue), typed_name(self.name)
        if learner.number(name) not in (None, number):
            raise Refusal(f"there is already a cue {name!r}; `merge` makes one of the two")
        learner.rename(number, name)


class Merge(Command, verb="merge"):
    """Make a duplicate cue part of another."""

    cue: str
    into: str

    def run(self, robot: "Robot", now: float) -> None:
        cue, into = robot.cues.number(self.cue), robot.cues.number(self.into)
        if cue == into:
            raise Refusal("a cue cannot be merged into itself")
        robot.cues.learner.merge(cue, into)
        robot.undo.forbid()


class Forget(Command, verb="forget"):
    """Delete a cue, with its pictures and its training."""

    cue: str

    def run(self, robot: "Robot", now: float) -> None:
        robot.persistence.wipe(robot.cues.forget(robot.cues.number(self.cue)))
        robot.undo.forbid()
