"""Finding a person's joints with BlazePose (Bazarevsky and others, 2020)."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from algorithms.features.image import Image
from algorithms.features.network import Network, Points, Window, anchors, turn_towards

_DETECTOR_SIDE, _POSE_SIDE = 224, 256
_ANCHORS = anchors((28, 2), (14, 2), (7, 6))
_LEAST_LOGIT = -1.0  # lower than usual, since the landmark network checks each find
_MARGIN = 1.25  # around the body, as the network was trained
_PRESENT = 0.5
_HEAT_RADIUS, _LEAST_HEAT = 3, 0.5


@dataclass(frozen=True, eq=False)
class Pose:
    presence: float
    joints: Points  # 33 x 2, in the frame's pixels
    visibility: Points  # 33, each 0 to 1
    skeleton: Points  # 33 x 3, in metres, with the frame's axes
    window: Window  # where to look for it next


class PoseFinder:
    def __init__(self, detector_model: bytes, pose_model: bytes) -> None:
        self._detector, self._landmarks = Network(detector_model), Network(pose_model)

    @property
    def runs(self) -> int:
        return self._detector.runs + self._landmarks.runs

    def detect(self, image: Image, view: Window) -> list[Window]:
        """Where people may be within a view, the likeliest first."""
        boxes, logits = self._detector(view.cut(image, _DETECTOR_SIDE, padded=True) * 2 - 1)
        found = np.flatnonzero(logits > _LEAST_LOGIT)
        found = found[np.argsort(-logits[found, 0])]
        points = boxes[found].reshape(-1, 6, 2) + _ANCHORS[found, None] * _DETECTOR_SIDE
        windows = []
        while len(found):  # neighbouring anchors see the same face, and their mean is steadier than any one
            same = np.linalg.norm(points[:, 0] - points[0, 0], axis=1) <= 0.5 * abs(boxes[found[0], 2])
            mean = np.average(points[same], axis=0, weights=_sigmoid(logits[found[same], 0]))
            windows.append(_body_window(*view.place(mean[2:4], _DETECTOR_SIDE)))
            found, points = found[~same], points[~same]
        return windows

    def measure(self, image: Image, window: Window) -> Pose | None:
        raw, presence, heat, skeleton = self._landmarks(window.cut(image, _POSE_SIDE, padded=True))
        if presence.item() < _PRESENT:
            return None
        raw = raw.reshape(39, 5)
        joints = window.place(_sharpened(raw[:, :2], heat), _POSE_SIDE)
        metres = skeleton.reshape(39, 3)[:33].astype(np.float64)
        metres[:, :2] = metres[:, :2] @ window.to_frame(1)[:, :2].T / window.side
        return Pose(presence.item(), joints[:33], _sigmoid(raw[:33, 3]), metres, _body_window(*joints[33:35]))


def _body_window(hips: Points, crown: Points) -> Window:
    return Window(hips[0], hips[1], 2 * _MARGIN * math.dist(hips, crown), turn_towards(hips, crown))


def _sigmoid(logits: NDArray[np.floating]) -> Points:
    return 1 / (1 + np.exp(-np.clip(logits, -30, 30, dtype=np.float64)))


def _sharpened(points: NDArray[np.float32], heat: NDArray[np.float32]) -> Points:
    """Each point moved to the middle of its heat map's nearby peak, where there is one."""
    cells = len(heat)
    near = (points * cells / _POSE_SIDE).astype(int)[:, :, None] + np.arange(-_HEAT_RADIUS, _HEAT_RADIUS + 1)
    inside, near = (near >= 0) & (near < cells), near.clip(0, cells - 1)
    weights = _sigmoid(heat[near[:, 1, :, None], near[:, 0, None, :], np.arange(len(points))[:, None, None]])
    weights *= inside[:, 1, :, None] & inside[:, 0, None, :]
    along = np.stack([weights.sum(axis=1), weights.sum(axis=2)], axis=1)
    peaks = (along * near).sum(axis=2) / (along.sum(axis=2) + 1e-9) * _POSE_SIDE / cells
    return np.where(weights.max(axis=(1, 2))[:, None] >= _LEAST_HEAT, peaks, points)
