"""Finding a hand, following it, and describing its shape whoever's hand it is."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from algorithms.features.image import Box, Image, Vector, unit
from algorithms.features.network import Network, Points, Window, anchors, around, turn_towards

_PALM_SIDE, _HAND_SIDE = 192, 224
WRIST, MIDDLE_KNUCKLE, _RING_KNUCKLE = 0, 9, 13
_KNUCKLES, _TIPS = [5, 9, 13, 17], [4, 8, 12, 16, 20]
_REFERENCES = [*_TIPS, WRIST, 6, 10, 14, 18, 5, 13]
_STEADY_JOINTS = [0, 1, 2, 3, 5, 6, 9, 10, 13, 14, 17, 18]  # those that barely move as fingers curl
_STRAIGHT_FINGER, _THUMB_OUT, _SHARPNESS = 1.35, 0.75, 6  # in palm lengths, from the wrist and the ring knuckle
FINGER_BENDS = np.array([_THUMB_OUT, *[_STRAIGHT_FINGER] * 4])  # in `Hand.shape`: each is straight beyond this
DIRECTION = slice(-9, -5)  # in `Hand.vector`
_OVERLAPPING = 0.35  # of a hand's window: nearer than this is the same hand
_LEAST_PALM_LOGIT, _SECOND_PALM_LOGIT = -0.8, 0.0
_GLIMPSED, _TRACKED, _CONFIRMED = 0.5, 0.6, 0.75  # the presence that is asked at each stage
_SMALLEST_WINDOW = 16
_ANCHORS = anchors((24, 2), (12, 6))


@dataclass(frozen=True, eq=False)
class Hand:
    presence: float
    handedness: float
    joints: Points  # 21 x 2, in the frame's pixels
    skeleton: NDArray[np.float32]  # 21 x 3, in metres, as seen in the window
    embedding: Vector
    mirrored: bool

    @property
    def middle(self) -> Points:
        """Of the palm."""
        return self.joints[[WRIST, *_KNUCKLES]].mean(axis=0)

    @property
    def tips(self) -> Points:
        return self.joints[_TIPS]

    def covers(self, point: Points) -> bool:
        return math.dist(point, self.middle) < _OVERLAPPING * self.window().side

    def window(self) -> Window:
        """Where to look for it next. A left hand is mirrored, so that both hands give one shape."""
        knuckles = (self.joints[[5, 13]].mean(axis=0) + self.joints[MIDDLE_KNUCKLE]) / 2
        turn = turn_towards(self.joints[WRIST], knuckles)
        axes = np.array([[math.cos(turn), -math.sin(turn)], [math.sin(turn), math.cos(turn)]])
        upright = self.joints[_STEADY_JOINTS] @ axes
        low, high = upright.min(axis=0), upright.max(axis=0)
        x, y = axes @ ((low + high) / 2 - (0, 0.1 * (high - low)[1]))
        return Window(x, y, 2 * (high - low).max(), turn, self.mirrored != (self.handedness < 0.5))

    def near(self, other: Hand) -> bool:
        """Whether the other's window suits this one too."""
        mine, theirs = self.window(), other.window()
        return (
            mine.mirrored == theirs.mirrored
            and mine.offset(theirs) < 0.18
            and abs(math.remainder(mine.turn - theirs.turn, math.tau)) < 0.3
        )

    def box(self, image: Image) -> Box:
        return around(self.joints, image.shape)

    def shape(self) -> Points:
        """Briefly, for following through a motion: how far each finger reaches, and how the palm is turned."""
        reaches = self._reaches()
        fingers = [reaches[0, _REFERENCES.index(_RING_KNUCKLE)], *reaches[1:, _REFERENCES.index(WRIST)]]
        flat = self.skeleton[:, :2]
        pixels_a_metre = np.linalg.norm(self.joints - self.joints.mean(axis=0)) / np.linalg.norm(flat - flat.mean(0))
        along, across = self.joints[[MIDDLE_KNUCKLE, 5]] - self.joints[[WRIST, 17]]
        return np.concatenate([fingers, np.concatenate([along, across]) / (pixels_a_metre * self._palm_length())])

    def vector(self) -> Vector:
        reaches = self._reaches()
        # Nearly all or nothing, so that one more finger counts for far more than another person's hand does.
        fingers = 0.25 * np.tanh(_SHARPNESS * (reaches[1:, _REFERENCES.index(WRIST)] - _STRAIGHT_FINGER))
        thumb = 0.125 * np.tanh(_SHARPNESS * (reaches[:1, _REFERENCES.index(_RING_KNUCKLE)] - _THUMB_OUT))
        (along_x, along_y), flip = unit(self.joints[MIDDLE_KNUCKLE] - self.joints[WRIST]), -1 if self.mirrored else 1
        outline = (self.joints - self.joints.mean(axis=0)) @ [[along_x, -flip * along_y], [along_y, flip * along_x]]
        # Up and down always count. Left and right swap with the hand, so they only weigh enough to part two cues.
        direction = [0.25 * along_y, 0.25 * flip * along_x, 0.12 * along_x, 0.07 * flip * along_y]
        parts = unit(self.embedding), reaches.ravel() / 5, 0.6 * unit(outline), direction, fingers, thumb
        return np.concatenate(parts, dtype=np.float32)

    def _palm_length(self) -> float:
        return float(np.linalg.norm(self.skeleton[_KNUCKLES] - self.skeleton[WRIST], axis=1).mean())

    def _reaches(self) -> Points:
        """From each fingertip to some other joints, in palm lengths."""
        reaches = np.linalg.norm(self.skeleton[_TIPS, None] - self.skeleton[_REFERENCES], axis=-1)
        return np.asarray(reaches, np.float64) / self._palm_length()


