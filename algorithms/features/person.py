"""One person, or a close-up hand, in one frame: what they show, as vectors."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from algorithms.features.hands import Hand
from algorithms.features.image import Box, Image, Vector, widened
from algorithms.features.names import HAND, POSE, TWO_HANDS
from algorithms.features.network import Points, around
from algorithms.features.posture import WRISTS, Posture

SMALLEST_READABLE_BODY = 38  # pixels across the shoulders, at which a finger is two pixels wide
_ALWAYS_READ, _TOUCHING = 130, 0.6  # pixels across the shoulders; shoulder widths between two hands
_HELD_REACH = 0.8  # shoulder widths round a hand
_LEVEL = 0.6  # in shoulder widths: a hand further than this below the other takes no part
_GAP_WEIGHT = 0.3  # of the way from one hand to the other, beside their shapes
_HAND_JITTER, _ARM_JITTER, _STILL_SPEED = 0.037, 0.052, 0.18  # shoulder widths; the last, in a second
_FLICKER = 4.0  # pixels, by which the fingertips of a far hand seem to move
_CLOSE_UP_UNIT = 3.0  # hand windows that stand in for a shoulder width: a hand held close is held less still


@dataclass(frozen=True, eq=False)
class Person:
    posture: Posture | None  # None for a close-up hand with no body
    hands: tuple[Hand, ...]  # those that are raised and can be read, the higher first
    box: Box
    time: float
    showing: bool = False  # otherwise at rest, walking, sitting or turned away
    deliberate: bool = False  # showing, and unlike anything in daily life: fit to be learned without a name
    too_far: bool = False  # a hand is held up to be read, but is too small
    steady: bool = True  # the arms and hands have hardly moved since the last look
    frozen: bool = False  # they have not moved at all, which a hand in the middle of a gesture seldom manages
    doubtful: bool = False  # no look so far has ruled out that this body is only a pattern on an object
    vectors: Mapping[str, Vector] = field(default_factory=dict)  # by feature space; empty unless showing
    kind: str | None = None  # the space that this is best taken for
    held: Box | None = None  # where an object in the raised hands would be

    @property
    def unread_arms(self) -> list[int]:
        return _unread_arms(self.posture, self.hands) if self.posture and self.showing else []

    @property
    def presents_a_hand(self) -> bool:
        """From across a room. The arm may look like a pose, but the hand is meant to be read."""
        posture = self.posture
        return bool(
            posture and posture.far and HAND in self.vectors and posture.presents(*posture.arms_of(self.hands)[:1])
        )


def describe(image: Image, posture: Posture | None, hands: Sequence[Hand], now: float) -> Person:
    hands = sorted(hands, key=lambda hand: hand.middle[1])
    if posture is None:
        vectors = _hand_vectors(hands)
        box = around(np.concatenate([hand.joints for hand in hands]), image.shape)
        kind, held = next(iter(vectors)), widened(box, 0.7)
        return Person(
            None, tuple(hands), box, now, showing=True, deliberate=True, vectors=vectors, kind=kind, held=held
        )
    if not (hands or posture.posed):
        return Person(posture, (), posture.box(), now, doubtful=not posture.certain)

    palms = np.array([*(hand.middle for hand in hands), *posture.palms[_unread_arms(posture, hands)]]).reshape(-1, 2)
    level = palms[:, 1].min(initial=math.inf) + _LEVEL * posture.size
    palms, hands = palms[palms[:, 1] <= level], [hand for hand in hands if hand.middle[1] <= level]
    # With two hands up and one unread, the other must not pass for a one-handed cue.
    shapes = _hand_vectors(hands) if len(hands) >= len(palms) else {}
    reach = _HELD_REACH * posture.size
    # At a desk, a hand must be lifted high to be in the picture. From afar, an arm that is thrust forward is a pose.
    at_a_desk = posture.near and posture.size >= _ALWAYS_READ and not posture.elbows_up.all()
    by_arms = (posture.wide and not at_a_desk) or (posture.reaching and posture.far)
    return Person(
        posture,
        tuple(hands),
        posture.box(),
        now,
        showing=True,
        deliberate=posture.deliberate(palms, unread=not hands) and (TWO_HANDS in shapes or not posture.clasped),
        too_far=len(palms) == 1 and not by_arms and posture.size < SMALLEST_READABLE_BODY,
        doubtful=not (hands or posture.certain),
        vectors={POSE: posture.vector(), **shapes},
        kind=POSE if by_arms else next(iter(shapes), POSE),
        held=around(np.concatenate([palms - reach, palms + reach]), image.shape) if len(palms) else None,
    )


def _unread_arms(posture: Posture, hands: Sequence[Hand]) -> list[int]:
    """From close by, a raised hand is read unless the other hides it: elsewhere it is the pose model's mistake."""
    arms = posture.unread(hands)
    if hands and posture.size >= _ALWAYS_READ:
        return [arm for arm in arms if math.dist(posture.palms[arm], hands[0].middle) < _TOUCHING * posture.size]
    return arms


def movement(before: Person, after: Person) -> float:
    """Up to 1, the arms and hands were held still: in the picture, or else on the body, since the camera may move."""
    if (before.posture is None) != (after.posture is None) or len(before.hands) != len(after.hands):
        return math.inf
    old, new = _moving_parts(before), _moving_parts(after)
    if before.posture and after.posture:
        shifts = [(new - old) / after.posture.size, after.posture.place(new) - before.posture.place(old)]
    else:
        shifts = [(new - old) / (_CLOSE_UP_UNIT * after.hands[0].window().side)]
    moved = min(np.linalg.norm(shift, axis=-1).mean(axis=-1).max() for shift in shifts)
    flicker = _FLICKER / after.posture.size if after.posture else 0
    jitter = max(_HAND_JITTER, flicker) if after.hands else _ARM_JITTER
    return float(moved / (jitter + _STILL_SPEED * (after.time - before.time)))


def _moving_parts(person: Person) -> Points:
    """For each hand its fingertips, or for each arm its wrist."""
    if person.posture and not person.hands:
        return person.posture.pose.joints[WRISTS][:, None]
    return np.array([hand.tips for hand in sorted(person.hands, key=lambda hand: hand.middle[0])])


def single_hands(vectors: Mapping[str, Vector]) -> list[Vector]:
    """The vector of each hand, from those of a frame."""
    if TWO_HANDS in vectors:
        return np.split(vectors[TWO_HANDS][:-2].astype(np.float32) * np.float32(math.sqrt(2)), 2)
    return [vectors[HAND]] if HAND in vectors else []


def _hand_vectors(hands: Sequence[Hand]) -> dict[str, Vector]:
    if len(hands) < 2:
        return {HAND: hands[0].vector()} if hands else {}
    left, right = sorted(hands, key=lambda hand: not hand.mirrored)
    gap = np.tanh((left.middle - right.middle) / (left.window().side + right.window().side) * 2)
    shapes = np.concatenate([left.vector(), right.vector()]) / math.sqrt(2)
    return {TWO_HANDS: np.concatenate([shapes, _GAP_WEIGHT * gap], dtype=np.float32)}
