import numpy as np
import pytest

from algorithms.otp.trainer import FeedbackError
from algorithms.otp.trials import PUNISHMENT, REWARD, SILENCE
from hw.sensors.cards import CARDS
from tests.rig.classroom import ACTIONS, Classroom


def seen(room, card):
    return [decision.cue for _, decision in room.play("perform", [*room.card(card, 0.6), *room.card(None, 0.5)])]


def test_unnamed_cues_are_counted_rightly_though_shown_twice():
    room = Classroom()
    for card in CARDS[:6] * 2:
        room.play("observe", [*room.card(card, 2.5), *room.card(None, 0.5)])
    assert [cue["seen_enough"] for cue in room.learner.summary()] == [True] * 6


def test_a_cue_acts_within_five_frames_and_strangers_do_nothing():
    room = Classroom().observe_cards(taught := ["thumb-up", "thumb-down", "arrow-left"])
    for cue in room.learner.cues:
        room.learner.trainer.assign(cue, "bark")
    assert [seen(room, card) for card in [*taught, "arrow-right", "ring"]] == [[card] for card in taught] + [[], []]
    assert [count <= 5 for count, _ in room.play("perform", room.card("thumb-up", 3))] == [True]


def test_later_observation_leaves_a_trained_cue_as_it_was():
    room = Classroom().observe_cards(["star"])
    room.learner.trainer.assign(1, "wag")
    before = room.learner.recogniser.media(1)
    for card in ["star", *CARDS[:4]]:
        room.play("observe", [*room.card(card, 2.5), *room.card(None, 0.5)])
    assert room.learner.recogniser.media(1) == before and len(room.learner.cues) == 5


def test_cues_that_are_too_alike_are_pointed_out():
    room = Classroom().observe_cards(["star", "ring"]).observe_cards(["star"], name="sun")
    assert [cue["too_alike"] for cue in room.learner.summary()] == ["sun", None, "star"]


def test_conflicting_feedback_splits_a_cue():
    room, wanted = Classroom().observe_cards(["star", "ring"], name="both"), {"star": "bark", "ring": "wag"}
    for card in list(wanted) * 8:
        for _, decision in room.play("train", [*room.card(None, 0.5), *room.card(card, 0.8)]):
            room.learner.feedback(REWARD if decision.action == wanted[card] else PUNISHMENT, decision.trial, room.now)
    room.learner.interrupt()
    for card, action in wanted.items():
        decisions = room.play("perform", [*room.card(None, 2.2), *room.card(card, 0.8)])
        assert [decision.action for _, decision in decisions] == [action]


def test_undo_joins_a_cue_that_the_feedback_split():
    room, cards = Classroom().observe_cards(["star", "ring"], name="both"), iter(["star", "ring"] * 8)
    while len(room.learner.cues) == 1:
        card = next(cards)
        for _, decision in room.play("train", [*room.card(None, 0.5), *room.card(card, 0.8)]):
            room.learner.feedback(REWARD if card == "star" else PUNISHMENT, decision.trial, room.now)
    room.learner.undo()
    assert [cue["name"] for cue in room.learner.summary()] == ["both"]


@pytest.mark.parametrize("verdict", [REWARD, PUNISHMENT])
@pytest.mark.parametrize("gap", [0.05, 0.45, 0.9])
def test_repeated_presses_are_about_one_trial(verdict, gap):
    trainer = Classroom().learner.trainer
    ignored = trainer.start(1, None, 0)
    trainer.acted(0)
    trainer.wait(3)
    meant = trainer.start(2, None, 4)
    for now in 5 + gap * np.arange(4):
        assert trainer.feedback(verdict, None, now) is meant and trainer.next_due > now + gap
    assert trainer.undo() == (meant, verdict)
    assert trainer.record == {1: [ignored], 2: []} and ignored.verdict == SILENCE


def test_a_press_counts_at_once_where_it_names_its_trial_or_follows_a_new_one():
    trainer = Classroom().learner.trainer
    for now in 0.0, 0.31, 0.62:
        trial = trainer.start(1, None, now)
        assert trainer.feedback(PUNISHMENT, trial.number, now).verdict == PUNISHMENT
    trainer.feedback(PUNISHMENT, None, 0.7)
    trial = trainer.start(1, None, now := trainer.next_due)
    assert trainer.feedback(REWARD, None, now + 0.001) is trial


