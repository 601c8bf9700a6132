import numpy as np

from algorithms.otp.trials import PUNISHMENT, REWARD
from hw.sim.cards import CARDS
from tests.rig.classroom import ACTIONS, Classroom


def seen(room, card):
    return [deed.cue for _, deed in room.play("perform", [*room.card(card, 0.6), *room.card(None, 0.5)])]


def test_unnamed_cues_are_counted_rightly_though_shown_twice():
    room = Classroom()
    for card in CARDS[:6] * 2:
        room.play("observe", [*room.card(card, 2.5), *room.card(None, 0.5)])
    assert [cue["seen_enough"] for cue in room.dog.summary()] == [True] * 6


def test_a_cue_acts_within_five_frames_and_strangers_do_nothing():
    room = Classroom().observe_cards(taught := ["thumb-up", "thumb-down", "arrow-left"])
    for cue in room.dog.cues:
        room.dog.trainer.assign(cue, "bark")
    assert [seen(room, card) for card in [*taught, "arrow-right", "ring"]] == [[card] for card in taught] + [[], []]
    assert [count <= 5 for count, _ in room.play("perform", room.card("thumb-up", 3))] == [True]


def test_later_observation_leaves_a_trained_cue_as_it_was():
    room = Classroom().observe_cards(["star"])
    room.dog.trainer.assign(1, "wag")
    before = room.dog.recogniser.pictures(1)
    for card in ["star", *CARDS[:4]]:
        room.play("observe", [*room.card(card, 2.5), *room.card(None, 0.5)])
    assert room.dog.recogniser.pictures(1) == before and len(room.dog.cues) == 5


def test_cues_that_are_too_alike_are_pointed_out():
    room = Classroom().observe_cards(["star", "ring"]).observe_cards(["star"], name="sun")
    assert [cue["too_alike"] for cue in room.dog.summary()] == ["sun", None, "star"]


def test_conflicting_feedback_splits_a_cue():
    room, wanted = Classroom().observe_cards(["star", "ring"], name="both"), {"star": "bark", "ring": "wag"}
    for card in list(wanted) * 8:
        for _, deed in room.play("train", [*room.card(None, 0.5), *room.card(card, 0.8)]):
            room.dog.feedback(REWARD if deed.action == wanted[card] else PUNISHMENT, deed.trial, room.now)
    assert sorted(cue["action"] for cue in room.dog.summary()) == ["bark", "wag"]


def test_one_stray_press_does_not_undo_a_cue_but_retraining_is_quick():
    room = Classroom()
    trainer = room.dog.trainer
    for _ in range(5):
        room.train(1, "wag")
    trainer.feedback(PUNISHMENT, trainer.start(1, None, room.now).number, room.now)
    assert room.dog.action(1) == "wag"
    assert room.train(1, "rest") <= 6 and room.dog.action(1) == "rest"


def test_a_late_press_is_credited_to_its_own_trial():
    trainer = Classroom().dog.trainer
    first = trainer.start(1, None, 0)
    trainer.acted(0)
    trainer.wait(3)
    trainer.start(2, None, 4)
    assert trainer.feedback(REWARD, None, 4.1) is first
    assert trainer.feedback(PUNISHMENT, None, 5).cue == 2


def test_an_imperfect_teacher_needs_few_trials():
    wrong = [Classroom(seed=seed).train(1, ACTIONS[seed % 4], 0.1, 0.1, 0.1) for seed in range(200)]
    assert np.mean(wrong) <= 3.5
