"""The robot on the broker."""

import json
import logging
import re
import socket
import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from paho.mqtt.client import Client, MQTTMessage, MQTTMessageInfo, topic_matches_sub
from paho.mqtt.reasoncodes import ReasonCode

from daemon.common.answers import Plain, refused
from daemon.common.errors import ConfigError
from daemon.core.command import Command
from daemon.core.commands.parsing import read_request
from daemon.core.events import Listener
from daemon.core.loop import Loop
from daemon.core.modes import PERFORM
from daemon.core.view import View
from daemon.interfaces.client.identity import Identity
from daemon.interfaces.mqtt.home_assistant import discovery, discovery_topic
from daemon.interfaces.mqtt.session import KEPT_VERBS, PROBE, Session
from daemon.interfaces.mqtt.side_connections import end_session, largest_packet

log = logging.getLogger(__name__)

_KEEPALIVE_SECONDS, _STALE_SECONDS = 5, 1.5
_MOST_UNSENT, _MOST_UNSENT_EVENTS = 2000, 200
_LOSSES_TO_SUSPECT_A_CLASH, _CLASH_SECONDS = 3, 15
_HEADER_BYTES = 9  # of a PUBLISH packet, at most
_RETAINED = ("status", "config", "availability", "identity")
_OTHER_ROBOTS = ["otp/+/identity", "otp/+/availability"]
_DISCOVERY_TOPIC = re.compile(r"[^+#\x00-\x1f]{1,500}/device/otp_[\w-]+/config")