def test_undo_brings_back_the_verdict_before_and_a_cut_short_trial_expires():
    trainer = Classroom().learner.trainer
    trial = trainer.start(1, None, 0)
    trainer.feedback(REWARD, trial.number, 1)
    trainer.feedback(PUNISHMENT, trial.number, 2)
    assert trainer.undo() == (trial, PUNISHMENT) and trainer.action(1) == trial.action
    trainer.start(1, None, 10)
    trainer.interrupt()
    with pytest.raises(FeedbackError):
        trainer.feedback(PUNISHMENT, None, 60)


def test_one_reward_retrains_a_cue_whose_action_has_gone():
    trainer = Classroom().learner.trainer
    trainer.assign(1, "bark")
    trainer.assign(1, "wag")
    trainer.actions = ["rest", "bark"]
    assert trainer.action(1) is None
    trial = trainer.feedback(REWARD, trainer.start(1, None, 0).number, 1)
    assert trainer.action(1) == trial.action
    trainer.undo()
    trainer.actions = ACTIONS
    assert trainer.action(1) == "wag"


def test_one_stray_press_does_not_undo_a_cue_but_retraining_is_quick():
    room = Classroom()
    trainer = room.learner.trainer
    for _ in range(5):
        room.train(1, "wag")
    trainer.feedback(PUNISHMENT, trainer.start(1, None, room.now).number, room.now)
    assert room.learner.action(1) == "wag"
    assert room.train(1, "rest") <= 6 and room.learner.action(1) == "rest"


def test_a_late_press_is_credited_to_its_own_trial():
    trainer = Classroom().learner.trainer
    first = trainer.start(1, None, 0)
    trainer.acted(0)
    trainer.wait(3)
    trainer.start(2, None, 4)
    assert trainer.feedback(REWARD, None, 4.1) is first
    assert trainer.feedback(PUNISHMENT, None, 5).cue == 2


def test_an_imperfect_teacher_needs_few_trials():
    wrong = [Classroom(seed=seed).train(1, ACTIONS[seed % 4], 0.1, 0.1, 0.1) for seed in range(200)]
    assert np.mean(wrong) <= 3.5


def show(room, card, seconds, mode="observe"):
    return [decision.cue for _, decision in room.play(mode, room.card(card, seconds))]


def recognised(room, cards):
    room.learner.interrupt()
    for cue in room.learner.cues:
        room.learner.trainer.assign(cue, "bark")
    return {card: seen(room, card) for card in cards}


@pytest.mark.parametrize("lingers", [0.5, 3.0])
@pytest.mark.parametrize("pause", [0.0, 0.6])
@pytest.mark.parametrize("first_name", ["star", None])
def test_a_name_does_not_capture_what_was_already_in_view(first_name, pause, lingers):
    room = Classroom()
    room.learner.name_showing(first_name)
    room.play("observe", [*(star := list(room.card("star", 2.5 + lingers)))[:38]])
    room.learner.name_showing("ring")
    room.play("observe", [*star[38:], *room.card(None, pause), *room.card("ring", 2.5)])
    assert recognised(room, ["star", "ring"]) == {"star": [first_name or "cue-1"], "ring": ["ring"]}


def test_a_cue_may_be_shown_first_and_named_while_it_stays():
    room = Classroom()
    room.play("observe", (star := list(room.card("star", 5)))[:38])
    room.learner.name_showing("star")
    room.play("observe", star[38:])
    assert recognised(room, ["star"]) == {"star": ["star"]} and len(room.learner.cues) == 1


def test_a_punished_look_no_longer_acts_until_that_is_undone():
    room = Classroom().observe_cards(["star"])
    learner, frames = room.learner, list(room.card("star", 0.6))
    learner.trainer.assign(1, "bark")
    assert learner.reject(room.now) is None

    def acts():
        return len(room.play("perform", [*frames, *room.card(None, 0.5)]))

    assert acts() == 1 and learner.reject(room.now + 60) is None
    assert learner.reject(room.now) == learner.reject(room.now) == 1
    assert acts() == 0 and learner.action(1) == "bark"
    assert learner.undo_rejection() == 1 and learner.undo_rejection() is None
    assert acts() == 1


def test_punishing_a_true_showing_to_stop_its_action_does_little_harm():
    later = []
    for seed in range(4):
        room = Classroom(seed=seed).observe_cards(["star"])
        room.learner.trainer.assign(1, "bark")
        assert seen(room, "star") == ["star"] and room.learner.reject(room.now) == 1
        later += [seen(room, "star") for _ in range(5)]
    assert later.count(["star"]) >= 0.9 * len(later)
