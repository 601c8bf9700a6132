"""OTP's figures."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from PIL import Image, ImageOps

from algorithms.otp.dog import Dog
from algorithms.otp.exemplar import decode_picture
from algorithms.otp.trials import PUNISHMENT, REWARD
from daemon.config.model import Config
from daemon.core.front_ends import FrontEndPlan
from daemon.core.teaching import stored_dog
from daemon.state.store import Sections

_TILE, _TILES_IN_A_ROW = 96, 10


def draw_cues(config: Config, learning: Sections, folder: Path) -> Iterator[Path]:
    dog, plan = stored_dog(config, learning), FrontEndPlan(config)
    if not dog.cues:
        return
    if job := dog.recogniser.job(plan.layout):
        dog.recogniser.adopt(job(plan.load()))
    drawings = {"prototypes": _sheet(dog), "confusion": _confusion(dog), "training": _training(dog)}
    for name, figure in drawings.items():
        if figure:
            figure.savefig(path := folder / f"{name}.png")
            yield path


def _sheet(dog: Dog) -> Figure:
    rows = [dog.recogniser.pictures(cue)[:_TILES_IN_A_ROW] for cue in dog.cues]
    across = max(map(len, rows))
    sheet = Image.new("RGB", (across * _TILE, len(rows) * _TILE), "white")
    for row, pictures in enumerate(rows):
        for column, jpeg in enumerate(pictures):
            tile = ImageOps.pad(Image.fromarray(decode_picture(jpeg)[..., ::-1]), (_TILE - 4, _TILE - 4), color="white")
            sheet.paste(tile, (column * _TILE + 2, row * _TILE + 2))
    axes = (figure := Figure((across + 3, len(rows) + 0.6))).subplots()
    axes.imshow(sheet)
    labels = [f"{dog.names[cue]} → {dog.action(cue) or '?'}" for cue in dog.cues]
    axes.set(title="Prototypes by cue", xticks=[], yticks=(np.arange(len(rows)) + 0.5) * _TILE, yticklabels=labels)
    axes.set_frame_on(False)
    return figure


def _confusion(dog: Dog) -> Figure | None:
    if not (confusions := dog.recogniser.confusions()):
        return None
    counts = np.array([[confusions.get((shown, taken), 0) for taken in dog.cues] for shown in dog.cues])
    shares, names = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1), [dog.names[cue] for cue in dog.cues]
    axes = (figure := Figure((3.5 + 0.3 * len(names), 3 + 0.3 * len(names)))).subplots()
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    for row, column in zip(*np.nonzero(counts), strict=True):
        axes.text(
            column, row, counts[row, column], ha="center", va="center", color="wk"[bool(shares[row, column] < 0.5)]
        )
    axes.set_xticks(range(len(names)), names, rotation=90)
    axes.set_yticks(range(len(names)), names)
    axes.set(title="Each prototype, left out in turn", xlabel="taken for", ylabel="shown")
    return figure


def _training(dog: Dog) -> Figure | None:
    verdicts = {
        dog.names[cue]: [
            trial.verdict for trial in dog.trainer.record.get(cue, ()) if trial.verdict in (REWARD, PUNISHMENT)
        ]
        for cue in dog.cues
    }
    if not (trained := {name: marks for name, marks in verdicts.items() if marks}):
        return None
    axes = (figure := Figure((8, max(4, 0.22 * len(trained))))).subplots()
    lines = [axes.plot(np.cumsum([0, *marks]), marker="o", markersize=4, alpha=0.75)[0] for marks in trained.values()]
    figure.legend(lines, list(trained), loc="outside right upper")
    axes.set(title="Training", xlabel="the cue's answered trials", ylabel="rewards less punishments")
    for axis in axes.xaxis, axes.yaxis:
        axis.set_major_locator(MaxNLocator(integer=True))
    return figure
