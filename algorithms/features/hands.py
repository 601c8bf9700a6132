"""Finding a hand, following it, and describing its shape whoever's hand it is."""

import math
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from algorithms.features.image import Box, Image, Vector, unit
from algorithms.features.network import Network

_PALM_SIDE, _HAND_SIDE = 192, 224
_ZOOMS = (0.55, 1.0)  # the detector misses a hand that fills the frame, unless it is shrunk
WRIST, MIDDLE_KNUCKLE = 0, 9
_KNUCKLES, _TIPS = [5, 9, 13, 17], [4, 8, 12, 16, 20]
_REFERENCES = [*_TIPS, WRIST, 6, 10, 14, 18, 5, 13]
_STEADY_JOINTS = [0, 1, 2, 3, 5, 6, 9, 10, 13, 14, 17, 18]  # those that barely move as fingers curl
# The detector's anchors: two for each cell of a 24-cell grid, then six for each of a 12-cell one.
_ANCHORS = np.array(
    [
        ((x + 0.5) / cells, (y + 0.5) / cells)
        for cells, count in ((24, 2), (12, 6))
        for y in range(cells)
        for x in range(cells)
        for _ in range(count)
    ]
)


@dataclass(frozen=True)
class Window:
    """A square of the frame, turned so that the fingers point up."""

    x: float
    y: float
    side: float
    turn: float = 0.0
    mirrored: bool = False

    def to_frame(self, pixels: int) -> NDArray[np.float64]:
        scale = self.side / pixels
        cos, sin = scale * math.cos(self.turn), scale * math.sin(self.turn)
        flip = -1 if self.mirrored else 1
        axes = np.array([[flip * cos, -sin], [flip * sin, cos]])
        return np.column_stack([axes, (self.x, self.y) - axes.sum(axis=1) * pixels / 2])

    def cut(self, image: Image, pixels: int) -> NDArray[np.float32]:
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        crop = cv2.warpAffine(image, self.to_frame(pixels), (pixels, pixels), None, flags, cv2.BORDER_REPLICATE)
        return np.asarray(cv2.cvtColor(crop, cv2.COLOR_BGR2RGB), np.float32) * np.float32(1 / 255)


@dataclass(frozen=True)
class Hand:
    presence: float
    handedness: float
    joints: NDArray[np.float64]  # 21 x 2, in the frame's pixels
    skeleton: NDArray[np.float32]  # 21 x 3, in metres, as seen in the window
    embedding: Vector
    mirrored: bool

    def window(self) -> Window:
        """Where to look for it next. A left hand is mirrored, so that both hands give one shape."""
        knuckles = (self.joints[[5, 13]].mean(axis=0) + self.joints[MIDDLE_KNUCKLE]) / 2
        turn = _turn(self.joints[WRIST], knuckles)
        axes = np.array([[math.cos(turn), -math.sin(turn)], [math.sin(turn), math.cos(turn)]])
        upright = self.joints[_STEADY_JOINTS] @ axes
        low, high = upright.min(axis=0), upright.max(axis=0)
        x, y = axes @ ((low + high) / 2 - (0, 0.1 * (high - low)[1]))
        return Window(x, y, 2 * (high - low).max(), turn, self.mirrored != (self.handedness < 0.5))

    def near(self, other: "Hand") -> bool:
        """Whether the other's window suits this one too."""
        mine, theirs = self.window(), other.window()
        return (
            mine.mirrored == theirs.mirrored
            and math.dist((mine.x, mine.y), (theirs.x, theirs.y)) + abs(mine.side - theirs.side) < 0.18 * mine.side
            and abs(math.remainder(mine.turn - theirs.turn, math.tau)) < 0.3
        )

    def box(self, image: Image) -> Box:
        size = image.shape[1::-1]
        left, top, right, bottom = np.clip([self.joints.min(axis=0) / size, self.joints.max(axis=0) / size], 0, 1).flat
        return float(left), float(top), float(right), float(bottom)

    def vector(self) -> Vector:
        reaches = np.linalg.norm(self.skeleton[_TIPS, None] - self.skeleton[_REFERENCES], axis=-1)
        palm_length = np.linalg.norm(self.skeleton[_KNUCKLES] - self.skeleton[WRIST], axis=1).mean()
        (along_x, along_y), flip = unit(self.joints[MIDDLE_KNUCKLE] - self.joints[WRIST]), -1 if self.mirrored else 1
        outline = (self.joints - self.joints.mean(axis=0)) @ [[along_x, -flip * along_y], [along_y, flip * along_x]]
        # Up and down always count. Left and right swap with the hand, so they only weigh enough to part two cues.
        direction = [0.15 * along_y, 0.15 * flip * along_x, 0.07 * along_x, 0.04 * flip * along_y]
        parts = unit(self.embedding), reaches.ravel() / (5 * palm_length), unit(outline), direction
        return np.concatenate(parts, dtype=np.float32)


def _turn(wrist: NDArray[np.float64], knuckle: NDArray[np.float64]) -> float:
    return math.atan2(knuckle[0] - wrist[0], wrist[1] - knuckle[1])


class HandFinder:
    def __init__(self, palm_model: bytes, hand_model: bytes) -> None:
        self._palms, self._hands = Network(palm_model), Network(hand_model)

    def find(self, image: Image) -> Hand | None:
        """The hand that is held up: of two, the higher."""
        for window in self._palm_windows(image):
            hand = self._measure(image, window)
            if hand.presence > 0.5 and (closer := self.track(image, hand)) and closer.presence > 0.75:
                return self.track(image, closer) or closer
        return None

    def track(self, image: Image, last: Hand) -> Hand | None:
        window = last.window()
        hand = self._measure(image, window)
        return hand if hand.presence > 0.6 and 16 < window.side < 5 * max(image.shape) else None

    def _palm_windows(self, image: Image) -> list[Window]:
        height, width = image.shape[:2]
        found = []
        for zoom in _ZOOMS:
            view = Window(width / 2, height / 2, max(height, width) / zoom)
            boxes, logits = self._palms(view.cut(image, _PALM_SIDE))
            for anchor in np.flatnonzero(logits > -0.8):
                points = boxes[anchor].reshape(9, 2)[[0, 2, 4]] + _ANCHORS[anchor] * _PALM_SIDE
                middle, wrist, knuckle = np.column_stack([points, np.ones(3)]) @ view.to_frame(_PALM_SIDE).T
                size, turn = float(boxes[anchor, 2:4].max()) * view.side / _PALM_SIDE, _turn(wrist, knuckle)
                x, y = middle + 0.5 * size * np.array([math.sin(turn), -math.cos(turn)])
                found.append((logits[anchor, 0], Window(x, y, 2.6 * size, turn)))
        found.sort(key=lambda palm: -palm[0])
        if not found:
            return []
        best = found[0][1]
        for logit, other in found[1:]:
            if math.dist((other.x, other.y), (best.x, best.y)) > 0.35 * best.side:
                raised = logit > 0.5 and other.y < best.y and other.side > 0.6 * best.side
                return [other, best] if raised else [best, other]
        return [best, *(other for _, other in found[1:] if abs(math.remainder(other.turn - best.turn, math.tau)) > 1)][
            :2
        ]

    def _measure(self, image: Image, window: Window) -> Hand:
        joints, presence, handedness, skeleton, embedding = self._hands(window.cut(image, _HAND_SIDE))
        in_frame = np.column_stack([joints.reshape(21, 3)[:, :2], np.ones(21)]) @ window.to_frame(_HAND_SIDE).T
        return Hand(presence.item(), handedness.item(), in_frame, skeleton.reshape(21, 3), embedding, window.mirrored)
