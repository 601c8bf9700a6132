"""What a person's joints say: which arms are raised, whether they face the camera, and a vector of the pose.

Places are in the body's own frame: from between the shoulders, with y towards the hips, in shoulder widths.
"""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from algorithms.features.hands import Hand
from algorithms.features.image import Box, Vector
from algorithms.features.limbs import FORESHORTENED, directions, legs_apart, pose_vector
from algorithms.features.network import Points, around
from algorithms.features.pose import Pose

# The pose model's joints. In each pair the person's own left comes first.
NOSE, EYES, EARS = 0, [2, 5], [7, 8]
SHOULDERS, ELBOWS, WRISTS, HIPS, KNEES = [11, 12], [13, 14], [15, 16], [23, 24], [25, 26]
ANKLES, _LITTLE_FINGERS, _INDEX_FINGERS = [27, 28], [17, 18], [19, 20]
_OUTWARDS = np.array([[1, 1], [-1, 1]])  # makes x grow away from the body, for either arm

_WIDTH_PER_TORSO = 0.6  # stands in for the shoulders' width when they are seen aslant
_VISIBLE, _CLEAR, _PLAINLY_VISIBLE, _SURELY_VISIBLE = 0.5, 0.8, 0.9, 0.95
_ACROSS_THE_ROOM = 80  # pixels across the shoulders
_SURELY_PRESENT, _CERTAINLY_PRESENT, _PLAINLY_PRESENT = 0.9, 0.99, 0.9999
_MORE_THAN_PRINT = 0.998  # the presence of nearly all bodies that the model sees on cartons is lower
_PRESENT_BY_ARMS = 0.997  # a bent body often hides its own legs
_PRESENT_IF_BENT, _PRESENT_IF_HIDDEN = 0.999, 0.99999  # the second, where a limb is less than surely visible
_MOST_LEAN, _MOST_YAW = math.radians(35), math.radians(55)
_LOWEST_NOSE, _SHORTEST_TORSO = -0.05, 0.85  # the bodies that the model sees in toys and fruit are often squatter
WAIST = 1.05  # a hand above this is raised
_CHEST = 0.7
_SPREAD_WRIST, _SPREAD_ELBOW = 1.2, 0.92  # further out than hanging arms go
_JOINED_WRISTS, _CLASPED = 0.85, 0.3
_WIDE_WRIST, _WIDE_ELBOW, _OVERHEAD = 1.3, (0.95, 0.55), -0.85  # where the arm says more than the hand does
_SHOULDER_HIGH, _HEAD_HIGH = 0.05, -0.3
_REACHING = 0.85  # an arm that looks this short, of its 1.5, is seen end on
_BENT_ARM = 1.05  # from the shoulder to the wrist
_AT_FACE = 0.5  # a hand this near the nose is eating, telephoning or propping the chin
_STRIKING_LEGS = 0.9  # further apart than in walking, or on a chair
_BENT, _LEVEL = math.radians(42), math.radians(20)  # a trunk's lean; from level, within which it may be lying down
_SEATED_THIGH = 0.65  # of its length, a thigh drops less than this when sitting


