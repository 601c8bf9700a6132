"""Finding people in real pictures, and the motions that a made-up skeleton draws."""

import math
from dataclasses import replace
from itertools import groupby

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from algorithms.features.frame import FrameFeatures
from algorithms.features.hands import HandFinder
from algorithms.features.motion import COLUMNS, PLACE, RAISED, READ, MotionSegmenter, Vigour, is_track
from algorithms.features.network import Window
from algorithms.features.people import PersonTracker
from algorithms.features.person import describe
from algorithms.features.pose import Pose, PoseFinder
from algorithms.features.posture import Posture
from algorithms.features.trajectory import Trajectory
from algorithms.otp.motion import MotionClassifier, MotionSource
from algorithms.otp.reasons import Reason
from algorithms.otp.store import PrototypeStore
from daemon.common import models
from hw.sensors.pictures import read_picture
from tests.rig.footage import FOOTAGE, Pupil, clip, joined, still
from tests.rig.photos import files_by_cue, noisy

FRAME, HANGING = np.zeros((480, 640, 3), np.uint8), np.array([0.7, 1.7])


class Skeletons:
    """A front end whose pictures are the places of a person's left and right hands, in shoulder widths outwards."""

    layout = "skeletons"

    def follow(self, hands, request, now):
        joints = np.zeros((33, 2))
        joints[:11] = 0, -0.6
        for arm, (hand, side) in enumerate(zip(hands, (1, -1), strict=True)):
            shoulder = np.array([0.5, 0])
            places = (0.2, -0.6), shoulder, (shoulder + hand) / 2 + (0.1, 0.2), hand, hand, hand, (0.3, 1.6), (0.3, 2.8)
            joints[np.add([7, 11, 13, 15, 17, 19, 23, 25], arm)] = np.multiply(places, (side, 1))
        pose = Pose(1.0, 60 * joints + (320, 200), np.ones(33), np.pad(joints, ((0, 0), (0, 1))), Window(0, 0, 1))
        return FrameFeatures(FRAME, {}, person=describe(FRAME, Posture(pose, FRAME.shape), [], now))


PATHS = {
    "wave": lambda turn: (1 + 0.45 * math.sin(turn), -0.2),
    "bounce": lambda turn: (1, 0.45 * math.sin(turn) - 0.2),
    "one way round": lambda turn: (1 + 0.45 * math.sin(turn), 0.45 * math.cos(turn) - 0.2),
    "the other way": lambda turn: (1 - 0.45 * math.sin(turn), 0.45 * math.cos(turn) - 0.2),
    "held up": lambda turn: (1, -0.2),
}


def gesture(name, seed=0, turns=2, seconds_a_turn=1.0, rate=15, arm=0):
    """From rest to rest. The path ends 0.8 s after the start, plus its own length."""
    rng, length = np.random.default_rng(seed), turns * seconds_a_turn
    phase, offset = rng.uniform(0, math.tau), rng.uniform(-0.1, 0.1, 2)
    for time in np.arange(0, length + 2.2, 1 / rate):
        place = np.add(PATHS[name](phase + math.tau * np.clip(time - 0.8, 0, length) / seconds_a_turn), offset)
        lifted = np.interp(time, [0.5, 0.8, length + 0.8, length + 1.1], [0, 1, 1, 0])
        hands = [HANGING + lifted * (place - HANGING) + rng.normal(0, 0.005, 2), HANGING]
        yield time, hands[::-1] if arm else hands


def knowing(*names):
    pupil = Pupil(Skeletons())
    for name in names:
        assert pupil.learn(name, *(gesture(name, seed) for seed in range(3))) is None
    return pupil


@pytest.mark.parametrize("rate", [5, 15, 30])
@pytest.mark.parametrize(("turns", "seconds_a_turn"), [(1.5, 0.9), (2, 1.4), (7, 1.0)])
def test_a_motion_acts_once_and_promptly_at_any_pace_and_frame_rate(rate, turns, seconds_a_turn):
    pupil = knowing(*(names := ["wave", "bounce", "one way round", "the other way"]))
    for name in names:
        ((time, decision),) = pupil.play("perform", gesture(name, 7, turns, seconds_a_turn, rate), alone=True)
        assert decision.cue == name
        assert time <= 0.8 + turns * seconds_a_turn + 0.4


