"""The robot on the broker."""

import json
import logging
import threading
import time
from collections import deque
from typing import Any

from paho.mqtt.client import Client, MQTTMessage
from paho.mqtt.reasoncodes import ReasonCode

from daemon.core.audience import Listener, Plain
from daemon.core.loop import Loop
from daemon.core.modes import PERFORM
from daemon.faces.home_assistant import discovery, discovery_topic
from daemon.requests import read_request, refused

log = logging.getLogger(__name__)

_KEEPALIVE_SECONDS, _STALE_SECONDS = 5, 1.5
_MOST_UNSENT, _MOST_UNSENT_NEWS = 2000, 200
_LOSSES_TO_SUSPECT_A_TWIN, _TWIN_SECONDS = 3, 15


class MqttFace(Listener):
    """Sends at QoS 0 and only while connected, so that nothing waits out an outage and arrives stale."""

    def __init__(self, loop: Loop) -> None:
        config = loop.settings.config
        self._loop, self._broker, self._root = loop, config.mqtt, f"otp/{config.name}/"
        self._fault: str | None = f"connecting to {config.mqtt}"
        self._lock = threading.RLock()
        self._retained: dict[str, str] = {}
        self._overdue: set[str] = set()  # retained topics that a slow link had no room for
        self._replayed: set[str] = set()
        self._news: deque[tuple[float, str, str | bytes]] = deque(maxlen=_MOST_UNSENT_NEWS)
        self._sent = self._written = 0
        # Home Assistant's birth topic does not follow its discovery prefix, though many owners make it.
        self._birth_topics = {"homeassistant/status", f"{config.home_assistant.prefix}/status"}
        self._deaf: str | None = None
        self._refused = False
        self._losses: deque[float] = deque(maxlen=_LOSSES_TO_SUSPECT_A_TWIN)
        self._client = client = config.mqtt.client(config.folder, f"otp-{config.name}")
        client.will_set(self._root + "availability", "offline", qos=1, retain=True)
        client.reconnect_delay_set(1, 2)
        client.on_connect, client.on_disconnect = self._connected, self._disconnected
        client.on_connect_fail = lambda *_: self._fail(f"cannot reach {self._broker}" + self._tls_hint())
        client.on_message, client.on_publish, client.on_unsubscribe = self._received, self._wrote, self._broker_lives
        client.on_subscribe = self._subscribed

    def start(self) -> None:
        self._client.connect_async(self._broker.host, self._broker.port, _KEEPALIVE_SECONDS)
        self._client.loop_start()

    def close(self) -> None:
        if self._fault is None:
            self._fault = "closing"
            gone = threading.Event()
            self._client.on_disconnect = lambda *_: gone.set()
            self._client.publish(self._root + "availability", "offline", retain=True)
            self._client.disconnect()
            gone.wait(1)

    def on_status(self, status: Plain) -> None:
        self._retain(self._root + "status", json.dumps(status))

    def on_config(self, config: Plain) -> None:
        self._retain(self._root + "config", json.dumps(config))
        settings = self._loop.settings.config
        self._retain(discovery_topic(settings), json.dumps(discovery(settings)) * settings.home_assistant.enabled)

    def on_event(self, event: Plain) -> None:
        self._announce(self._root + "event", json.dumps(event))
        if event["type"] == "action" and event["mode"] == PERFORM:
            self._announce(self._root + "performed", json.dumps({"event_type": event["action"], "cue": event["cue"]}))

    def on_message(self, topic: str, payload: str) -> None:
        self._announce(topic, payload)

    def on_picture(self, jpeg: bytes) -> None:
        self._announce(self._root + "picture", jpeg)

    def on_progress(self, now: float) -> None:
        for topic in list(self._overdue):
            self._retain(topic, self._retained[topic])

    def health(self) -> dict[str, str | None]:
        return {"mqtt": self._fault or self._deaf or self._twin()}

    def _twin(self) -> str | None:
        """A broker drops a client whenever another connects with its id."""
        if len(self._losses) < _LOSSES_TO_SUSPECT_A_TWIN or time.monotonic() - self._losses[0] > _TWIN_SECONDS:
            return None
        return f"lost {self._broker} again and again: if another robot there has this name, rename one"

    def _tls_hint(self) -> str:
        return ", or its certificate is not trusted" if self._broker.tls or self._broker.ca_file else ""

    def _send(self, topic: str, payload: str | bytes, retain: bool = False, room: int = _MOST_UNSENT_NEWS) -> bool:
        with self._lock:
            if self._fault or self._sent - self._written >= room:
                return False
            self._sent += 1
            self._client.publish(topic, payload, retain=retain)
            return True

    def _announce(self, topic: str, payload: str | bytes) -> None:
        """News waits for a sign of life: what is sent to a frozen broker is delivered whenever it thaws."""
        with self._lock:
            if self._fault is None:
                if not self._news:
                    self._client.unsubscribe(self._root + "probe")
                self._news.append((time.monotonic(), topic, payload))

    def _broker_lives(self, *_: Any) -> None:
        with self._lock:
            for made, topic, payload in self._news:
                if time.monotonic() - made < _STALE_SECONDS:
                    self._send(topic, payload)
            self._news.clear()

    def _retain(self, topic: str, payload: str) -> None:
        with self._lock:
            self._retained[topic] = payload
            if self._send(topic, payload, retain=True) or self._fault:
                self._overdue.discard(topic)
            else:
                self._overdue.add(topic)

    def _republish(self) -> None:
        with self._lock:
            for topic, payload in list(self._retained.items()):
                self._retain(topic, payload)

    def _fail(self, fault: str) -> None:
        if fault != self._fault:
            log.warning("%s; trying again", fault)
        self._fault = fault

    def _wrote(self, *_: Any) -> None:
        self._written += 1

    def _connected(self, client: Client, _: Any, __: Any, reason: Any, ___: Any) -> None:
        self._refused = reason.is_failure
        if reason.is_failure:
            return self._fail(f"{self._broker} refuses us ({reason}): check mqtt.user and the password")
        log.info("connected to %s", self._broker)
        client.subscribe([(self._root + "cmd/#", 1), *((topic, 0) for topic in self._birth_topics)])
        with self._lock:
            self._fault, self._sent, self._written = None, 0, 0
        return self._loop.post(self._come_online)

    def _subscribed(self, _: Client, __: Any, ___: int, verdicts: list[ReasonCode], ____: Any) -> None:
        self._deaf = None
        if verdicts[0].is_failure:
            self._deaf = f"{self._broker} does not let us hear commands: allow this user {self._root}#"
            log.error("%s", self._deaf)

    def _come_online(self) -> None:
        self._loop.refresh()  # the last status says that there is no broker
        with self._lock:
            self._republish()
            if self._fault is None:
                self._retain(self._root + "availability", "online")

    def _disconnected(self, *_: Any) -> None:
        if self._fault is None:
            self._losses.append(time.monotonic())
            self._fail(self._twin() or f"lost {self._broker}")
        elif not self._refused and not self._fault.startswith(("lost", "closing")):
            self._fail(f"{self._broker} hangs up or is silent: check mqtt.port, mqtt.tls and mqtt.cert_file")
        with self._lock:
            self._news.clear()
            self._retained.pop(self._root + "availability", None)  # it must come last

    def _received(self, _: Client, __: Any, message: MQTTMessage) -> None:
        try:
            topic = message.topic
        except UnicodeDecodeError:
            return None
        if topic in self._birth_topics:
            return self._republish() if message.payload == b"online" else None
        verb = topic.removeprefix(self._root + "cmd")[1:][:100]

        def reply(answer: Plain) -> None:
            self._send(f"{self._root}response/{verb}", json.dumps(answer), room=_MOST_UNSENT)

        request = read_request(verb, message.payload)
        if message.retain:
            log.warning("a retained command on %r is ignored: publish commands without the retain flag", topic)
            self._replayed = {*list(self._replayed)[:100], verb} - {"stop"}
            return None
        if not message.payload and verb in self._replayed:
            self._replayed.remove(verb)
            return reply(refused(None, "taken as clearing the retained command; send it again to carry it out"))
        return self._loop.submit(request, reply)
