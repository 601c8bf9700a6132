"""`otp try-cues`: the daemon's recogniser on folders of pictures."""

import mimetypes
import os
import sys
import unicodedata
from collections import Counter, deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from itertools import chain, islice
from pathlib import Path
from threading import get_ident

from algorithms.features.frame import FrameFeatures
from algorithms.features.image import Image
from algorithms.otp.store import MOST_CUES
from daemon.common.errors import ConfigError, Refusal
from daemon.config.model import Config
from daemon.interfaces.cli.output import columns, printable, say
from daemon.learners.cues import stored_learner
from daemon.learners.front_ends import FrontEndPlan
from hw.sensors.pictures import PictureError, read_picture

_CLUTTER = (".", "__MACOSX", "@eaDir")
_MOST_CORES = 4


def pictures_under(folder: Path) -> list[Path]:
    if folder.is_file():
        return [folder]
    if not folder.is_dir():
        raise ConfigError(f"{folder}: there is no such folder")
    found = []
    for parent, folders, files in os.walk(folder, followlinks=True):
        folders[:] = sorted(name for name in folders if not name.startswith(_CLUTTER))
        found += [Path(parent, name) for name in sorted(files) if _names_a_picture(name.lower())]
    return found


def _names_a_picture(name: str) -> bool:
    kind = mimetypes.guess_type(name)[0] or ""
    return not name.startswith(".") and (kind.startswith("image/") or name.endswith((".webp", ".jfif", ".avif")))


def _cue_of(picture: Path, root: Path) -> str | None:
    parts = picture.relative_to(root).parts
    return unicodedata.normalize("NFC", parts[0]) if len(parts) > 1 else None


def _features(plan: FrontEndPlan, files: list[Path]) -> Iterator[FrameFeatures | PictureError]:
    """On several cores, each with networks of its own, and only a few pictures ahead of the caller."""
    front_end_of = cache(lambda thread: plan.load())

    def look(picture: Image | PictureError) -> FrameFeatures | PictureError:
        return picture if isinstance(picture, PictureError) else front_end_of(get_ident()).look(picture)

    with ThreadPoolExecutor(min(_MOST_CORES, len(os.sched_getaffinity(0)))) as workers:
        ahead: deque[Future[FrameFeatures | PictureError]] = deque()
        for file in files:
            try:
                ahead.append(workers.submit(look, read_picture(file)))
            except PictureError as error:
                ahead.append(workers.submit(look, error))
            if len(ahead) > 2 * _MOST_CORES:
                yield ahead.popleft().result()
        yield from (features.result() for features in ahead)


def _readable(features: FrameFeatures | PictureError) -> FrameFeatures:
    if isinstance(features, PictureError):
        raise Refusal(str(features))
    return features


def try_cues(config: Config, teach: Path, test: Path, as_json: bool) -> bool:
    """False if a picture could not be read."""
    lessons: dict[str, list[Path]] = {}
    for picture in pictures_under(teach):
        if cue := _cue_of(picture, teach):
            lessons.setdefault(cue, []).append(picture)
    if not lessons:
        raise ConfigError(f"{teach} needs a folder of pictures for each cue")
    if len(lessons) > MOST_CUES:
        raise Refusal(f"{teach} holds {len(lessons)} cues, and a robot knows at most {MOST_CUES}")
    if not (questions := pictures_under(test)):
        raise ConfigError(f"{test} holds no pictures")
    plan, recogniser, cues = FrontEndPlan(config), stored_learner(config, {}).recogniser, list(lessons)
    frames = _features(plan, [*chain(*lessons.values()), *questions])
    taught = recogniser.teach([list(map(_readable, islice(frames, len(files)))) for files in lessons.values()])
    if not (names := {number: cues[index] for number, index in taught.items()}):
        raise Refusal(f"nothing can be seen in the pictures under {teach}")
    for cue in sorted(set(cues) - set(names.values())):
        print(f"otp: nothing was learned from the pictures of {printable(cue)}", file=sys.stderr)
    if job := recogniser.job(plan.layout):
        recogniser.adopt(job(plan.load()))

    outcomes: list[tuple[str | None, str | None, str]] = []
    for picture, features in zip(questions, frames, strict=True):
        if isinstance(features, PictureError):
            print(f"otp: {printable(features)}", file=sys.stderr)
            continue
        match = recogniser.classify(features)
        nearest = names[match.nearest] if match else next(iter(names.values()))  # a blank is as near to any
        named, confidence = nearest if match and match.accepted else None, match.confidence if match else 0.0
        outcomes.append((shown := _cue_of(picture, test), named, nearest))
        if as_json or shown is None:
            result = {"file": str(picture), "cue": named, "nearest": nearest, "confidence": round(confidence, 4)}
            say(as_json, result, f"{picture}: {named or f'no cue; nearest {nearest}'} ({confidence:.2f})")
    if not as_json and (labelled := [outcome for outcome in outcomes if outcome[0]]):
        say(False, None, *_summary(labelled, cues))
    return len(outcomes) == len(questions)


def _summary(outcomes: list[tuple[str | None, str | None, str]], cues: list[str]) -> list[str]:
    counts = Counter((shown, named) for shown, named, _ in outcomes)
    rows = [
        [shown or "", *(str(counts[shown, named] or ".") for named in (*cues, None))]
        for shown in dict.fromkeys(shown for shown, _, _ in outcomes)
    ]
    lines = columns([["shown \\ named", *cues, "(none)"], *rows])
    if taught := [outcome for outcome in outcomes if outcome[0] in cues]:
        named, nearest = (sum(outcome[0] == outcome[part] for outcome in taught) / len(taught) for part in (1, 2))
        lines.append(f"accuracy {named:.1%} of {len(taught)} pictures; the nearest cue is right for {nearest:.1%}")
    if strangers := [named for shown, named, _ in outcomes if shown not in cues]:
        lines.append(f"untaught cues accepted: {1 - strangers.count(None) / len(strangers):.1%} of {len(strangers)}")
    return lines
