"""Errors on single pictures, beside the peer on the same draws. Arguments: more folders of `<cue>/<picture>`."""

import sys
from pathlib import Path

import cv2
import numpy as np

from algorithms.otp.recogniser import CueRecogniser
from daemon.config.checking import checked
from daemon.config.file import ConfigFile
from daemon.learners.front_ends import FrontEndPlan
from hw.sensors.cards import CARDS, Showing
from hw.sensors.pictures import read_picture
from tests.benchmarks.peer import Peer
from tests.rig.photos import CUES, files_by_cue, held_up, noisy, perturbed, room

DRAWS, OPEN_DRAWS, PICTURES, SEED = 5, 20, 25, 2027


def default_front_end():
    return FrontEndPlan(checked(ConfigFile(), {})).load()


def picture_sets(rng, folders):
    for folder in [path for path in CUES.iterdir() if path.is_dir()] + folders:
        yield (
            folder.name,
            [[read_picture(f) for f in rng.permutation(files)[:PICTURES]] for files in files_by_cue(folder).values()],
        )
    yield "cards", [[Showing(card, rng).frame() for _ in range(PICTURES)] for card in CARDS]
    yield "cards in rooms", [[noisy(held_up(card, room(rng), rng), rng) for _ in range(PICTURES)] for card in CARDS]
    hands = files_by_cue(CUES / "digits").values()
    yield (
        "digits in clutter",
        [[cluttered(read_picture(f), rng) for f in rng.permutation(files)[:PICTURES]] for files in hands],
    )


def cluttered(photo, rng):
    """The hand cut out of its pale ground, before a drawn room."""
    photo, scene = cv2.resize(photo, (200, 200)), room(rng)
    skin = cv2.GaussianBlur(np.clip((photo[..., 2] - photo[..., 0].astype(np.float32) - 5) / 10, 0, 1), (0, 0), 1)[
        ..., None
    ]
    top, left = rng.integers((40, 120))
    patch = scene[top : top + 200, left : left + 200]
    patch[:] = skin * photo + (1 - skin) * patch
    return scene


def taught(front_end, frames_by_cue):
    recogniser = CueRecogniser(front_end.layout)
    indices = recogniser.teach(frames_by_cue)
    recogniser.adopt(recogniser.job(front_end.layout)(front_end))

    def classify(features):
        match = recogniser.classify(features)
        return (indices.get(match.nearest), match.accepted) if match else (None, False)

    return classify


def errors(front_end, peer, seen, rng):
    """Ours and the peer's, clean and perturbed, in percent. `seen` is by version, cue and picture."""
    wrong = []
    for _ in range(DRAWS):
        shown = [rng.permutation(len(pictures))[:5] for pictures in seen[0]]
        lessons = [[pictures[index] for index in own] for pictures, own in zip(seen[0], shown, strict=True)]
        classify = taught(front_end, [[ours for ours, _ in lesson] for lesson in lessons])
        peer.teach([[theirs for _, theirs in lesson] for lesson in lessons])
        wrong += [
            [(classify(version[cue][index][0])[0] != cue, peer.name(version[cue][index][1]) != cue) for version in seen]
            for cue, own in enumerate(shown)
            for index in set(range(len(seen[0][cue]))) - set(own)
        ]
    return 100 * np.mean(wrong, axis=0).T


def open_set(front_end, seen, rng):
    """With 3 cues of 15 pictures: the percent of their other pictures named, and of other cues' accepted."""
    named, accepted = [], []
    for _ in range(OPEN_DRAWS):
        cues = [
            [pictures[index][0] for index in rng.permutation(len(pictures))]
            for pictures in (seen[cue] for cue in rng.permutation(len(seen)))
        ]
        classify = taught(front_end, [frames[:15] for frames in cues[:3]])
        named += [classify(features) == (cue, True) for cue, frames in enumerate(cues[:3]) for features in frames[15:]]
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
