"""A cue that is shown, or seen, a little otherwise than it was taught."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

from algorithms.features.appearance import GeneralNetwork
from algorithms.features.extractor import FeatureExtractor
from algorithms.features.frame import FrameFeatures
from algorithms.features.hand_head import stretched
from algorithms.features.names import HAND
from algorithms.features.person import describe
from algorithms.features.posture import Posture
from daemon.common import models
from tests.algorithms.test_footage import front_end, photos_of, pupil  # noqa: F401
from tests.algorithms.test_people import FRAME, HANGING, Skeletons
from tests.rig.footage import FOOTAGE, Pupil, clip, still
from tests.rig.photos import room


def along(*places, seconds_each=0.6, rate=15):
    """One hand goes from rest through these places, and back to rest."""
    times = 0.5 + np.cumsum([0, 0.3, *[seconds_each] * (len(places) - 1), 0.3])
    for time in np.arange(0, times[-1] + 1, 1 / rate):
        yield time, [[np.interp(time, times, way) for way in np.transpose([HANGING, *places, HANGING])], HANGING]


@pytest.mark.parametrize("rate", [5, 15])
def test_a_motion_waits_while_it_may_be_the_beginning_of_a_longer_one(rate):
    short = (0.3, -0.2), (1.4, -0.2)
    paths = {"short": short, "long": (*short, (1.4, -0.2), (0.3, -0.2), (0.3, -1.0))}
    learner = Pupil(Skeletons())
    for name, places in paths.items():
        learner.learn(name, *(along(*places, seconds_each=seconds) for seconds in (0.5, 0.6, 0.7)))
    assert [learner.acts(along(*places, rate=rate), rate=rate) for places in paths.values()] == [["short"], ["long"]]


class Hands:
    """A front end whose pictures are close-up hands."""

    layout = "hands"

    def follow(self, hand, request, now):
        person = describe(FRAME, None, [hand], now)
        return FrameFeatures(FRAME, person.vectors, space=person.kind, person=person)


def test_a_hand_that_opens_and_closes_in_one_place_is_a_motion(photos):
    fist, palm = (front_end().look(photos_of("digits", digit, slice(1))[0]).person.hands[0] for digit in "05")

    def blend(share):
        return replace(fist, skeleton=(1 - share) * fist.skeleton + share * palm.skeleton)

    def opening(held):
        times = np.cumsum([1, 0.3, held, 0.3])
        return [(time, blend(np.interp(time, times, [0, 1, 1, 0]))) for time in np.arange(0, times[-1] + 1, 1 / 15)]

    learner = Pupil(Hands())
    learner.learn("open", *map(opening, (0.5, 0.6, 0.7)))
    assert learner.kinds == {"open": "motion"}
    assert [learner.acts(opening(0.65)), learner.acts(still(fist, 2))] == [["open"], []]


def test_a_sign_that_rises_is_known_wherever_a_slow_camera_cuts_it(pupil):  # noqa: F811
    sign = list(clip(FOOTAGE / "signs/help.mkv", rate=30))
    pupil.learn("help", sign[::2])
    assert pupil.acts(sign[::6], rate=5) == ["help"]


def figure(hands, knee=(0.3, 2.8), foot=(0.3, 4.0), legs_seen=1.0, lean=0.0):
    """The places are outwards and down, in shoulder widths."""
    pose = Skeletons().follow(hands, None, 0).body.pose
    joints, visibility = pose.joints - (320, 200), pose.visibility.copy()
    joints[25:29] = 60 * np.repeat([knee, foot], 2, axis=0) * np.tile([(1, 1), (-1, 1)], (2, 1))
    joints = joints @ cv2.getRotationMatrix2D((0, 0), lean, 1)[:, :2] + (320, 200)
    visibility[25:] = legs_seen
    skeleton = np.pad(joints / 60, ((0, 0), (0, 1)))
    skeleton[25:29, 2] = 2.8 - knee[1]  # a knee that looks higher is nearer
    posture = Posture(replace(pose, joints=joints, visibility=visibility, skeleton=skeleton), FRAME.shape)
    person = describe(FRAME, posture, [], 0)
    return FrameFeatures(FRAME, person.vectors, space=person.kind, person=person, peopled=True)


def standing(foot=0.3, legs_seen=1.0):
    """With the arms out, and the feet this far to the sides."""
    return figure([(2.0, 0.0)] * 2, ((0.3 + foot) / 2, 2.8), (foot, 4.0), legs_seen)


def accepts(learner, frame):
    learner.refit()
    return learner.learner.recogniser.classify(frame).accepted


def test_legs_count_in_a_pose_unless_they_are_at_ease_or_out_of_view():
    learner = Pupil(Skeletons())
    learner.learn("arms out", standing())
    shown = standing(0.6), standing(2.4, legs_seen=0.0), standing(2.4)
    assert [accepts(learner, frame) for frame in shown] == [True, True, False]


def test_an_object_is_known_though_the_pose_model_faintly_sees_a_body_in_it(vision_models):
    class Ghosts:
        def look(self, image):
            pose = replace(standing(legs_seen=0.2).body.pose, presence=0.99)
            return describe(image, Posture(pose, image.shape), [], 0)

    clutter = cv2.resize(room(np.random.default_rng(0)), FRAME.shape[1::-1])
    learner = Pupil(front_end())
    learner.learn("thing", front_end().look(clutter, people=False))
    haunted = FeatureExtractor(Ghosts(), GeneralNetwork(models.read(models.default_folder(), models.GENERAL)))
    assert (frame := haunted.look(clutter)).kind == "pose" and accepts(learner, frame)


def test_one_hand_of_two_names_the_nearest_cue_but_does_not_act(pupil):  # noqa: F811
    hands = {digit: [cv2.resize(photo, (200, 200)) for photo in photos_of("digits", digit, slice(4))] for digit in "25"}
    for digit, shown in hands.items():
        pupil.learn(digit, *(np.hstack([hand, hand[:, ::-1]]) for hand in shown[:3]))
    assert pupil.kinds == {"2": "two-hands", "5": "two-hands"}
    for digit, shown in hands.items():
        match = pupil.learner.recogniser.classify(front_end().look(shown[3]))
        assert pupil.learner.names[match.nearest] == digit and not match.accepted


def test_the_head_parts_like_hand_shapes_in_photos_that_it_was_not_fitted_on(photos):
    def parting(groups):
        within = sum(np.square(rows - rows.mean(axis=0)).sum(axis=1).mean() for rows in groups)
        return np.square(groups[0].mean(axis=0) - groups[1].mean(axis=0)).sum() / within

    four, five = (np.array([front_end().look(p).vectors[HAND] for p in photos_of("digits", d, slice(5))]) for d in "45")
    assert parting([stretched(four), stretched(five)]) > 1.2 * parting([four, five])
