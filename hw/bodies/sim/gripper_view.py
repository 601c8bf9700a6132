"""Camera frames of the gripper arena, with the optics that `gripper_optics` works out by geometry."""

import cv2
import numpy as np
from numpy.typing import NDArray

from hw.bodies.puck_robot import FRAME_HEIGHT, FRAME_WIDTH
from hw.bodies.sim.gripper_arena import PUCK_HEIGHT, PUCK_RADIUS, WALL_HEIGHT, WALL_LINES, Arena
from hw.bodies.sim.gripper_optics import CAMERA_HEIGHT, FOCAL_PIXELS

_WIDTH, _HEIGHT, _FOCAL = 2 * FRAME_WIDTH, 2 * FRAME_HEIGHT, 2 * FOCAL_PIXELS
_LEFTWARD = (_WIDTH / 2 - 0.5 - np.arange(_WIDTH)) / _FOCAL
_DOWNWARD = ((np.arange(_HEIGHT) + 0.5 - _HEIGHT / 2) / _FOCAL).astype(np.float32)[:, None]
_CEILING, _FLOOR, _WALL, _GREEN, _RED, _BLUE = range(6)
_PALETTE = np.zeros((256, 1, 3), np.uint8)
_PALETTE[:6, 0] = (225, 225, 225), (130, 140, 150), (185, 190, 190), (60, 170, 50), (40, 35, 200), (200, 70, 35)
_NOISE = np.random.default_rng(0).integers(0, 9, (2 * _HEIGHT, _WIDTH, 3), np.uint8)


def view(arena: Arena, rng: np.random.Generator) -> NDArray[np.uint8]:
    cos, sin = np.cos(arena.heading), np.sin(arena.heading)
    rays = np.array([cos - _LEFTWARD * sin, sin + _LEFTWARD * cos])
    walls = np.array(WALL_LINES)
    depths = (walls @ (arena.x, arena.y, 1))[:, None] / np.maximum(-walls[:, :2] @ rays, 1e-9)
    heights = CAMERA_HEIGHT - _DOWNWARD * depths.min(axis=0).astype(np.float32)
    surfaces = np.tile(np.where(depths.argmin(axis=0) == 1, _GREEN, _WALL).astype(np.uint8), (_HEIGHT, 1))
    surfaces[heights < 0], surfaces[heights > WALL_HEIGHT] = _FLOOR, _CEILING
    pucks = [(*arena.relative(at), colour) for colour, at in arena.pucks.items() if colour != arena.held]
    for ahead, left, colour in sorted(pucks, reverse=True):
        if ahead > PUCK_RADIUS:
            rows = np.abs(CAMERA_HEIGHT - _DOWNWARD[:, 0] * ahead - PUCK_HEIGHT / 2) <= PUCK_HEIGHT / 2
            columns = np.abs(_LEFTWARD * ahead - left) <= PUCK_RADIUS
            surfaces[np.ix_(rows, columns)] = _RED if colour == "red" else _BLUE
    top, light = rng.integers(_HEIGHT), rng.uniform(0.9, 1.05)
    picture = cv2.applyColorMap(surfaces, _PALETTE)
    return np.asarray(cv2.addWeighted(picture, light, _NOISE[top : top + _HEIGHT], 1, -4), np.uint8)
