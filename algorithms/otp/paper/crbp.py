"""The OTP paper's policy: complementary reinforcement backpropagation, with a network for each prototype."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np
from numpy.typing import NDArray

from algorithms.otp.trials import ASSIGNED, REWARD, SILENCE, Record, Trial
from algorithms.snapshot import GeneratorState, Snapshot, Stored, array, dump, key, load, require, restore_generator

_REWARD_RATE, _PUNISHMENT_RATE = 0.2, 0.1
_BAND = 0.495, 0.505  # an output within it becomes 1 with a chance that rises across it
_OUTPUTS = 8  # the low ones spell the action's index: for the paper's four, bark and wag
_UNDO_DEPTH = 50  # trials whose verdict can still be changed


@dataclass(frozen=True)
class Net(Stored):
    # For each output, its weight from the one input, which is always 1, and its bias.
    weights: Annotated[NDArray[np.float64], array("f", 2)] = key("weights")
    actions: list[str] = key("actions")  # that the outputs count through; format 1 did not store them

    def validate(self) -> None:
        require(self.weights.shape == (_OUTPUTS, 2), f"a network has {_OUTPUTS} outputs, with two weights each")

    @property
    def outputs(self) -> NDArray[np.float64]:
        return 1 / (1 + np.exp(-self.weights.sum(axis=1)))

    @property
    def action(self) -> str:
        bits = self.outputs[: max(1, (len(self.actions) - 1).bit_length())] > 0.5
        return self.actions[int(bits @ (1 << np.arange(len(bits)))) % len(self.actions)]


@dataclass
class _Saved(Stored):
    nets: dict[int, Net] = key("nets")
    rng: GeneratorState = key("rng")
    before: dict[int, Net | None] = key("before", factory=dict)


class CrbpPolicy:
    """An `ActionPolicy`."""

    reassigns_presses = False

    def __init__(self, record: Record, nearest: Callable[[int], list[int]], rng: np.random.Generator) -> None:
        self._record, self._nearest, self._rng = record, nearest, rng
        self._nets: dict[int, Net] = {}
        self._before: dict[int, Net | None] = {}  # by trial, for undo
        self._last_answered = 0

    def choose(self, cue: int, actions: Sequence[str]) -> str:
        if (action := self.taught(cue, actions)) not in actions:
            self._nets[cue] = self._random_net(actions)
            return self._nets[cue].action
        assert action
        if (net := self._acting_net(cue)) and net.actions != list(actions):
            self._nets[cue] = _net_for(action, actions)
        return action

    def taught(self, cue: int, actions: Sequence[str]) -> str | None:
        if (net := self._acting_net(cue)) and not net.actions:
            self._nets = {cue: replace(net, actions=net.actions or list(actions)) for cue, net in self._nets.items()}
            net = self._acting_net(cue)
        return net.action if net else None

    def learned(self, cue: int, actions: Sequence[str]) -> bool:
        verdicts = [trial.verdict for trial in self._record.get(cue, ()) if trial.verdict != SILENCE]
        return (verdicts[-3:] == [REWARD] * 3 or verdicts[-1:] == [ASSIGNED]) and self.taught(cue, actions) in actions

    def begin(self, cues: Sequence[int], actions: Sequence[str]) -> None:
        if cues and not self._nets.keys() & cues:
            self._nets[cues[0]] = self._random_net(actions)

    def judged(self, trial: Trial, actions: Sequence[str]) -> None:
        own, acting = self._nets.get(trial.cue), self._acting_net(trial.cue)
        self._before = {**dict(list(self._before.items())[-_UNDO_DEPTH:]), trial.number: own}
        if trial.verdict != SILENCE:
            self._last_answered = trial.number
        if trial.verdict == ASSIGNED:
            self._nets[trial.cue] = _net_for(trial.action, actions)
        elif acting is None or (own is None and trial.verdict != REWARD):
            self._nets[trial.cue] = self._random_net(actions)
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
        before = {number: net for number, net in self._before.items() if number == self._last_answered}
        return dump(_Saved(self._nets, dict(self._rng.bit_generator.state), before))

    def restore(self, snapshot: Snapshot) -> None:
        saved = load(_Saved, snapshot)
        self._nets, self._rng, self._before = saved.nets, restore_generator(saved.rng), saved.before
        self._last_answered = max(saved.before, default=0)

    def _acting_net(self, cue: int) -> Net | None:
        """Its own, or else that of the nearest prototype that has one."""
        if cue in self._nets:
            return self._nets[cue]
        return next((self._nets[other] for other in self._nearest(cue) if other in self._nets), None)

    def _random_net(self, actions: Sequence[str]) -> Net:
        return Net(self._rng.uniform(-0.1, 0.1, (_OUTPUTS, 2)), list(actions))

    def _trained(self, net: Net, rewarded: bool) -> Net:
        outputs = net.outputs
        if rewarded:
            target, rate = outputs > 0.5, _REWARD_RATE
        else:
            target, rate = self._rng.random(_OUTPUTS) >= np.interp(outputs, _BAND, (0, 1)), _PUNISHMENT_RATE
        return replace(net, weights=net.weights + rate * ((target - outputs) * outputs * (1 - outputs))[:, None])


def _net_for(action: str, actions: Sequence[str]) -> Net:
    bits = actions.index(action) >> np.arange(_OUTPUTS) & 1
    return Net(np.tile(0.2 * bits[:, None] - 0.1, 2), list(actions))
