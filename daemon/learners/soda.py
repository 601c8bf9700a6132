"""SODA's learner in the daemon: loading it for this body, its refit thread, and its charts."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import Any

from algorithms.snapshot import Snapshot
from algorithms.soda.arrays import Floats
from algorithms.soda.progress import Progress
from daemon.common.answers import Answer, Plain
from daemon.common.errors import Refusal
from daemon.common.heap import release_memory
from daemon.config.settings import Settings
from daemon.learners.practice import Practice
from hw.bodies.body import Body

_CHART_SECONDS = 1.0  # copying the map at every step would slow a simulated run


@dataclass(frozen=True)
class SodaChart:
    prototypes: Floats
    edges: list[tuple[int, int]]
    visits: Floats
    progress: Progress


class Soda:
    def __init__(self, settings: Settings, body: Body, wake: Callable[[], None], emit: Callable[..., None]) -> None:
        self.practice: Practice | None = None  # None where the body has no primitives, or there is a `mismatch`
        self.mismatch: str | None = None  # why the stored learning cannot be used
        self.fault: str | None = None  # what ended the last run
        self.executions = 0
        self._settings, self._body, self._wake, self._emit = settings, body, wake, emit
        self._refits = ThreadPoolExecutor(1, "refit")

    def load(self, stored: Snapshot | None) -> None:
        self.practice = self.mismatch = None
        self._chart: tuple[float, int, SodaChart] | None = None  # with its time and revision
        try:
            if self._body.primitives:
                self.practice = Practice(self._settings.config, self._body, stored, self._submit, self._emit)
        except Refusal as refusal:
            self.mismatch = str(refusal)

    def configure(self) -> None:
        if self.practice:
            self.practice.configure(self._settings.config)

    @property
    def steps(self) -> int:
        return self.practice.learner.steps if self.practice else 0

    def undo(self) -> Answer:
        if self.practice is None:
            raise Refusal(self.mismatch or "there is no reward or punishment of SODA's to undo")
        return self.practice.undo()

    def scene(self) -> Plain | None:
        return self.practice.world.scene() if self.practice and self.practice.world else None

    def chart(self, now: float) -> SodaChart | None:
        if (practice := self.practice) is None:
            return None
        if self._chart is None or (now - self._chart[0] >= _CHART_SECONDS and self._chart[1] != practice.revision):
            progress = practice.learner.progress.get(practice.run.task or "", Progress())
            chart = SodaChart(*practice.learner.graph(), replace(progress, curve=list(progress.curve)))
            self._chart = now, practice.revision, chart
        return self._chart[2]

    def close(self) -> None:
        self._refits.shutdown(wait=False, cancel_futures=True)

    def _submit(self, job: Callable[[], Any]) -> Future[Any]:
        future = self._refits.submit(job)
        future.add_done_callback(lambda _: self._wake())
        future.add_done_callback(lambda _: release_memory())
        return future