def test_a_circle_the_other_way_another_motion_and_a_raised_hand_do_nothing():
    pupil = knowing("one way round")
    for name in "the other way", "wave", "bounce", "held up":
        assert pupil.acts(gesture(name, 7)) == []


def test_either_hand_may_wave_and_each_wave_acts():
    assert knowing("wave").acts(gesture("wave", 7, arm=1), gesture("wave", 8)) == ["wave", "wave"]


def test_raising_and_lowering_a_hand_is_no_motion():
    assert Pupil(Skeletons()).learn("up", gesture("held up")) is not None


def sweep(width, seconds, rate=15):
    """Both arms go overhead and down again, this far out to the sides."""
    for time in np.arange(0, seconds + 1.5, 1 / rate):
        angle = math.pi * math.sin(math.pi * np.clip((time - 0.5) / seconds, 0, 1))
        yield time, [(0.5 + width * math.sin(angle), 1.6 * math.cos(angle))] * 2


@pytest.mark.parametrize("rate", [5, 15])
def test_arms_that_sweep_overhead_are_told_apart_by_their_way_up(rate):
    pupil, widths = Pupil(Skeletons()), {"by the sides": 1.5, "in front": 0.0}
    for name, width in widths.items():
        assert pupil.learn(name, sweep(width, 1.6), sweep(width, 2.0)) is None
    assert [pupil.acts(sweep(width, 1.8, rate), rate=rate) for width in widths.values()] == [[name] for name in widths]


def test_an_unnamed_motion_is_a_cue_only_once_it_is_repeated():
    pupil, counts = Pupil(Skeletons()), []
    for seed, name in enumerate(["wave", "bounce", "wave", "wave", "wave"]):
        pupil.play("observe", gesture(name, seed), alone=True)
        counts.append(len(pupil.learner.cues))
    assert counts == [0, 0, 0, 1, 1]


def test_a_clip_that_ends_with_the_hand_still_moving_is_recognised():
    assert knowing("wave").acts(list(gesture("wave", 7))[:33]) == ["wave"]


def test_performing_teaches_nothing():
    pupil = knowing("bounce")
    for seed in range(4):  # each is cut short, as by a change of mode
        pupil.play("perform", list(gesture("wave", seed))[:35], alone=True)
    assert list(pupil.kinds) == ["bounce"]


def test_a_punished_motion_no_longer_acts_and_the_taught_one_still_does():
    pupil, slow = knowing("wave"), {"seed": 7, "seconds_a_turn": 2.0}
    assert pupil.play("perform", gesture("wave", **slow))
    assert pupil.learner.reject(pupil.now)
    assert (pupil.acts(gesture("wave", **slow)), pupil.acts(gesture("wave", 1))) == ([], ["wave"])


def reasons(pupil, frames):
    """Each change of the reason for not acting."""
    source, told = MotionSource(PrototypeStore("")), []
    kept = {cue: list(own) for cue, own in pupil.learner.recogniser.store.prototypes.items()}
    classifier = MotionClassifier(kept, {})
    for time, hands in frames:
        source.detect(pupil.front_end.follow(hands, None, time), time, classifier)
        told.append(source.reason)
    return [reason for reason, _ in groupby(told)]


def test_it_says_why_a_motion_does_not_act():
    down, unlike = Reason.HANDS_DOWN, Reason.UNLIKE_ANY
    assert reasons(knowing("wave"), gesture("bounce", 7)) == [down, unlike, down]
    assert reasons(knowing("wave"), gesture("wave", 7)) == [down, unlike, Reason.ALREADY_SEEN, down]
    twins = knowing("wave")
    twins.learn("twin", *(gesture("wave", seed) for seed in range(3)))
    assert Reason.TOO_LIKE_TWO in reasons(twins, gesture("wave", 7))