class HandFinder:
    def __init__(self, palm_model: bytes, hand_model: bytes) -> None:
        self._palms, self._hands = Network(palm_model), Network(hand_model)

    @property
    def runs(self) -> int:
        return self._palms.runs + self._hands.runs

    def find(self, image: Image, views: Sequence[Window]) -> list[Hand]:
        """Up to two hands that the palm detector sees in these views."""
        hands: list[Hand] = []
        for window in self._palm_windows(image, views):
            if len(hands) < 2 and not any(hand.covers(np.array([window.x, window.y])) for hand in hands):
                hands = distinct([*hands, self.read(image, window)])
        return hands

    def read(self, image: Image, window: Window) -> Hand | None:
        """From a rough window, which is corrected until it suits the hand."""
        hand = self._measure(image, window)
        closer = self._again(image, hand) if hand.presence > _GLIMPSED else None
        if closer is None or closer.presence < _CONFIRMED:
            return None
        return closer if closer.near(hand) else self._again(image, closer) or closer

    def track(self, image: Image, last: Hand) -> Hand | None:
        hand = self._again(image, last)
        return hand if hand is None or hand.near(last) else self._again(image, hand)

    def _again(self, image: Image, last: Hand) -> Hand | None:
        window = last.window()
        if not _SMALLEST_WINDOW < window.side < 5 * max(image.shape):
            return None
        hand = self._measure(image, window)
        return hand if hand.presence > _TRACKED else None

    def _palm_windows(self, image: Image, views: Sequence[Window]) -> list[Window]:
        """The likeliest palm, then one elsewhere, and the first again if it may point another way."""
        found = []
        for view in views:
            boxes, logits = self._palms(view.cut(image, _PALM_SIDE))
            for anchor in np.flatnonzero(logits > _LEAST_PALM_LOGIT):
                points = boxes[anchor].reshape(9, 2)[[0, 2, 4]] + _ANCHORS[anchor] * _PALM_SIDE
                middle, wrist, knuckle = view.place(points, _PALM_SIDE)
                size, turn = float(boxes[anchor, 2:4].max()) * view.side / _PALM_SIDE, turn_towards(wrist, knuckle)
                x, y = middle + 0.5 * size * np.array([math.sin(turn), -math.cos(turn)])
                found.append((logits[anchor, 0], Window(x, y, 2.6 * size, turn)))
        if not found:
            return []
        (_, best), *others = sorted(found, key=lambda palm: -palm[0])
        elsewhere = [
            other
            for logit, other in others
            if logit > _SECOND_PALM_LOGIT and math.dist((other.x, other.y), (best.x, best.y)) > _OVERLAPPING * best.side
        ]
        turned = [other for _, other in others if abs(math.remainder(other.turn - best.turn, math.tau)) > 1]
        return [best, *elsewhere[:1], *turned[:1]]

    def _measure(self, image: Image, window: Window) -> Hand:
        joints, presence, handedness, skeleton, embedding = self._hands(window.cut(image, _HAND_SIDE))
        in_frame = window.place(joints.reshape(21, 3)[:, :2], _HAND_SIDE)
        return Hand(presence.item(), handedness.item(), in_frame, skeleton.reshape(21, 3), embedding, window.mirrored)


def distinct(hands: Iterable[Hand | None]) -> list[Hand]:
    """Less those that were not found, or were found twice."""
    kept: list[Hand] = []
    for hand in filter(None, hands):
        if not any(_same(hand, other) for other in kept):
            kept.append(hand)
    return kept


def _same(a: Hand, b: Hand) -> bool:
    return bool(np.linalg.norm(a.joints - b.joints, axis=1).mean() < 0.2 * max(a.window().side, b.window().side))
