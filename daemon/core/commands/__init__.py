"""The command table: every subclass of Command in these files."""

from daemon.core.command import COMMANDS
from daemon.core.commands import cues, feedback, modes, system

__all__ = ["COMMANDS", "cues", "feedback", "modes", "system"]
