"""What the robot's camera sees of the arena, worked out from geometry instead of pixels.

The camera is a level pinhole above the robot's centre. A point `ahead`, `left` and `up` of the floor appears at column
FRAME_WIDTH / 2 - FOCAL_PIXELS * left / ahead and row FRAME_HEIGHT / 2 - FOCAL_PIXELS * (up - CAMERA_HEIGHT) / ahead.
"""

import math

from hw.bodies.puck_robot import FRAME_HEIGHT, FRAME_WIDTH
from hw.bodies.sim.gripper_arena import DEPTH, GREEN_HALF_WIDTH, PUCK_HEIGHT, PUCK_RADIUS, WALL_HEIGHT, Arena

FIELD_OF_VIEW = math.radians(60)
FOCAL_PIXELS = FRAME_WIDTH / 2 / math.tan(FIELD_OF_VIEW / 2)
CAMERA_HEIGHT = 0.1

_MIDDLE, _HORIZON = FRAME_WIDTH / 2, FRAME_HEIGHT / 2
_NEAREST = 0.05
_UNSEEN = (0.0, 0.0)


def blobs(arena: Arena) -> list[float]:
    """The x and area of red, green and blue, without noise. Nothing hides anything else."""
    return [*_puck(arena, "red"), *_green_wall(arena), *_puck(arena, "blue")]


def _puck(arena: Arena, colour: str) -> tuple[float, float]:
    ahead, left = arena.relative(arena.pucks[colour])
    if ahead < _NEAREST or arena.held == colour:
        return _UNSEEN
    scale = FOCAL_PIXELS / ahead
    first = max(_MIDDLE - scale * (left + PUCK_RADIUS), 0.0)
    last = min(_MIDDLE - scale * (left - PUCK_RADIUS), FRAME_WIDTH)
    if last - first < 1:
        return _UNSEEN
    rows = min(scale * CAMERA_HEIGHT, _HORIZON) - scale * (CAMERA_HEIGHT - PUCK_HEIGHT)
    return (first + last) / 2, (last - first) * rows


def _green_wall(arena: Arena) -> tuple[float, float]:
    columns = []
    for end, edge in ((GREEN_HALF_WIDTH, 0.0), (-GREEN_HALF_WIDTH, float(FRAME_WIDTH))):
        ahead, left = arena.relative((DEPTH, end))
        if ahead > 0:
            columns.append(min(max(_MIDDLE - FOCAL_PIXELS * left / ahead, 0.0), FRAME_WIDTH))
        else:
            columns.append(edge)  # an end behind the camera: the wall runs out of the frame on that side
    first, last = columns
    if last - first < 1:
        return _UNSEEN
    cos, sin = math.cos(arena.heading), math.sin(arena.heading)
    rows = 0.0
    for share in (0.125, 0.375, 0.625, 0.875):
        scale = (FOCAL_PIXELS * cos - (_MIDDLE - first - share * (last - first)) * sin) / (DEPTH - arena.x)
        if scale <= 0:
            return _UNSEEN  # facing away
        rows += min(scale * CAMERA_HEIGHT, _HORIZON) + min(scale * (WALL_HEIGHT - CAMERA_HEIGHT), _HORIZON)
    return (first + last) / 2, (last - first) * rows / 4
