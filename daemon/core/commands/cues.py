"""The commands that name and edit cues."""

from typing import TYPE_CHECKING, Any

from daemon.common.answers import Answer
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


class SetKind(Command, verb="kind"):
    """Say which kind a cue is: one of its `kinds` in status. With no kind, the robot decides again."""

    cue: str
    kind: str | None = None

    def run(self, robot: "Robot", now: float) -> None:
        robot.cues.set_kind(robot.cues.number(self.cue), self.kind)


class ForgetExample(Command, verb="forget-example"):
    """Delete one of a cue's examples, counted from 1. The later ones move up."""

    cue: str
    example: int

    def run(self, robot: "Robot", now: float) -> None:
        robot.persistence.wipe(robot.cues.forget_example(robot.cues.number(self.cue), self.example))


class AddCues(Command, verb="teach", listed=False):
    """Add the cues of learning that has been read from an export, and checked."""

    learning: dict[str, Any]

    def run(self, robot: "Robot", now: float) -> Answer:
        return {"cues": robot.cues.add(self.learning)}
