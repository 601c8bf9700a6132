"""Poses of the whole body, and what must not pass for a cue."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

from algorithms.features import limbs
from algorithms.features.extractor import FeatureExtractor
from algorithms.features.names import POSE
from algorithms.features.person import describe
from algorithms.features.posture import Posture
from algorithms.features.tracks import Track, adopt
from algorithms.otp.source import Match
from algorithms.otp.still.debouncer import Debouncer
from tests.algorithms.test_footage import front_end, photos_of, pupil  # noqa: F401
from tests.algorithms.test_other_showings import accepts, figure, standing
from tests.algorithms.test_people import FRAME, HANGING, Skeletons
from tests.rig.footage import Pupil

DOWN = [HANGING] * 2
BUTTERFLY, ON_A_CHAIR = {"knee": (1.5, 1.7), "foot": (0.1, 2.1)}, {"knee": (0.5, 1.9), "foot": (0.45, 3.1)}


def knowing(*frames):
    learner = Pupil(Skeletons())
    assert learner.learn("pose", *frames) is None
    return learner


@pytest.mark.parametrize("stance", [BUTTERFLY, {"lean": 55}])
def test_a_striking_stance_is_a_pose_with_the_hands_down_but_only_by_name(stance):
    frame = figure(DOWN, **stance)
    learner = knowing(frame)
    assert learner.kinds == {"pose": "pose"} and accepts(learner, frame) and not frame.deliberate


@pytest.mark.parametrize("stance", [{}, ON_A_CHAIR, {"lean": 25}, {"lean": 90}])
def test_standing_sitting_and_lying_cannot_be_taught(stance):
    assert "at rest" in Pupil(Skeletons()).learn("rest", figure(DOWN, **stance))


def test_a_pose_counts_to_either_side_only_once_it_was_shown_to_both():
    def pointing(height):
        return [figure(hands) for hands in ([(2.0, height), HANGING], [HANGING, (2.0, height)])]

    (left, right), (high_left, high_right), (low_left, _) = map(pointing, (0.0, -0.3, 0.3))
    assert not accepts(knowing(left, high_left), right)
    learner = knowing(left, low_left, high_right)
    mirror_images = [learner.refit() or learner.learner.recogniser.classify(f) for f in (high_left, high_right)]
    assert mirror_images[0].accepted and mirror_images[0].distance == pytest.approx(mirror_images[1].distance, abs=0.01)


def test_from_behind_left_and_right_may_be_mixed_up():
    frame = figure([(2.0, 0.0), (0.5, -1.5)])
    pose, order = frame.body.pose, [*range(11), *(np.arange(11, 33).reshape(-1, 2)[:, ::-1].flat)]
    behind = Posture(replace(pose, joints=pose.joints[order], skeleton=pose.skeleton[order]), FRAME.shape)
    person = describe(FRAME, behind, [], 0)
    assert accepts(knowing(frame), replace(frame, vectors=person.vectors, person=person))


def test_a_hand_at_the_head_is_not_a_raised_arm():
    learner = knowing(figure([(1.2, -0.5), HANGING]))
    assert [accepts(learner, figure([hand, HANGING])) for hand in ((1.1, -0.4), (0.7, -0.65))] == [True, False]


def test_a_hand_before_the_chest_looks_meant_only_when_standing():
    hands = [(0.2, 0.5), HANGING]
    assert [figure(hands, **stance).deliberate for stance in ({}, ON_A_CHAIR)] == [True, False]


def former(frame, size):
    """As 0.2 (16 numbers) and 0.3.0 (22) stored it."""
    body = frame.body
    arms = figure([(2.0, 0.0)] * 2).vectors[POSE][:16]
    legs = limbs.directions(body.joints[[[25, 26], [27, 28]]] - body.joints[[[23, 24], [25, 26]]])
    return replace(frame, vectors={POSE: np.concatenate([arms, limbs.legs_apart(legs), (0, 0)])[:size]})


@pytest.mark.parametrize(("size", "foot", "looks"), [(16, 0.3, 0), (22, 0.3, 0), (22, 3.0, 1)])
@pytest.mark.parametrize("found_again", [True, False])
def test_a_pose_stored_by_an_earlier_release_still_acts(size, foot, looks, found_again):
    frame, after, pictures = standing(foot), Pupil(Skeletons()), []
    after.front_end.look = lambda picture: pictures.append(picture) or (frame if found_again else figure(DOWN))
    before = knowing(former(frame, size)).learner
    after.learner.restore(before.snapshot(), before.recogniser.snapshot())
    assert accepts(after, frame)
    after.learner.examples.set_kind(1, None)  # which asks for another fit
    assert accepts(after, frame) and len(pictures) == looks


@pytest.mark.parametrize(("presence", "body_stays"), [(0.85, True), (0.995, False)])
def test_a_plain_body_gives_way_only_to_a_sure_hand(photos, presence, body_stays):
    person, hand = (
        figure(DOWN, lean=130).person,
        front_end().look(photos_of("digits", "5", slice(1))[0]).person.hands[0],
    )
    joints = (hand.joints - hand.middle) * 400 / hand.window().side + (320, 200)
    tracks = [Track.of(person, FRAME)]
    adopt(replace(hand, joints=joints, presence=presence), FRAME, tracks, 0)
    assert [bool(track.person.posture) for track in tracks] == [body_stays]


@pytest.mark.parametrize(("shift", "certain"), [(0, False), (150, True)])
def test_a_body_that_the_frame_cuts_off_is_no_toy(shift, certain):
    pose = figure(DOWN, legs_seen=0.1).body.pose
    assert (
        Posture(replace(pose, presence=0.999, joints=pose.joints + np.array([0, shift])), FRAME.shape).certain
        == certain
    )


def test_a_figure_before_a_wall_that_proves_to_be_a_person_is_no_cue(pupil):  # noqa: F811
    class Late:
        """Finds the person after a second, as when the light comes on."""

        def restart(self): ...

        def follow(self, image, now, learning):
            return figure(DOWN).person if now > 1 else None

    wall = np.full_like(FRAME, 200)
    cv2.circle(wall, (320, 240), 120, (40, 60, 90), -1)
    wall = cv2.subtract(wall, np.uint8(np.indices(FRAME.shape)[0] // 3 * (wall < 200)))
    pupil.front_end = FeatureExtractor(Late(), front_end()._general)
    pupil.play("observe", [(frame / 5, wall if frame else np.full_like(FRAME, 200)) for frame in range(12)])
    assert pupil.kinds == {}


@pytest.mark.parametrize(
    ("distance", "paused_before", "seconds"), [(0.1, False, 0.2), (0.4, False, 0.4), (0.1, True, 0.2), (0.4, True, 1.2)]
)
def test_a_fair_match_waits_and_longer_while_the_hands_talk(distance, paused_before, seconds):
    def look(steady):
        frame = figure([(1.2, -0.5), HANGING])
        return replace(frame, person=replace(frame.person, steady=steady, frozen=steady))

    debouncer = Debouncer()
    debouncer.update(None, look(paused_before), -0.1, pause=False)
    times = (step / 10 for step in range(20))
    assert next(t for t in times if debouncer.update(Match(1, distance), look(t > 0), t, pause=False)) == seconds
