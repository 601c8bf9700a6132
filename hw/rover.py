"""The body as SODA drives it: named sensor channels, and primitives that take time."""

from dataclasses import dataclass
from typing import Any, Protocol, runtime_checkable

import numpy as np
from numpy.typing import NDArray

Readings = NDArray[np.float64]  # one number for each channel, never changed afterwards

# The paper's ten numbers. A blob is measured in a frame of FRAME_WIDTH x FRAME_HEIGHT pixels, whatever the camera's
# own size: `_x` is the middle of its bounding box, from 0 at the left edge, and `_area` its pixel count. Both are 0
# when the colour is not seen, and a held puck is not seen. The other four are 0 or 1: a beam is broken (by a held puck
# too), the last primitive was blocked, the gripper is closed on something.
FRAME_WIDTH, FRAME_HEIGHT = 160, 120
GRIPPER_CHANNELS = (
    "red_x",
    "red_area",
    "green_x",
    "green_area",
    "blue_x",
    "blue_area",
    "outer_beam",
    "inner_beam",
    "stall",
    "holding",
)
# A body without a gripper offers the first four.
GRIPPER_PRIMITIVES = ("forward", "back", "left", "right", "pick_up", "put_down")
STEP_METRES = 0.1
TURN_DEGREES = 15.0


def pick_up_reflex(readings: NDArray[Any], last: int) -> int | None:
    """Take hold of whatever breaks a beam, unless the gripper has just been used."""
    outer_beam, inner_beam, _, holding = readings[6:]
    pick_up = GRIPPER_PRIMITIVES.index("pick_up")
    return pick_up if (outer_beam or inner_beam) and not holding and last < pick_up else None


class RoverError(Exception):
    """The body cannot be driven, or its readings cannot be used. The message says why."""


@dataclass(slots=True)
class Outcome:
    """How a primitive ended."""

    readings: Readings
    halted: str | None = None  # why it was cut short: nothing is learned from it, and the run waits for `resume`
    # Only a simulated world fills in the rest. A robot is scored by its task's condition, or by a person.
    reward: float = 0.0
    terminated: bool = False
    truncated: bool = False
    success: bool | None = False  # None where the world does not say what success is


class Rover(Protocol):
    """Called from the control loop alone, and never blocks it."""

    channels: tuple[str, ...]
    primitives: tuple[str, ...]

    def sense(self) -> Readings | None:
        """The readings at rest, or None while they are not fresh. Asked again until it answers."""

    def start(self, primitive: int) -> None:
        """Begins `primitives[primitive]`, dropping any outcome that was not collected."""

    def poll(self) -> Outcome | None:
        """The outcome of the primitive begun last, or None while it is under way.

        A stall that the body got over by itself is an ordinary outcome, with the `stall` channel at 1.
        """

    def halt(self) -> None:
        """Abandons the primitive under way, if any. Its outcome is never asked for."""


@runtime_checkable
class World(Rover, Protocol):
    """A simulated rover, which can be put back at a start. Any other rover is physical."""

    def reset(self, seed: int) -> None:
        """Begins an episode. The seed decides the start, and all the noise that follows."""

    def snapshot(self) -> dict[str, Any] | None:
        """The whole world as plain values, or None if it can only be resumed at an episode's start."""

    def restore(self, snapshot: dict[str, Any]) -> None: ...

    def scene(self) -> dict[str, Any] | None:
        """The view from above, for people, in metres; None if there is none.

        `walls`: [{"from": [x, y], "to": [x, y], "colour"}], `discs`: [{"at": [x, y], "radius", "colour"}],
        `robot`: {"at": [x, y], "radius", "heading"}, with the heading in radians, anticlockwise from +x.
        """
