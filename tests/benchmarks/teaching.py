"""OTP on video, and with simulated teachers. Arguments: the measures to take; all without any."""

import sys
import time
import tracemalloc
from itertools import chain

import cv2
import numpy as np

from hw.sensors.cards import CARDS
from hw.sensors.pictures import read_picture
from tests.benchmarks.peer import Peer
from tests.benchmarks.recognition import default_front_end
from tests.rig.classroom import ACTIONS, FPS, Classroom
from tests.rig.photos import CUES, files_by_cue, held_up, room

rng = np.random.default_rng(2027)
NOISE = rng.normal(0, 4, (480, 320, 3)).astype(np.int16)
DIGITS = files_by_cue(CUES / "digits")


def filmed(picture, seconds, sway=0.0):
    """With a sensor's noise, and swaying by that many pixels."""
    for frame in range(round(seconds * FPS)):
        shift = np.float32([[1, 0, sway * np.sin(frame / 5)], [0, 1, sway * np.sin(frame / 7) / 2]])
        moved = cv2.warpAffine(picture, shift, (320, 240), borderMode=cv2.BORDER_REPLICATE)
        yield cv2.add(moved, NOISE[(top := rng.integers(240)) : top + 240], dtype=cv2.CV_8U)


def hand(cue, scene):
    """Somebody's photo, in the middle of the scene."""
    picture = scene.copy()
    picture[20:220, 60:260] = cv2.resize(read_picture(rng.choice(DIGITS[cue])), (200, 200))
    return picture


def thing(cue, scene):
    return hand(cue, scene) if cue in DIGITS else held_up(cue, scene, rng)


def observe(classroom, cue, scene, name=None):
    if name:
        classroom.learner.name_showing(name)
    classroom.play("observe", chain(filmed(thing(cue, scene), 2.5, sway=2), filmed(scene, 0.6)))


def schooled(cues, scene, showings=3):
    classroom = Classroom(default_front_end())
    classroom.play("observe", filmed(scene, 1.5))
    for cue in cues:
        for _ in range(showings):
            observe(classroom, cue, scene, cue)
        classroom.learner.trainer.assign(classroom.learner.number(cue), "bark")
    classroom.learner.interrupt()
    classroom.refit()
    return classroom


def cue_free(scene):
    """Ten seconds of changing light: the room alone, a passer-by, moved furniture, or an untaught card."""
    kind, colour, speed = rng.integers(4), rng.uniform(20, 230, 3).tolist(), rng.uniform(3, 12) * rng.choice([-1, 1])
    view = [scene, scene, room(rng), held_up(rng.choice(CARDS[10:14]), scene, rng)][kind]
    for index, frame in enumerate(filmed(view, 10, sway=rng.choice([0, 3]))):
        if kind == 1:
            x = round(160 + speed * (index - 75))
            cv2.ellipse(frame, (x, 190), (45, 110), 0, 0, 360, colour, -1)
            cv2.ellipse(frame, (x, 55), (22, 30), 0, 0, 360, (120, 150, 205), -1)
        yield cv2.convertScaleAbs(frame, alpha=1 + 0.35 * np.sin(index / 40))


def false_actions():
    classroom = schooled(["2", "5", "star", "arrow-left"], scene := room(rng))
    return f"{len(classroom.play('perform', chain.from_iterable(cue_free(scene) for _ in range(180))))} in 30 minutes"


def counting():
    results, front_end = [], default_front_end()
    for kind, cues in {"hands": list(DIGITS), "cards": CARDS}.items():
        right = 0
        for _ in range(10):
            classroom, scene, shown = (
                Classroom(front_end),
                room(rng),
                rng.permutation(cues)[: rng.integers(3, 9)],
            )
            classroom.play("observe", filmed(scene, 1))
            for cue in shown:
                observe(classroom, cue, scene)
            classroom.learner.interrupt()
            right += len(classroom.learner.cues) == len(shown)
        results.append(f"{kind} right in {right} of 10 runs")
    return ", ".join(results)


def one_by_one():
    front_end, letters = default_front_end(), files_by_cue(CUES / "letters")
    frames = [
        [front_end.look(read_picture(file)) for file in rng.permutation(files)[:15]] for files in letters.values()
    ]
    at_once, in_turn = Classroom(front_end), Classroom(front_end)
    at_once.learner.recogniser.teach([seen[:5] for seen in frames])
    at_once.refit()
    for seen in frames:
        in_turn.learner.recogniser.teach([seen[:5]])
        in_turn.refit()
    errors = [
        np.mean(
            [
                getattr(classroom.learner.recogniser.classify(features), "nearest", 0) != cue
                for cue, seen in enumerate(frames, 1)
                for features in seen[5:]
            ]
        )
        for classroom in (in_turn, at_once)
    ]
    return "{:.1%} error one by one, {:.1%} all at once".format(*errors)


def trials():
    def wrong(paper, seed):
        classroom = Classroom(paper=paper, seed=seed)
        return classroom.train(1, ACTIONS[seed % 4], 0.1, 0.1, 0.1)

    ours, papers = (np.mean([wrong(paper, seed) for seed in range(1000, 1400)]) for paper in (False, True))
    return f"{ours:.1f} wrong trials; the paper's rule {papers:.1f}"


def cpu():
    results, peer = [], Peer()
    for kind, cues in {
        "hands": ["0", "2", "5"],
        "cards": ["star", "ring", "moon"],
        "mixed": ["2", "5", "star"],
    }.items():
        classroom = schooled(cues, scene := room(rng))
        video = []
        for cue in cues * 2:
            video += [*filmed(scene, 20 / 3), *filmed(thing(cue, scene), 10 / 3, sway=12)]
        peer.teach([[peer.look(frame)] for frame in video[:45]])
        start = time.process_time()
        decisions = classroom.play("perform", video)
        middle = time.process_time()
        for frame in video:
            peer.name(peer.look(frame))
        ours, theirs = middle - start, time.process_time() - middle
        delays = [count % 150 - 100 for count, _ in decisions]
        results.append(
            f"{kind}: {ours:.1f} s, the peer {theirs:.1f} s, {ours / theirs:.2f}; acts after {delays} frames"
        )
    return "\n  ".join(results)


def lettered(cue):
    card, place = np.full((240, 320, 3), 230, np.uint8), rng.integers((40, 140), (90, 190)).tolist()
    text = "ACEHKLMSTX"[cue % 10] + "ACEHKLMSTX"[cue // 10]
    return next(
        filmed(cv2.putText(card, text, place, cv2.FONT_HERSHEY_SIMPLEX, rng.uniform(3.5, 4.5), (40, 40, 40), 14), 1)
    )


def growth():
    results, front_end = [], default_front_end()
    for count in 10, 100:
        classroom = Classroom(front_end)
        frames = [[front_end.look(lettered(cue)) for _ in range(5)] for cue in range(count)]
        tracemalloc.start()
        classroom.learner.recogniser.teach(frames)
        classroom.refit()
        held = tracemalloc.get_traced_memory()[0]
        tracemalloc.stop()
        frames, start = [lettered(cue % 10) for cue in range(300)], time.process_time()
        classroom.play("perform", frames)
        results.append(f"{count} cues: {(time.process_time() - start) / 0.3:.1f} ms a frame, {held / 1e6:.0f} MB")
    return "; ".join(results)


if __name__ == "__main__":
    cv2.setNumThreads(1)
    for measure in false_actions, counting, one_by_one, trials, cpu, growth:
        if measure.__name__ in sys.argv[1:] or not sys.argv[1:]:
            print(f"{measure.__name__}: {measure()}", flush=True)