class MqttInterface(Listener):
    """Publishes at QoS 0 and only while connected, so that nothing waits out an outage and arrives stale."""

    def __init__(self, loop: Loop) -> None:
        config = loop.settings.config
        self._loop, self._broker, self._root = loop, config.mqtt, f"otp/{config.name}/"
        self._fault: str | None = f"connecting to {config.mqtt}"
        self._lock = threading.RLock()
        self._retained: dict[str, str] = {}
        self._overdue: set[str] = set()  # retained topics that a slow link had no room for
        self._replayed: set[str] = set()
        self._events: deque[tuple[float, str, str | bytes]] = deque(maxlen=_MOST_UNSENT_EVENTS)
        self._sent = self._written = 0
        # Home Assistant's birth topic does not follow its discovery prefix, though many owners make it.
        self._birth_topics = {"homeassistant/status", f"{config.home_assistant.prefix}/status"}
        self._denied: str | None = None
        self._refused = False
        self._losses: deque[float] = deque(maxlen=_LOSSES_TO_SUSPECT_A_CLASH)
        self._session = Session()
        self._probe: MQTTMessageInfo | None = None
        self._online = False
        self._identity = Identity.local(loop.directory.path, loop.settings.path, discovery_topic(config))
        self._found: dict[str, bytes] = {}  # the retained messages of all robots, at connecting
        self._hung_up = False
        self._largest: int | None = None  # the broker's limit on a packet
        self._too_large: set[str] = set()
        self._login = config.mqtt.login(config.folder)
        self._login_fault: str | None = None
        self._client = client = config.mqtt.client(config.folder, f"otp-{config.name}", clean_session=False)
        client.will_set(self._root + "availability", "offline", qos=1, retain=True)
        client.reconnect_delay_set(1, 2)
        callbacks: dict[str, Callable[..., None]] = {
            "on_pre_connect": self._before_connecting,
            "on_connect": self._connected,
            "on_connect_fail": lambda *_: self._fail(f"cannot reach {self._broker}" + self._tls_hint()),
            "on_disconnect": self._disconnected,
            "on_subscribe": self._subscribed,
            "on_unsubscribe": self._flush_events,
            "on_message": self._received,
            "on_publish": self._wrote,
        }
        for name, callback in callbacks.items():  # an error in one would end paho's thread, and so the daemon
            setattr(client, name, partial(loop.events.guarded, callback))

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

    def on_status(self, view: View) -> None:
        self._retain(self._root + "status", json.dumps(view.status))
        if self._root + "status" in self._too_large:  # the mode and health still matter
            self._send(self._root + "status", json.dumps({**view.status, "cues": None}), retain=True, abridged=True)

    def on_config(self, view: View) -> None:
        config = view.config
        self._retain(self._root + "config", json.dumps(config.model_dump(mode="json", exclude_none=True)))
        device = discovery(config, view.status["actions"])
        self._retain(discovery_topic(config), json.dumps(device) * config.home_assistant.enabled)
        self._follow_login()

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
        if self._fault is None:
            self._probe_link()
            if self._session.caught_up and not self._online:
                self._loop.post(self._come_online)

    def health(self) -> dict[str, str | None]:
        faults = self._login_fault, self._denied or self._command_fault(), self._size_fault(), self._name_clash()
        return {"mqtt": self._fault or "; ".join(filter(None, faults)) or None}

    def _probe_link(self) -> None:
        taken = self._probe is not None and not self._probe.rc and self._probe.is_published()
        with self._lock:
            probe = self._session.next_probe(time.monotonic(), taken)
            self._sent += probe is not None
        if probe:  # outside our lock, since paho takes one of its own for QoS 1
            self._probe = self._client.publish(f"{self._root}cmd/{PROBE}", probe, qos=1)

    def _follow_login(self) -> None:
        config = self._loop.settings.config
        try:
            login, self._login_fault = config.mqtt.login(config.folder), None
        except ConfigError as error:
            self._login_fault = f"the old password is still in use: {error}"
            return
        if login != self._login:
            self._login = login
            self._client.username_pw_set(*login)
            if link := self._client.socket():
                with suppress(OSError):
                    socket.socket.shutdown(link, socket.SHUT_RDWR)  # type: ignore[arg-type]  # paho connects again

    def _command_fault(self) -> str | None:
        if not self._session.commands_blocked:
            return None if self._session.caught_up else f"connecting to {self._broker}"
        return (
            f"{self._broker} does not let us hear commands, not even stop: a test message on {self._root}cmd/{PROBE} "
            f"did not come back. Allow this user to read and write {self._root}#"
        )

    def _size_fault(self) -> str | None:
        if not (topics := sorted(self._too_large)):
            return None
        return (
            f"{self._broker} takes packets of at most {self._largest} bytes, too few for {', '.join(topics[:3])}: "
            "raise its max_packet_size"
        )

    def _name_clash(self) -> str | None:
        """A broker drops a client whenever another connects with its id."""
        if len(self._losses) < _LOSSES_TO_SUSPECT_A_CLASH or time.monotonic() - self._losses[0] > _CLASH_SECONDS:
            return None
        return f"lost {self._broker} again and again: if another robot there has this name, rename one"

    def _tls_hint(self) -> str:
        return ", or its certificate is not trusted" if self._broker.tls or self._broker.ca_file else ""

    def _fits(self, topic: str, payload: str | bytes) -> bool:
        size = len(topic.encode()) + len(payload.encode() if isinstance(payload, str) else payload) + _HEADER_BYTES
        return self._largest is None or size <= self._largest

    def _send(
        self, topic: str, payload: str | bytes, retain: bool = False, is_answer: bool = False, abridged: bool = False
    ) -> bool:
        """False if it may be worth trying again."""
        with self._lock:
            if not self._fits(topic, payload):  # the broker would hang up
                self._too_large.add(topic)
                return True
            if not abridged:
                self._too_large.discard(topic)
            if self._fault or self._sent - self._written >= (_MOST_UNSENT if is_answer else _MOST_UNSENT_EVENTS):
                return False
            self._sent += 1
            self._client.publish(topic, payload, retain=retain)
            return True

    def _announce(self, topic: str, payload: str | bytes) -> None:
        """An event waits until the broker has answered a request: one that hangs would deliver it too late."""
        with self._lock:
            if self._fault is None:
                if not self._events:
                    self._client.unsubscribe(self._root + "probe")
                self._events.append((time.monotonic(), topic, payload))

    def _flush_events(self, *_: Any) -> None:
        with self._lock:
            for made, topic, payload in self._events:
                if time.monotonic() - made < _STALE_SECONDS:
                    self._send(topic, payload)
            self._events.clear()

    def _retain(self, topic: str, payload: str) -> None:
        with self._lock:
            self._retained[topic] = payload
            if not self._online or self._send(topic, payload, retain=True) or self._fault:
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

    def _connected(self, client: Client, _: Any, flags: Any, reason: Any, __: Any) -> None:
        self._refused = reason.is_failure
        if reason.is_failure:
            return self._fail(f"{self._broker} refuses us ({reason}): check mqtt.user and the password")
        log.info("connected to %s", self._broker)
        with self._lock:
            self._session.connected(flags.session_present)
            self._found, self._hung_up = {}, False
            self._too_large.clear()
            self._fault, self._sent, self._written = None, 0, 0
        kept = [(f"{self._root}cmd/{verb}", 1) for verb in KEPT_VERBS]
        others = [(topic, 0) for topic in (*self._birth_topics, *_OTHER_ROBOTS)]
        client.subscribe([*kept, (self._root + "cmd/#", 0), *others])
        return None

    def _before_connecting(self, *_: Any) -> None:
        """An MQTT 3 broker hangs up on too large a packet without saying why."""
        if self._hung_up:
            config = self._loop.settings.config
            if (largest := largest_packet(config.mqtt, config.folder, f"otp-{config.name}-limits")) != self._largest:
                self._largest = largest
                self._losses.clear()

    def _subscribed(self, _: Client, __: Any, ___: int, results: list[ReasonCode], ____: Any) -> None:
        self._denied = None
        self._session.subscribed()
        self._loop.wake()  # the loop sends the probe
        if any(result.is_failure for result in results[: len(KEPT_VERBS) + 1]):
            self._denied = f"{self._broker} does not let us hear commands: allow this user {self._root}#"
            log.error("%s", self._denied)

    def _come_online(self) -> None:
        if self._online:
            return
        self._client.unsubscribe(_OTHER_ROBOTS)
        self._remove_old_topics()
        self._loop.refresh()  # the last status says that there is no broker
        with self._lock:
            if self._fault is None and self._session.caught_up:
                self._online = True
                self._retain(self._root + "identity", self._identity.to_json())
                self._republish()
                self._retain(self._root + "availability", "online")

    def _remove_old_topics(self) -> None:
        """Those that this robot left under an earlier name or Home Assistant prefix."""
        config = self._loop.settings.config
        for topic, payload in self._found.copy().items():
            _, name, kind = topic.split("/")
            if kind != "identity" or not (old := Identity.parse(payload)) or not self._identity.same_robot(old):
                continue
            if name != config.name:
                if self._found.get(f"otp/{name}/availability") == b"online":  # a clone of this machine
                    continue
                for leaf in _RETAINED:
                    self._send(f"otp/{name}/{leaf}", "", retain=True)
                end_old_session = partial(end_session, config.mqtt, config.folder, f"otp-{name}")
                threading.Thread(target=end_old_session, daemon=True).start()
            if old.discovery != self._identity.discovery and _DISCOVERY_TOPIC.fullmatch(old.discovery or ""):
                self._send(str(old.discovery), "", retain=True)

    def _disconnected(self, _: Client, __: Any, ___: Any, reason: ReasonCode, ____: Any) -> None:
        if self._fault is None:
            self._hung_up = reason != "Keep alive timeout"
            self._losses.append(time.monotonic())
            self._fail(self._name_clash() or f"lost {self._broker}")
        elif not self._refused and not self._fault.startswith(("lost", "closing")):
            self._fail(f"{self._broker} hangs up or is silent: check mqtt.port, mqtt.tls and mqtt.cert_file")
        with self._lock:
            self._online = False
            self._events.clear()
            self._retained.pop(self._root + "availability", None)  # it must come last

    def _received(self, _: Client, __: Any, message: MQTTMessage) -> None:
        try:
            topic = message.topic
        except UnicodeDecodeError:
            return None
        if topic in self._birth_topics:
            return self._republish() if message.payload == b"online" else None
        if not (topic + "/").startswith(self._root + "cmd/"):
            if message.retain and any(topic_matches_sub(pattern, topic) for pattern in _OTHER_ROBOTS):
                self._found[topic] = bytes(message.payload)
            return None
        verb = topic.removeprefix(self._root + "cmd")[1:][:100]
        with self._lock:
            if verb == PROBE:
                self._session.probe_returned(message)
                return self._loop.wake()  # the loop announces the robot
            if not message.retain and self._session.is_copy(verb, message):
                return None

        def reply(answer: Plain) -> None:
            response = f"{self._root}response/{verb}"
            if not self._fits(response, text := json.dumps(answer)):
                why = f"the answer is too large for {self._broker}: raise its max_packet_size"
                text = json.dumps(refused(answer["id"], why))
            self._send(response, text, is_answer=True)

        request = read_request(verb, message.payload)
        if message.retain:
            log.warning("a retained command on %r is ignored: publish commands without the retain flag", topic)
            self._replayed = {*list(self._replayed)[:100], verb} - {"stop"}
            return None
        if isinstance(request.command, Command) and request.command.stops:
            self._session.heard_stop(message)
        elif not self._session.caught_up:
            return reply(refused(request.id, "not carried out, since it was sent while the robot was away"))
        if not message.payload and verb in self._replayed:
            self._replayed.remove(verb)
            return reply(refused(None, "taken as clearing the retained command; send it again to carry it out"))
        return self._loop.submit(request, reply)