class Posture:
    def __init__(self, pose: Pose, frame_shape: tuple[int, ...]) -> None:
        self.pose, joints = pose, pose.joints
        self._frame_shape = frame_shape
        self._in_frame = ((joints >= 0) & (joints < frame_shape[1::-1])).all(axis=1)
        self.seen = (pose.visibility > _VISIBLE) & self._in_frame
        self._origin = joints[SHOULDERS].mean(axis=0)
        across, down = joints[SHOULDERS[0]] - joints[SHOULDERS[1]], joints[HIPS].mean(axis=0) - self._origin
        self.size = max(math.hypot(*across), _WIDTH_PER_TORSO * math.hypot(*down), 1.0)  # in pixels
        self._lean = math.atan2(-down[0], down[1])
        cos, sin = math.cos(self._lean), math.sin(self._lean)
        self._axes = np.array([[cos, -sin], [sin, cos]]) / self.size
        self.joints = self.place(joints)
        self.palms = (2 * joints[_INDEX_FINGERS] + joints[_LITTLE_FINGERS]) / 3  # in pixels

    def place(self, pixels: Points) -> Points:
        return (pixels - self._origin) @ self._axes

    @property
    def facing(self) -> bool:
        across = self.pose.skeleton[SHOULDERS[0]] - self.pose.skeleton[SHOULDERS[1]]
        return bool(abs(math.atan2(across[2], across[0])) < _MOST_YAW and self.joints[SHOULDERS[0], 0] > 0)

    @property
    def attentive(self) -> bool:
        """Upright, and turned towards the camera."""
        upright = abs(self._lean) < _MOST_LEAN and self.joints[NOSE, 1] < _LOWEST_NOSE
        human = self.joints[HIPS, 1].mean() > _SHORTEST_TORSO and self.pose.presence > _SURELY_PRESENT
        return bool(self.facing and upright and human)

    @property
    def real(self) -> bool:
        """A person, whichever way they face. The bodies that the model sees in objects and fists are crooked."""
        standing = abs(self._lean) < _MOST_LEAN and self.seen[[*SHOULDERS, *HIPS, *KNEES]].all()
        arms_seen = self.pose.visibility[[SHOULDERS, ELBOWS, WRISTS, HIPS]].max(axis=1).min() > _PLAINLY_VISIBLE
        least = _CERTAINLY_PRESENT if standing else _PRESENT_BY_ARMS if arms_seen else math.inf
        return self.attentive or self.pose.presence > least

    @property
    def certain(self) -> bool:
        """More than `real`: the model also sees upright bodies in print and clutter, but faintly."""
        clear = self.whole or (self.attentive and (self.pose.presence > _PLAINLY_PRESENT or self._cut))
        return self.real and clear and self.pose.presence > _MORE_THAN_PRINT

    @property
    def _cut(self) -> bool:
        """Whether the frame cuts off a body with two clear arms. One that is seen in a toy or a print ends with it."""
        return bool(not self._in_frame[KNEES].any() and self.pose.visibility[ELBOWS].min() > _CLEAR)

    @property
    def plain(self) -> bool:
        """A person beyond doubt, however they are bent."""
        least = _PRESENT_IF_BENT if self._limbs_seen > _SURELY_VISIBLE else _PRESENT_IF_HIDDEN
        return self.whole and self.pose.presence > least

    @property
    def whole(self) -> bool:
        """Seen from head to foot."""
        return self._limbs_seen > _PLAINLY_VISIBLE

    @property
    def _limbs_seen(self) -> float:
        """The visibility of the least visible part. One side may hide the other."""
        return float(self.pose.visibility[[SHOULDERS, ELBOWS, WRISTS, HIPS, KNEES, ANKLES]].max(axis=1).min())

    @property
    def near(self) -> bool:
        """Seen only from the waist up, where the pose model often misses a raised hand."""
        return not self.seen[HIPS].any()

    @property
    def far(self) -> bool:
        return self.size < _ACROSS_THE_ROOM

    def presents(self, arm: int) -> bool:
        """Whether the forearm stands upright beside the head, as when a hand is shown across a room."""
        across, down = self.joints[WRISTS[arm]] - self.joints[ELBOWS[arm]]
        return bool(-down > max(abs(across), FORESHORTENED) and _OVERHEAD < self.joints[WRISTS[arm], 1] < _CHEST / 2)

    @property
    def raised(self) -> list[int]:
        """The arms whose hands are above the waist, the higher first."""
        heights = self.place(self.palms)[:, 1]
        return [int(arm) for arm in np.argsort(heights) if heights[arm] < WAIST and self.seen[WRISTS[arm]]]

    def arms_of(self, hands: Sequence[Hand]) -> list[int]:
        """The arm that each hand is on."""
        gaps = np.array([np.linalg.norm(self.palms - hand.middle, axis=1) for hand in hands]).reshape(-1, 2)
        if len(hands) == 2:
            return [0, 1] if np.trace(gaps) <= np.trace(gaps[::-1]) else [1, 0]
        return gaps.argmin(axis=1).tolist()

    def unread(self, hands: Sequence[Hand], guesses: bool = False) -> list[int]:
        """The raised arms whose hands are not among these. A wrist without its elbow is often a guess."""
        read = self.arms_of(hands)
        return [arm for arm in self.raised if arm not in read and (guesses or self.seen[ELBOWS[arm]])]

    @property
    def posed(self) -> bool:
        """Whether the stance is striking, or the arms do anything but hang or lie in the lap.

        Of somebody turned aside, only wide arms count.
        """
        if self.striking:
            return True
        if not self.attentive:
            return self.real and self.wide
        if self.unread([]) or self.elbows_up.any():
            return True
        joined = self.seen[WRISTS].all() and np.subtract(*self.joints[WRISTS, 0]) < _JOINED_WRISTS
        return bool(not self._seated and (joined or self._spread))

    @property
    def striking(self) -> bool:
        """Whether the legs or the trunk are held as nobody does who stands, walks, sits on a chair or lies down."""
        bent = abs(self._lean) > _BENT and abs(abs(self._lean) - math.pi / 2) > _LEVEL
        return self.real and bool(bent or np.linalg.norm(legs_apart(self._legs)) > _STRIKING_LEGS)

    @property
    def elbows_up(self) -> NDArray[np.bool_]:
        return (self.joints[ELBOWS, 1] < _SHOULDER_HIGH) & self.seen[ELBOWS]

    @property
    def wide(self) -> bool:
        """Whether an arm is held out or up, which people do to show a pose rather than a hand."""
        (elbow_x, elbow_y), (wrist_x, wrist_y) = (self._outwards(pair).T for pair in (ELBOWS, WRISTS))
        lifted = (elbow_x > _WIDE_ELBOW[0]) & (elbow_y < _WIDE_ELBOW[1]) & (wrist_y < _SHOULDER_HIGH)
        lifted &= (wrist_x > _WIDE_ELBOW[0]) | (wrist_y < _HEAD_HIGH)  # a thumb down lifts the elbow too
        return bool((self.seen[ELBOWS] & ((wrist_x > _WIDE_WRIST) | (wrist_y < _OVERHEAD) | lifted)).any())

    @property
    def one_arm_bent(self) -> bool:
        """Whether one hand is held up near the head or the chest, and the other is down."""
        raised = self.raised
        return len(raised) == 1 and math.dist(*self.joints[[WRISTS[raised[0]], SHOULDERS[raised[0]]]]) < _BENT_ARM

    @property
    def reaching(self) -> bool:
        """Whether an arm points at the camera."""
        shoulders, elbows, wrists = (self.joints[pair] for pair in (SHOULDERS, ELBOWS, WRISTS))
        lengths = np.linalg.norm(elbows - shoulders, axis=1) + np.linalg.norm(wrists - elbows, axis=1)
        return bool((lengths[self.raised] < _REACHING).any())

    @property
    def clasped(self) -> bool:
        """Whether the wrists are together, as when holding a book or a telephone."""
        return bool(self.seen[WRISTS].all() and math.dist(*self.joints[WRISTS]) < _CLASPED)

    def deliberate(self, palms: Points, unread: bool = False) -> bool:
        """Whether this is unlike reading, eating, telephoning or folding one's hands. `palms` are the raised ones.

        Somebody who sits often has a hand before the chest. That is no cue if its shape is `unread`.
        """
        ears, nose = self.joints[EARS], self.joints[NOSE]
        if not (self.attentive and ears[1, 0] < nose[0] < ears[0, 0]):  # looking away
            return False
        places = self.place(palms)
        lowest = _SHOULDER_HIGH if unread and self._seated else _CHEST
        held_up = (places[:, 1] < lowest) & (np.linalg.norm(places - nose, axis=1) > _AT_FACE)
        return bool(self.wide or held_up.any() or (self._spread and not self._seated))

    def box(self) -> Box:
        margin = 0.5 * self.size
        return around(np.concatenate([self.pose.joints - margin, self.pose.joints + margin]), self._frame_shape)

    def vector(self) -> Vector:
        shoulders, elbows, wrists = (self.joints[pair] for pair in (SHOULDERS, ELBOWS, WRISTS))
        return pose_vector(shoulders, elbows, wrists, self._legs, self._lean)

    @property
    def _legs(self) -> Points:
        """The directions of the thighs, and of the shins. Those out of view hang. A hidden foot is guessed well."""
        in_view = self.seen[KNEES].any() & self._in_frame[[KNEES, ANKLES]].all(axis=1)
        limbs = directions(self.joints[[KNEES, ANKLES]] - self.joints[[HIPS, KNEES]])
        return np.where(in_view[:, None, None], limbs, (0, 1))

    @property
    def _spread(self) -> bool:
        wrists_out = self.seen[WRISTS] & (self._outwards(WRISTS)[:, 0] > _SPREAD_WRIST)
        elbows_out = self.seen[ELBOWS] & (self._outwards(ELBOWS)[:, 0] > _SPREAD_ELBOW)
        return bool((wrists_out | elbows_out).any())

    @property
    def _seated(self) -> bool:
        thighs = self.pose.skeleton[KNEES] - self.pose.skeleton[HIPS]
        return bool((self.seen[KNEES] & (thighs[:, 1] < _SEATED_THIGH * np.linalg.norm(thighs, axis=1))).any())

    def _outwards(self, pair: list[int]) -> Points:
        return self.joints[pair] * _OUTWARDS
