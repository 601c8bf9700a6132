"""The config's `[[actions]]`: what the robot can be taught to do."""

import re
from functools import cache
from typing import Annotated, Literal, Self

from pydantic import field_validator, model_validator

from daemon.config.section import AnyCase, Line, Name, Section, Topic, key

_NOTE = re.compile(r"(?:([A-G])(#?)([2-8])|-)(?::(\d*\.?\d+))?", re.IGNORECASE)
_OUTPUTS = ("drive", "turn", "gripper", "tune", "sound", "pulse", "topic", "task", "trick", "wait")
GripperMove = Literal["pick_up", "put_down", "open", "close", "raise", "lower"]


def notes(tune: str) -> list[tuple[int, float]]:
    """Each note's MIDI number, 0 for a rest, and its seconds."""
    read = []
    for word in tune.split():
        if not (match := _NOTE.fullmatch(word)) or not 0.02 <= float(match[4] or 0.2) <= 3:
            raise ValueError(f"{word!r} is not a note such as C5, F#4:0.5 or the rest -:0.1, of 0.02 to 3 seconds")
        letter, sharp, octave, seconds = match.groups()
        pitch = 12 * (int(octave) + 1) + "C D EF G A B".index(letter.upper()) + len(sharp) if letter else 0
        read.append((pitch, float(seconds or 0.2)))
    if not 1 <= len(read) <= 16:
        raise ValueError("a tune has 1 to 16 notes")
    return read


class Step(Section):
    drive: float | None = key(None, "Metres forward; negative is back.", ge=-2, le=2)
    turn: float | None = key(None, "Degrees to the left; negative is right.", ge=-720, le=720)
    gripper: Annotated[GripperMove | None, AnyCase] = key(None, "A move of the gripper.")
    tune: str | None = key(None, "Up to 16 notes for the base's beeper or the buzzer, such as `C5 -:0.1 F#4:0.5`.")
    sound: str | None = key(None, "A WAV file, played by `aplay`.")
    pulse: Line | None = key(None, "A GPIO line to raise for `seconds`.")
    seconds: float = key(0.2, "The length of a `pulse`.", gt=0, le=60)
    topic: Topic | None = key(None, "An MQTT topic to send `payload` to.")
    payload: str = key("", "The message for `topic`.", max_length=10_000)
    task: Name | None = key(None, "A learned task to run. It must be the last step.")
    trick: Annotated[Literal["bark", "wag"] | None, AnyCase] = key(None, "A built-in action that suits this body.")
    wait: float | None = key(None, "Seconds to pause.", gt=0, le=60)

    @model_validator(mode="after")
    def _one_output(self) -> Self:
        self.only_one_of(*_OUTPUTS)
        if self.tune is not None:
            notes(self.tune)
        return self

    @property
    def needs_base(self) -> bool:
        return any(part is not None for part in (self.drive, self.turn, self.gripper, self.task))


class Action(Section):
    name: Name = key(..., "Its name in events and in status.")
    steps: list[Step] = key([], "Done in order. With none, the action only publishes its event.", max_length=32)
    outward: bool = key(False, "Only announced in `train`, like any action with a `topic` or a `task`.")

    @field_validator("steps")
    @classmethod
    def _task_comes_last(cls, steps: list[Step]) -> list[Step]:
        if any(step.task for step in steps[:-1]):
            raise ValueError("a task must be its action's last step")
        return steps

    @property
    def reaches_out(self) -> bool:
        return self.outward or any(step.topic or step.task for step in self.steps)

    @property
    def moves(self) -> bool:
        return any(step.needs_base or step.trick == "wag" for step in self.steps)


PAPER_ACTIONS = [
    {"name": "rest"},
    {"name": "bark", "steps": [{"trick": "bark"}]},
    {"name": "wag", "steps": [{"trick": "wag"}]},
    {"name": "bark+wag", "steps": [{"trick": "bark"}, {"trick": "wag"}]},
]


@cache
def default_actions() -> dict[str, Action]:
    return {action.name: action for action in map(Action.model_validate, PAPER_ACTIONS)}