def test_motions_are_stored_whole():
    before, after = knowing("wave", "bounce").learner, Pupil(Skeletons())
    after.learner.restore(before.snapshot(), before.recogniser.snapshot())
    assert after.acts(gesture("bounce", 7)) == ["bounce"]


@settings(max_examples=60)
@given(arrays(np.float64, st.integers(0, 6).map(lambda steps: steps * 2 * COLUMNS), elements=st.floats(-2, 1100)))
def test_any_track_that_may_be_stored_can_be_compared(values):
    if is_track(values):
        trajectory = Trajectory(values.reshape(-1, 2, COLUMNS))
        assert 0 <= trajectory.distance(trajectory) < math.inf


@pytest.fixture(scope="module")
def finders(photos):
    palm, hand, detector, pose = (
        models.read(models.default_folder(), name)
        for name in (models.PALM, models.HAND, models.POSE_DETECTOR, models.POSE)
    )
    return HandFinder(palm, hand), PoseFinder(detector, pose)


@pytest.fixture
def photo(photos):
    return lambda folder, cue, index=0: read_picture(files_by_cue(photos / folder)[cue][index])


def test_a_far_person_is_found_in_any_corner(finders, photo):
    small = cv2.resize(photo("poses", "arms-out"), None, fx=0.55, fy=0.55, interpolation=cv2.INTER_AREA)
    down, across = np.subtract(FRAME.shape[:2], small.shape[:2])
    for top, left in (0, 0), (down, across), (0, across):
        image = cv2.copyMakeBorder(small, top, down - top, left, across - left, cv2.BORDER_REPLICATE)
        assert PersonTracker(*finders).look(image).kind == "pose"


def test_the_skeleton_lies_on_the_person(finders, photo):
    image = photo("hands-in-a-room", "palm")
    person = PersonTracker(*finders).look(image)
    skeleton, size = FrameFeatures(image, {}, person=person).skeleton, image.shape[1::-1]
    ((*hand,),) = skeleton.hands
    assert len(hand) == 21 and np.allclose(np.multiply(hand[0][0], size), person.hands[0].joints[0], atol=1)
    shoulders = person.posture.pose.joints[[11, 12]]
    assert any(np.allclose(np.multiply(bone, size), shoulders, atol=1) for bone in skeleton.body)
    assert FrameFeatures(image, {}).skeleton.body == ()


def test_a_thumb_down_is_a_hand_shape_though_it_lifts_the_elbow(finders, photo):
    kinds = [PersonTracker(*finders).look(photo("hands-in-a-room", "thumb-down", index)).kind for index in range(6)]
    assert kinds == ["hand"] * 6


def test_a_hand_lifted_high_is_a_hand_shape_at_a_desk_and_a_pose_across_the_room(finders, photo):
    image = photo("hands-in-a-room", "palm")
    person = PersonTracker(*finders).look(image)
    joints = person.posture.pose.joints.copy()
    (arm,) = person.posture.arms_of(person.hands)
    joints[15 + arm, 1] = joints[11 + arm, 1] - 1.2 * person.posture.size
    kinds = []
    for scale, hips_seen in (160 / person.posture.size, 0), (100 / person.posture.size, 1):
        seen = np.where(np.isin(range(33), [23, 24]), hips_seen, 1.0)
        pose = replace(person.posture.pose, joints=500 + scale * joints, visibility=seen)
        hand = replace(person.hands[0], joints=500 + scale * person.hands[0].joints)
        kinds.append(describe(image, Posture(pose, (3000, 3000, 3)), [hand], 0).kind)
    assert kinds == ["hand", "pose"]


def test_an_unchanged_frame_costs_no_network_and_becomes_steady(finders, photo):
    tracker, image, rng = PersonTracker(*finders), photo("hands-in-a-room", "palm"), np.random.default_rng(0)
    people = [tracker.follow(frame, time) for time, frame in still(image, 1)]
    runs = [finder.runs for finder in finders]
    later = [tracker.follow(noisy(frame, rng, 2), 1 + time) for time, frame in still(image, 1)]
    assert [finder.runs for finder in finders] == runs
    assert not people[0].steady and later[-1].steady and later[-1] is people[-1]


