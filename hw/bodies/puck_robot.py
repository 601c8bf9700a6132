"""The paper's robot, whether simulated or real: its channels, primitives, reflex and tasks."""

from typing import Any

from numpy.typing import NDArray

from hw.bodies.scan import RANGE_CHANNELS

# A blob is measured in a frame of FRAME_WIDTH x FRAME_HEIGHT pixels, whatever the camera's own size: `_x` is the middle
# of its bounding box, from 0 at the left edge, and `_area` its pixel count. Both are 0 when the colour is not seen, and
# a held puck is not seen. The other four are 0 or 1: a beam is broken (by a held puck too), the last primitive was
# blocked, the gripper is closed on something.
FRAME_WIDTH, FRAME_HEIGHT = 160, 120
_BLOB_CHANNELS = ("red_x", "red_area", "green_x", "green_area", "blue_x", "blue_area")
GRIPPER_CHANNELS = (*_BLOB_CHANNELS, "outer_beam", "inner_beam", "stall", "holding")  # other sensors follow these
LASER_CHANNELS = (*_BLOB_CHANNELS, "stall", *RANGE_CHANNELS)  # of a base with a laser and no gripper
DRIVING_PRIMITIVES = ("forward", "back", "left", "right")
GRIPPER_PRIMITIVES = (*DRIVING_PRIMITIVES, "pick_up", "put_down")
STEP_METRES, TURN_DEGREES = 0.1, 15.0

_LET_GO_OF = "fell(holding) and when(rose(holding), recent({}_area) > recent({}_area))"
_RED, _BLUE = _LET_GO_OF.format("red", "blue"), _LET_GO_OF.format("blue", "red")
# In a corner the green wall is off to one side, and less of it is in view.
_WALL_SIZE = "before(green_area) + 80 * abs(before(green_x) - 80)"
# A lens of 52 degrees sees 11,600 from just too far. With one of 78, sonar stops the robot before it sees that much.
_NEAR_THE_WALL = f"({_WALL_SIZE} > 12000 or recent(stall) and {_WALL_SIZE} > 9000)"
_FAR_FROM_IT = "0 < before(green_area) < 4100 and abs(before(green_x) - 80) < 20"
GRIPPER_TASKS = {
    "fetch-red": f"{_RED} and {_NEAR_THE_WALL}",
    "fetch-blue": f"{_BLUE} and {_NEAR_THE_WALL}",
    "return-red": f"{_RED} and {_FAR_FROM_IT}",
}
# As 0.2 and 0.3.0 shipped them. What was learned for one of these is for today's condition too.
_FORMERLY_NEAR = (
    "before(green_area) > 10500",
    "(before(green_area) > 12000 or recent(stall) and before(green_area) > 8000 and abs(before(green_x) - 80) < 12)",
)
FORMER_CONDITIONS = {
    text.replace(_NEAR_THE_WALL, near): text for text in GRIPPER_TASKS.values() for near in _FORMERLY_NEAR
}
DRIVING_TASKS = {"find-green": "green_area > 10500"}
LASER_TASKS = {"reach-green": "green_area > 3000 and range_front < 0.5"}


def pick_up_reflex(readings: NDArray[Any], last: int) -> int | None:
    """Take hold of whatever breaks a beam, unless the gripper has just been used."""
    outer_beam, inner_beam, _, holding = readings[len(_BLOB_CHANNELS) : len(GRIPPER_CHANNELS)]
    pick_up = GRIPPER_PRIMITIVES.index("pick_up")
    return pick_up if (outer_beam or inner_beam) and not holding and last < pick_up else None
