"""Recording one cue at a time."""

from itertools import chain

import pytest

from algorithms.features.image import decode_picture
from algorithms.otp.recording import ANOTHER_IN_VIEW
from hw.sensors.cards import CARDS
from tests.rig.classroom import Classroom


def record(room, name, *showings):
    """Each showing is a card and its seconds. It stops where the daemon would, and gives the progress and advice."""
    room.learner.record(name, None)
    recording, advice = room.learner.examples.filer.recording, set()
    for frame in chain(*(room.card(*showing) for showing in showings)):
        if recording.progress < 1:
            room.play("observe", [frame])
            advice.add(room.learner.recogniser.advice)
    return recording.progress, advice - {None}


def cue_for(room, image):
    room.refit()
    match = room.learner.recogniser.classify(room.front_end.look(image))
    return room.learner.names[match.nearest] if match and match.accepted else None


@pytest.mark.parametrize("gap", [0, 0.6])
@pytest.mark.parametrize("first", range(0, 15, 3))
def test_three_cards_under_one_name_are_never_one_cue(first, gap):
    room, cards = Classroom(seed=first), CARDS[first : first + 3]
    _, advice = record(
        room, "sit", *chain(*zip(zip(cards, (2.6, 1.4, 1.4), strict=True), [(None, gap)] * 3, strict=True))
    )
    assert room.learner.end_recording(keep=True)
    assert [cue_for(room, next(room.card(card, 1))) for card in cards] == ["sit", None, None]
    assert any("something else" in line for line in advice)


def test_a_card_that_is_held_fills_the_meter_and_is_stored_only_at_the_end():
    room = Classroom()
    assert record(room, "sit", (None, 0.5), (CARDS[0], 4.5)) == (1, set())
    assert not room.learner.cues
    room.learner.end_recording(keep=True)
    assert [(cue["name"], cue["seen_enough"]) for cue in room.learner.summary()] == [("sit", True)]
    assert all(cue_for(room, decode_picture(picture)) == "sit" for picture in room.learner.recogniser.media(1))


def test_a_cancelled_recording_leaves_nothing():
    room = Classroom().observe_cards(CARDS[:1])
    before = room.learner.recogniser.media(1)
    for name in CARDS[0], "new":
        record(room, name, (CARDS[1], 3))
        assert room.learner.end_recording(keep=False) == 0
    assert (room.learner.names, room.learner.recogniser.media(1)) == ({1: CARDS[0]}, before)


def test_the_last_cue_left_in_view_is_not_recorded_as_the_next():
    room = Classroom().observe_cards(CARDS[:1])
    assert record(room, "next", (CARDS[0], 4), (None, 0.6), (CARDS[1], 4)) == (1, {ANOTHER_IN_VIEW})
    room.learner.end_recording(keep=True)
    assert [cue_for(room, next(room.card(card, 1))) for card in CARDS[:2]] == [CARDS[0], "next"]