def test_of_two_people_the_one_who_shows_something_is_reported(finders, photo):
    shown, (_, bystander) = photo("hands-in-a-room", "palm"), next(clip(FOOTAGE / "signs" / "eat.mkv"))
    for pair in (shown, bystander), (bystander, shown):
        tracker, alone = PersonTracker(*finders), np.hstack([part * (part is bystander) for part in pair])
        frames = joined(still(alone, 1), still(np.hstack(pair), 1))
        people = [tracker.follow(frame, time) for time, frame in frames]
        assert not people[10].showing and people[-1].kind == "hand"


@pytest.mark.parametrize("shape", [(1, 1), (2, 640), (480, 3)])
def test_a_frame_of_any_shape_is_nobody(finders, shape):
    tracker, rng = PersonTracker(*finders), np.random.default_rng(0)
    frames = rng.integers(0, 256, (3, *shape, 3), np.uint8)
    assert [tracker.follow(frame, time) for time, frame in enumerate(frames)] == [None] * 3


@pytest.mark.parametrize(("hips_seen", "raised"), [(0, 1), (1, 2)])
def test_at_a_desk_an_arm_whose_hand_is_never_read_takes_no_part_in_a_motion(finders, photo, hips_seen, raised):
    person, segmenter = PersonTracker(*finders).look(photo("hands-in-a-room", "palm")), MotionSegmenter()
    (hand,), pose, scale = person.hands, person.posture.pose, 100 / person.posture.size
    (arm,) = person.posture.arms_of(person.hands)
    joints, middle = scale * pose.joints, scale * pose.joints[[11, 12], 0].mean()
    for joint in 13, 15, 17, 19:  # the other arm mirrors it
        joints[joint + 1 - arm] = 2 * middle - joints[joint + arm, 0], joints[joint + arm, 1]
    posture = Posture(
        replace(pose, joints=joints, visibility=np.where(np.isin(range(33), [23, 24]), hips_seen, 1.0)), (900, 900, 3)
    )
    for step in range(20):
        waving = replace(hand, joints=scale * hand.joints + np.array([30 * math.sin(step), 0]))
        segmenter.update(describe(FRAME, posture, [waving], step / 10), step / 10)
    assert np.count_nonzero(segmenter.finish().tracks[0][..., RAISED].any(axis=0)) == raised


def test_a_motions_hand_may_be_put_on_either_arm():
    track = np.zeros((12, 2, COLUMNS))
    track[:, 0, :3], track[:, 0, 3] = 1, np.linspace(0.2, 1.2, 12)
    track[:, 0, 5:] = 1, 1.8, 1.8, 1.8, 1.8, 0.5, -0.7, 0.6, 0.2
    assert Trajectory(track).distance(Trajectory(track[:, ::-1])) < 1e-6
    assert Trajectory(track).distance(Trajectory(track[::-1])) > 1


def test_at_a_desk_a_hand_that_crosses_the_face_keeps_its_path_though_the_body_jumps(finders, photo):
    person, segmenter = PersonTracker(*finders).look(photo("hands-in-a-room", "palm")), MotionSegmenter()
    (hand,), pose, scale = person.hands, person.posture.pose, 60 / person.posture.size
    joints, visibility = scale * pose.joints, np.where(np.isin(range(33), [23, 24]), 0, 1.0)
    at_the_nose = 1.5 * scale * (hand.joints - hand.middle) + joints[0]
    for step in range(11):
        jump = np.array([0, 30 * (step in (5, 6))])
        posture = Posture(replace(pose, joints=joints + jump, visibility=visibility), (900, 900, 3))
        crossing = replace(hand, joints=at_the_nose + np.array([4 * (step - 5), 0]))
        segmenter.update(describe(FRAME, posture, [crossing], step / 10), step / 10)
    motion = segmenter.finish()
    path = motion.tracks[0][..., PLACE][:, motion.tracks[0][0, :, READ].argmax()]
    assert np.ptp(path[:, 1]) < 0.2 < np.ptp(path[:, 0]) and motion.vigour is Vigour.BOLD
