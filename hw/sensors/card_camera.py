"""A simulated camera that sees whichever card is held up."""

import threading
import time

import numpy as np

from hw.sensors.camera import FRAME_SECONDS, Frame
from hw.sensors.cards import CARDS, Showing


class CardCamera:
    cards = CARDS

    """A `Camera`. With no `variation` the cards are on a fixed stand, as in the paper."""

    def __init__(self, variation: float) -> None:
        self._variation, self._seeds, self._lock = variation, np.random.SeedSequence(0), threading.Lock()
        self._newest: Frame | None = None
        self.show(None)

    @property
    def card(self) -> str | None:
        return self._showing.card

    def show(self, card: str | None) -> None:
        with self._lock:
            self._showing = Showing(card, np.random.default_rng(self._seeds.spawn(1)[0]), self._variation)

    def frame(self, after: float, timeout: float) -> Frame | None:
        early = (after // FRAME_SECONDS + 1.001) * FRAME_SECONDS - time.monotonic()
        time.sleep(min(max(early, 0), timeout))
        if early > timeout:
            return None
        with self._lock:
            now = time.monotonic()
            if self._newest is None or self._newest.time <= max(after, now - FRAME_SECONDS):
                self._newest = Frame(self._showing.frame(), now)
            return self._newest

    def fault(self) -> str | None:
        return None

    def close(self) -> None:
        """There is nothing to close."""
