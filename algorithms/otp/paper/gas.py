"""The OTP paper's recogniser: each prototype of one GNG over thresholded pixels is a cue."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from algorithms.features.frame import FeatureRequest, FrameFeatures
from algorithms.features.image import encode_picture
from algorithms.features.names import PIXELS
from algorithms.features.pixels import HEIGHT, WIDTH
from algorithms.gng import GasRules, GrowingNeuralGas
from algorithms.otp.source import Confusions, CueSummary, Detection, Job, Match
from algorithms.snapshot import Snapshot, require

# The paper gives neither the winner's rate nor the size of the frames that its threshold of 6e7 is for.
# We take the Aibo's, and the rate at which a fourth cue least often drags away one of the first three.
_ERROR_TO_INSERT = 6e7 * WIDTH * HEIGHT / (208 * 160)
_RULES = GasRules(winner_rate=0.1, insert_every=1, insert_above_mean_error=_ERROR_TO_INSERT, max_prototypes=200)
_LATER_NEIGHBOUR_RATE = 0.001
_FRAMES_FOR_A_CUE = 25
_REQUEST = FeatureRequest()


class GasRecogniser:
    """Has the methods of `CueRecogniser`. A prototype's number is its serial plus one."""

    takes_names, advice = False, None

    def __init__(self) -> None:
        self.revision = 0
        self._gas = GrowingNeuralGas(WIDTH * HEIGHT, _RULES)

    @property
    def full(self) -> bool:
        return len(self._gas) >= _RULES.max_prototypes

    def request(self, observing: bool) -> FeatureRequest:
        return _REQUEST

    def cues(self) -> dict[int, CueSummary]:
        return {cue: CueSummary(1, True, None, "pixels") for cue in sorted(self._slots())}

    def new_cue(self) -> int:
        raise ValueError("the paper's learner finds its cues by itself")

    def observe(self, frame: FrameFeatures, now: float, named: int | None, trained: Collection[int]) -> int | None:
        self.revision += 1
        return self._number(self._gas.learn(frame.vectors[PIXELS]))

    def teach(self, pictures: Sequence[Sequence[FrameFeatures]]) -> dict[int, int]:
        for frames in pictures:
            for step in range(max(_FRAMES_FOR_A_CUE, len(frames))):
                self.observe(frames[step % len(frames)], 0, None, ())
        wins: defaultdict[int, Counter[int]] = defaultdict(Counter)
        for index, frames in enumerate(pictures):
            for frame in frames:
                wins[self._winner(frame)][index] += 1
        for cue in self._slots().keys() - wins:
            self.forget(cue)
        return {cue: counts.most_common(1)[0][0] for cue, counts in wins.items()}

    def classify(self, frame: FrameFeatures) -> Match | None:
        return Match(self._winner(frame), 0.0) if len(self._gas) else None

    def detect(self, frame: FrameFeatures, now: float) -> Detection | None:
        return Detection(self._winner(frame), 1.0, frame) if len(self._gas) else None

    def end_showing(self, naming: bool = False) -> None:
        if self._gas.steps:
            self._gas.rules = replace(self._gas.rules, neighbour_rate=_LATER_NEIGHBOUR_RATE)

    def forget(self, cue: int) -> None:
        self._gas.remove(self._slots()[cue])
        self.revision += 1

    def merge(self, cue: int, into: int) -> None:
        self.forget(cue)

    def split(self, cue: int, staying: Sequence[Any], leaving: Sequence[Any]) -> int | None:
        return None

    def nearest(self, cue: int) -> list[int]:
        """All cues, the nearest to this one first."""
        return [self._number(slot) for slot in self._gas.ranked(self._gas.weights[self._slots()[cue]])]

    def media(self, cue: int) -> list[bytes]:
        paper = 255 - self._gas.weights[self._slots()[cue]].reshape(HEIGHT, WIDTH)
        return [encode_picture(np.dstack([np.full_like(paper, 255), paper, paper]).astype(np.uint8))]

    def media_type(self, cue: int, index: int = 0) -> str:
        return "image/jpeg"

    def confusions(self) -> Confusions:
        return {}

    def job(self, layout: str) -> Job | None:
        return None

    def adopt(self, result: Any) -> None:
        """It has no jobs."""

    def snapshot(self) -> Snapshot:
        return self._gas.snapshot()

    def restore(self, snapshot: Snapshot) -> None:
        gas = GrowingNeuralGas.restored(snapshot)
        require(gas.weights.shape[1] == WIDTH * HEIGHT, f"a prototype should have {WIDTH * HEIGHT} pixels")
        require(max(len(gas), gas.rules.max_prototypes) <= _RULES.max_prototypes, "there are too many prototypes")
        self._gas = gas
        self.revision += 1

    def _slots(self) -> dict[int, int]:
        return {self._number(slot): slot for slot in self._gas.slots.tolist()}

    def _number(self, slot: int) -> int:
        return int(self._gas.serials[slot]) + 1

    def _winner(self, frame: FrameFeatures) -> int:
        return self._number(self._gas.ranked(frame.vectors[PIXELS])[0])
