"""The OTP paper's tutor: complementary reinforcement backpropagation, with a network for each prototype."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from algorithms.otp.trials import ASSIGNED, REWARD, SILENCE, Record, Trial
from algorithms.snapshot import Snapshot, restore_generator

_REWARD_RATE, _PUNISHMENT_RATE = 0.2, 0.1
_BAND = 0.495, 0.505  # an output within it becomes 1 with a chance that rises across it
_OUTPUTS = 8  # the low ones spell the action's index: for the paper's four, bark and wag

Net = NDArray[np.float64]  # for each output, its weight from the one input, which is always 1, and its bias


class Networks:
    """A `Tutor`."""

    forgiving = False

    def __init__(self, record: Record, nearest: Callable[[int], list[int]], rng: np.random.Generator) -> None:
        self._record, self._nearest, self._rng = record, nearest, rng
        self._nets: dict[int, Net] = {}
        self._before: dict[int, Net | None] = {}  # by trial, for undo

    def choose(self, cue: int, actions: Sequence[str]) -> str:
        if self._acting_net(cue) is None:
            self._nets[cue] = self._random_net()
        return self.action(cue, actions) or actions[0]

    def action(self, cue: int, actions: Sequence[str]) -> str | None:
        net = self._acting_net(cue)
        if net is None:
            return None
        bits = _outputs(net)[: max(1, (len(actions) - 1).bit_length())] > 0.5
        return actions[int(bits @ (1 << np.arange(len(bits)))) % len(actions)]

    def learned(self, cue: int, actions: Sequence[str]) -> bool:
        verdicts = [trial.verdict for trial in self._record.get(cue, ()) if trial.verdict != SILENCE]
        return verdicts[-3:] == [REWARD] * 3 or verdicts[-1:] == [ASSIGNED]

    def begin(self, cues: Sequence[int], actions: Sequence[str]) -> None:
        if cues and not self._nets.keys() & cues:
            self._nets[cues[0]] = self._random_net()

    def judged(self, trial: Trial, actions: Sequence[str]) -> None:
        own, acting = self._nets.get(trial.cue), self._acting_net(trial.cue)
        self._before = {**dict(list(self._before.items())[-50:]), trial.number: own}
        if trial.verdict == ASSIGNED:
            bits = actions.index(trial.action) >> np.arange(_OUTPUTS) & 1
            self._nets[trial.cue] = np.tile(0.2 * bits[:, None] - 0.1, 2)
        elif acting is None or (own is None and trial.verdict != REWARD):
            self._nets[trial.cue] = self._random_net()
        elif own is None:
            self._nets[trial.cue] = acting
        elif trial.verdict != SILENCE:
            self._nets[trial.cue] = self._trained(own, rewarded=trial.verdict == REWARD)

    def undone(self, trial: Trial) -> None:
        before = self._before.pop(trial.number, self._nets.get(trial.cue))
        self.forget(trial.cue)
        if before is not None:
            self._nets[trial.cue] = before

    def forget(self, cue: int) -> None:
        self._nets.pop(cue, None)

    def snapshot(self) -> Snapshot:
        return {"nets": {str(cue): net for cue, net in self._nets.items()}, "rng": self._rng.bit_generator.state}

    def restore(self, snapshot: Snapshot) -> None:
        self._nets = {int(cue): net for cue, net in snapshot["nets"].items()}
        self._rng = restore_generator(snapshot["rng"])

    def _acting_net(self, cue: int) -> Net | None:
        """Its own, or else that of the nearest prototype that has one."""
        if cue in self._nets:
            return self._nets[cue]
        return next((self._nets[other] for other in self._nearest(cue) if other in self._nets), None)

    def _random_net(self) -> Net:
        return self._rng.uniform(-0.1, 0.1, (_OUTPUTS, 2))

    def _trained(self, net: Net, rewarded: bool) -> Net:
        outputs = _outputs(net)
        if rewarded:
            target, rate = outputs > 0.5, _REWARD_RATE
        else:
            target, rate = self._rng.random(_OUTPUTS) >= np.interp(outputs, _BAND, (0, 1)), _PUNISHMENT_RATE
        return net + rate * ((target - outputs) * outputs * (1 - outputs))[:, None]


def _outputs(net: Net) -> NDArray[np.float64]:
    return 1 / (1 + np.exp(-net.sum(axis=1)))
