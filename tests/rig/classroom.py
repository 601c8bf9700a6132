"""The OTP learner with no daemon: video frames in, on a clock of its own."""

import math

import numpy as np

from algorithms.features.extractor import FeatureExtractor
from algorithms.otp.learner import CueLearner
from algorithms.otp.trainer import FeedbackError
from algorithms.otp.trials import PUNISHMENT, REWARD
from hw.sensors.cards import Showing

FPS = 15
ACTIONS = ["rest", "bark", "wag", "bark+wag"]


class Classroom:
    def __init__(self, front_end=None, paper=False, seed=0):
        self.front_end, self.rng, self.now = front_end or FeatureExtractor(), np.random.default_rng(seed), 0.0
        self.learner = CueLearner(paper, self.front_end.layout, self.rng)
        self.learner.trainer.actions = ACTIONS

    def card(self, name, seconds):
        showing = Showing(name, self.rng)
        return (showing.frame() for _ in range(round(seconds * FPS)))

    def play(self, mode, frames):
        """The decisions, each with the number of frames that had been shown by then."""
        learner, decisions = self.learner, []
        for count, image in enumerate(frames, 1):
            self.refit()
            self.now += 1 / FPS
            features = self.front_end.follow(image, learner.recogniser.request(mode == "observe"), self.now)
            if decision := getattr(learner, mode)(features, self.now):
                decisions.append((count, decision))
        return decisions

    def refit(self):
        if job := self.learner.recogniser.job(self.front_end.layout):
            self.learner.recogniser.adopt(job(self.front_end))

    def observe_cards(self, cards, name=None):
        for card in cards:
            self.learner.name_showing(name or card)
            self.play("observe", [*self.card(card, 2.5), *self.card(None, 0.6)])
        self.learner.interrupt()
        self.refit()
        return self

    def train(self, cue, wanted, wrong=0.0, missed=0.0, late=0.0):
        """Gives the wrong trials before three right ones in a row. A late press comes after the wait has run out."""
        trainer, rng, presses, tried = self.learner.trainer, self.rng, [], []
        trainer.policy.begin([cue], trainer.actions)
        while (tried[-3:] != [wanted] * 3 and len(tried) < 300) or presses or trainer.current:
            self.now += 1 / FPS
            trainer.wait(self.now)
            while presses and min(presses)[0] <= self.now:
                presses.remove(press := min(presses))
                try:
                    trainer.feedback(press[1], None, self.now)
                except FeedbackError:
                    continue
            if not trainer.current and self.now >= trainer.next_due and tried[-3:] != [wanted] * 3 and len(tried) < 300:
                tried.append(trainer.start(cue, None, self.now).action)
                trainer.acted(self.now)
                slip = rng.choice(4, p=[wrong, missed, late, 1 - math.fsum([wrong, missed, late])])
                delay = trainer.feedback_seconds + rng.uniform(0.1, 2) if slip == 2 else rng.uniform(0.6, 1.8)
                presses += [(self.now + delay, REWARD if (tried[-1] == wanted) != (slip == 0) else PUNISHMENT)] * int(
                    slip != 1
                )
        return len(tried) - tried.count(wanted)
