"""Errors on single pictures of cards and objects, beside the peer. Arguments: more folders of `<cue>/<picture>`.

The peer is taught with and without the altered copies that we make, and is reported in its best setting.
"""

import sys
from collections import Counter, defaultdict
from functools import cache
from pathlib import Path

import cv2
import numpy as np

from algorithms.features.appearance import altered_copies
from algorithms.features.image import unit
from algorithms.otp.recogniser import CueRecogniser
from daemon.config.checking import checked
from daemon.config.file import ConfigFile
from daemon.learners.front_ends import FrontEndPlan
from hw.sensors.cards import CARDS, Showing
from hw.sensors.pictures import read_picture
from tests.benchmarks.peer import Peer
from tests.rig.photos import files_by_cue, held_up, noisy, perturbed, room

DRAWS, OPEN_DRAWS, PICTURES, SHOWN, SEED = 4, 12, 15, 5, 2027


def default_front_end():
    return FrontEndPlan(checked(ConfigFile(), {})).load()


def picture_sets(rng, folders):
    for folder in folders:
        yield (
            folder.name,
            [[read_picture(f) for f in rng.permutation(files)[:PICTURES]] for files in files_by_cue(folder).values()],
        )
    yield "cards", [[Showing(card, rng).frame() for _ in range(PICTURES)] for card in CARDS]
    yield "cards in rooms", [[noisy(held_up(card, room(rng), rng), rng) for _ in range(PICTURES)] for card in CARDS]


def taught(front_end, frames_by_cue):
    recogniser = CueRecogniser(front_end.layout)
    indices = recogniser.teach(frames_by_cue)
    recogniser.adopt(recogniser.job(front_end.layout)(front_end))

    def classify(features):
        match = recogniser.classify(features)
        return (indices.get(match.nearest), match.accepted) if match else (None, False)

    return classify


def peer_names(lessons, feature):
    """By setting. A lesson is a cue's pictures, each with the features of its altered copies after its own."""
    names = {}
    for copies, kept in ("", 1), (", copies", None):
        rows = [np.concatenate([features[:kept] for features in lesson]) for lesson in lessons]
        cues, order = np.repeat(range(len(rows)), list(map(len, rows))), np.argsort(-np.concatenate(rows) @ feature)
        names |= {f"{k}-NN{copies}": Counter(cues[order[:k]]).most_common(1)[0][0] for k in (1, 3)}
        names[f"mean{copies}"] = np.argmax([unit(own.mean(axis=0)) @ feature for own in rows])
    return names


def errors(front_end, peer, seen, rng):
    """Ours and the best peer's, clean and perturbed, in percent. `seen` is by version, cue and picture."""

    @cache
    def with_copies(cue, index):
        frame, feature = seen[0][cue][index]
        return np.array([feature, *map(peer.look, altered_copies(frame.image, rng))])

    ours, theirs = [[] for _ in seen], [defaultdict(list) for _ in seen]
    for _ in range(DRAWS):
        shown = [rng.permutation(len(pictures))[:SHOWN] for pictures in seen[0]]
        classify = taught(front_end, [[seen[0][cue][index][0] for index in own] for cue, own in enumerate(shown)])
        lessons = [[with_copies(cue, index) for index in own] for cue, own in enumerate(shown)]
        for version, our_errors, their_errors in zip(seen, ours, theirs, strict=True):
            for cue, own in enumerate(shown):
                for frame, feature in (pair for index, pair in enumerate(version[cue]) if index not in own):
                    our_errors.append(classify(frame)[0] != cue)
                    for setting, name in peer_names(lessons, feature).items():
                        their_errors[setting].append(name != cue)
    best = [min(map(np.mean, by_setting.values())) for by_setting in theirs]
    return 100 * np.mean(ours, axis=1), 100 * np.array(best)


def open_set(front_end, seen, rng):
    """With 3 cues of 5 pictures: the percent of their other pictures named, and of other cues' accepted."""
    named, accepted = [], []
    for _ in range(OPEN_DRAWS):
        cues = [
            [pictures[index][0] for index in rng.permutation(len(pictures))]
            for pictures in (seen[cue] for cue in rng.permutation(len(seen)))
        ]
        classify = taught(front_end, [frames[:SHOWN] for frames in cues[:3]])
        named += [
            classify(features) == (cue, True) for cue, frames in enumerate(cues[:3]) for features in frames[SHOWN:]
        ]
        accepted += [classify(features)[1] for frames in cues[3:] for features in frames[:5]]
    return (
        f"{100 * np.mean(named):.0f}" if named else "",
        f"{100 * np.mean(accepted):.0f}" if accepted and named else "",
    )


if __name__ == "__main__":
    cv2.setNumThreads(1)
    rng, front_end, peer = np.random.default_rng(SEED), default_front_end(), Peer()
    print("| pictures | cues | our error | the peer's | ratio | named | strangers accepted |\n" + "|---" * 7 + "|")
    for name, clean in picture_sets(rng, [Path(folder) for folder in sys.argv[1:]]):
        versions = clean, [[perturbed(picture, rng) for picture in pictures] for pictures in clean]
        seen = [[[(front_end.look(p), peer.look(p)) for p in pictures] for pictures in version] for version in versions]
        ours, theirs = errors(front_end, peer, seen, rng)
        pairs = [
            " / ".join(f"{x:.{digits}f}" for x in pair) for pair, digits in ((ours, 1), (theirs, 1), (ours / theirs, 2))
        ]
        print("| " + " | ".join([name, str(len(clean)), *pairs, *open_set(front_end, seen[0], rng)]) + " |", flush=True)
