"""Folders of photos and clips, as `otp teach` and `otp try-cues` read them and learn from them."""

import mimetypes
import os
import sys
import unicodedata
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from itertools import chain, islice
from pathlib import Path
from threading import get_ident

from algorithms.features.frame import FrameFeatures
from algorithms.features.image import Image
from algorithms.otp.playback import Clip, Player
from algorithms.otp.store import MOST_CUES
from daemon.common.errors import ConfigError, Refusal
from daemon.config.model import Config
from daemon.interfaces.cli.output import printable
from daemon.learners.cues import stored_learner
from daemon.learners.front_ends import FrontEndPlan
from hw.sensors.pictures import PictureError, read_picture
from hw.sensors.video import read_video

_CLUTTER = (".", "__MACOSX", "@eaDir")
_MORE_PICTURES, _MORE_CLIPS = (".webp", ".jfif", ".avif"), (".mkv", ".m4v", ".mts", ".webm")  # than `mimetypes` knows
_MOST_CORES = 4
_FRAMES_A_SECOND = 15

Item = FrameFeatures | Clip
Lessons = dict[str, list[Path]]


def files_under(folder: Path) -> list[Path]:
    if folder.is_file():
        return [folder]
    if not folder.is_dir():
        raise ConfigError(f"{folder}: there is no such folder")
    found = []
    for parent, folders, names in os.walk(folder, followlinks=True):
        folders[:] = sorted(name for name in folders if not name.startswith(_CLUTTER))
        files = (Path(parent, name) for name in sorted(names) if not name.startswith("."))
        found += [file for file in files if _is_a("image", _MORE_PICTURES, file) or _is_a("video", _MORE_CLIPS, file)]
    return found


def _is_a(kind: str, more: tuple[str, ...], file: Path) -> bool:
    return (mimetypes.guess_type(file.name.lower())[0] or "").startswith(kind) or file.suffix.lower() in more


def cue_of(file: Path, root: Path) -> str | None:
    parts = file.relative_to(root).parts
    return unicodedata.normalize("NFC", parts[0]) if len(parts) > 1 else None


def lessons_in(folder: Path) -> Lessons:
    lessons: Lessons = {}
    for file in files_under(folder):
        if cue := cue_of(file, folder):
            lessons.setdefault(cue, []).append(file)
    if not lessons:
        raise ConfigError(f"{folder} needs a folder of pictures or clips for each cue")
    if len(lessons) > MOST_CUES:
        raise Refusal(f"{folder} holds {len(lessons)} cues, and a robot knows at most {MOST_CUES}")
    return lessons


def read_all(config: Config, files: Iterable[Path]) -> Iterator[Item | PictureError]:
    """Photos are looked at on several cores, and only a few ahead of the caller. A clip is read as it is played."""
    plan = FrontEndPlan(config)
    front_end_of = cache(lambda thread: plan.load())

    def look(picture: Image) -> Item | PictureError:
        return front_end_of(get_ident()).look(picture)

    with ThreadPoolExecutor(min(_MOST_CORES, len(os.sched_getaffinity(0)))) as workers:
        ahead: deque[Future[Item | PictureError] | Clip | PictureError] = deque()
        for file in chain(files, [None]):
            try:
                if file and _is_a("video", _MORE_CLIPS, file):
                    ahead.append(read_video(file, _FRAMES_A_SECOND))
                elif file:
                    ahead.append(workers.submit(look, read_picture(file)))
            except PictureError as error:
                ahead.append(error)
            while len(ahead) > (2 * _MOST_CORES if file else 0):
                yield item.result() if isinstance(item := ahead.popleft(), Future) else item


def learn(config: Config, lessons: Lessons, items: Iterator[Item | PictureError]) -> tuple[Player, dict[int, str]]:
    """A new learner, and the lesson that each of its cues stands for. `items` begins with the lessons' files."""
    player = Player(stored_learner(config, {}), FrontEndPlan(config).load())
    taught = {cue: map(_readable, islice(items, len(files))) for cue, files in lessons.items()}
    try:
        names, advice = player.teach_all(taught)
    except PictureError as error:
        raise Refusal(str(error)) from None
    if not names:
        raise Refusal("nothing was learned: " + "; ".join(f"{cue}: {why}" for cue, why in advice.items()))
    for cue, why in advice.items():
        print(printable(f"otp: nothing was learned for {cue}: {why}"), file=sys.stderr)
    player.refit()
    return player, names


def _readable(item: Item | PictureError) -> Item:
    if isinstance(item, PictureError):
        raise item
    return item
