"""The robot's lasting session on the broker: it delivers a stop that was sent during an outage, and nothing else.

After connecting, the robot sends itself a probe. That goes through the session's queue, so whatever arrives before it
is old. A probe that never returns shows that commands are not heard.
"""

import math
import os
from collections import deque

from paho.mqtt.client import MQTTMessage

from daemon.core.commands.modes import SetMode, Stop

PROBE = "probe"
KEPT_VERBS = (Stop.verb, SetMode.verb, PROBE)  # subscribed to at QoS 1; `mode stopped` is a stop too
_PROBE_SECONDS = 20.0  # access rules can change while we are connected
_PROBE_TIMEOUT_SECONDS = 3.0  # of silence, before a probe counts as lost
_MOST_UNACKNOWLEDGED = 100


class Session:
    """Tells old and repeated commands from new ones, and whether commands arrive at all."""

    def __init__(self) -> None:
        # Stops whose acknowledgement the broker may have missed, each with the probe that was the latest then.
        self._stops: deque[tuple[int, bytes, bytes]] = deque(maxlen=_MOST_UNACKNOWLEDGED)
        self.connected(resumed=False)

    def connected(self, resumed: bool) -> None:
        self.caught_up = self.commands_blocked = False
        self._probe, self._returns, self._stop_heard = b"", 0, False
        self._probe_due = self._lost_at = math.inf
        self._active = False
        self._sends_copies = False  # some brokers send a message once for each subscription that matches
        self._previous: tuple[str, bytes] | None = None
        if not resumed:
            self._stops.clear()

    def subscribed(self) -> None:
        self._probe_due = -math.inf

    def next_probe(self, now: float, last_was_taken: bool) -> bytes | None:
        """Gives a probe when one is due, and notes that the last was lost."""
        # A dead link is no refusal, and neither is a queue that is still being delivered.
        if not last_was_taken or (self._active and not self.caught_up):
            self._active, self._lost_at = False, max(self._lost_at, now + _PROBE_TIMEOUT_SECONDS)
        if now >= self._lost_at:
            self.caught_up, self._lost_at = True, math.inf
            self.commands_blocked = not (self._returns or self._stop_heard)
        if now < self._probe_due:
            return None
        self._probe, self._returns = os.urandom(8).hex().encode(), 0
        self._probe_due, self._lost_at = now + _PROBE_SECONDS, now + _PROBE_TIMEOUT_SECONDS
        return self._probe

    def probe_returned(self, message: MQTTMessage) -> None:
        if message.payload != self._probe or not self._probe:
            return
        self._returns += 1
        self._sends_copies |= self._returns > 1
        self.commands_blocked = self._stop_heard = False
        if message.qos:  # a copy at QoS 0 can overtake the queue
            self.caught_up = True
            while self._stops and self._stops[0][2] != self._probe:
                self._stops.popleft()

    def is_copy(self, verb: str, message: MQTTMessage) -> bool:
        """A stop that is delivered again must not undo a release that came since."""
        self._active |= message.qos > 0
        previous, self._previous = self._previous, (verb, bytes(message.payload))
        if self._sends_copies and verb in KEPT_VERBS and previous == self._previous:
            self._previous = None
            return True
        return bool(message.dup) and any(stop[:2] == (message.mid, message.payload) for stop in self._stops)

    def heard_stop(self, message: MQTTMessage) -> None:
        """Where we may read commands but not write them, this is the only proof."""
        self._stop_heard, self.commands_blocked = True, False
        if message.qos:
            self._stops.append((message.mid, bytes(message.payload), self._probe))
