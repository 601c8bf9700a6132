"""Whatever the broker and its other clients do."""

import json
import signal
import subprocess
import time
from pathlib import Path

import pytest

from daemon.config.broker import Broker
from daemon.interfaces.client.remote import Remote, Unreachable
from daemon.interfaces.client.socket import ask_daemon, send_command
from daemon.interfaces.demo.broker import start_broker
from tests.rig.broker import Mosquitto, Relay, eventually
from tests.rig.robot import CARDS, Robot


def raw(rex, verb, payload):
    """The answer to a payload that no client of ours would send."""
    answers, client = [], rex.remote._client
    client.message_callback_add(
        topic := f"otp/rex/response/{verb}", lambda _, __, m: answers.append(json.loads(m.payload))
    )
    client.publish(f"otp/rex/cmd/{verb}", payload)
    assert rex.remote.wait(lambda: answers, 10)
    client.message_callback_remove(topic)
    return answers[0]


def test_bad_commands_are_answered_with_their_cause(robot):
    rex = robot(**CARDS).start()
    for verb, payload, cause in [
        ("mode", b"\xff\xfe", "not UTF-8"),
        ("mode", b'{"mode": ', "not valid JSON"),
        ("mode", b"[" * 9000, "recursion"),
        ("mode", b"x" * 5_000_000, "too large"),
        ("mode", b'{"mdoe": "train"}', "did you mean 'mode'"),
        ("mode", b"trian", "did you mean 'train'"),
        ("rewrad", b"", "did you mean 'reward'"),
        ("reward", b"99999999999999999999999", "no trial"),
    ]:
        answer = raw(rex, verb, payload)
        assert not answer["ok"] and cause in answer["error"], answer
    assert rex.status["mode"] == "idle"
    assert raw(rex, "mode", b" OBSERVE\r\n") == {"ok": True, "id": None, "mode": "observe"}
    assert raw(rex, "stop", b"{\xff")["mode"] == "stopped"


def test_a_repeated_id_is_not_applied_again_even_after_a_kill(robot):
    rex = robot(**CARDS).start()
    first = raw(rex, "next", b'{"id": 7}')
    assert raw(rex.restart(), "next", b'{"id": 7}') == first == {"ok": True, "id": 7, "mode": "observe"}
    assert rex.status["mode"] == "observe"


def test_a_retained_command_is_never_carried_out(robot, broker):
    rex = robot(**CARDS).start()
    rex.ask("stop")
    rex.kill()
    broker.publish("otp/rex/cmd/release", b"{}", "-r")
    assert rex.start().status["mode"] == "stopped"
    broker.publish("otp/rex/cmd/release", b"", "-r")
    assert "release" in rex.refusal("mode", mode="observe")


def test_it_learns_with_no_broker_and_connects_when_one_appears(tmp_path, cleanup):
    broker = cleanup(Mosquitto(tmp_path))
    rex = cleanup(Robot(tmp_path / "rex", broker.port, **CARDS)).launch()
    eventually((rex.state / "control.sock").exists, 30)
    rex.json("show", "star")
    rex.json("mode", "observe")
    assert "cannot reach" in eventually(lambda: (status := rex.json("status"))["cues"] and status)["health"]["mqtt"]
    for _ in range(2):  # the second broker remembers nothing
        broker.start()
        assert len(rex.connect().status["cues"]) == 1
        assert json.loads(broker.retained("otp/rex/config"))["otp"]["front_end"] == "shape"
        assert json.loads(broker.retained("homeassistant/device/otp_rex/config"))["device"]["name"] == "rex"
        broker.close()


def test_no_stale_event_follows_an_outage(robot, broker):
    rex = robot(**CARDS).start().teach_cards(star=None)
    rex.ask("show", card="star")
    rex.ask("mode", mode="train")
    broker.close()
    eventually(lambda: rex.log.count("action {") >= 2)
    rex.json("mode", "idle")
    broker.start()
    assert rex.connect().event("action", 1) is None


def test_no_stale_event_follows_a_short_freeze(robot, broker):
    rex = robot(**CARDS).start().teach_cards(star="wag")
    rex.ask("mode", mode="perform")
    broker.process.send_signal(signal.SIGSTOP)
    ask_daemon(rex.state, "POST", "/api/cmd/show", b"star")
    eventually(lambda: "action {" in rex.log)
    time.sleep(2)
    broker.process.send_signal(signal.SIGCONT)
    assert rex.event("action", 1) is None


def test_a_frozen_broker_is_given_up_and_found_again(robot, broker):
    rex = robot(**CARDS).start()
    broker.process.send_signal(signal.SIGSTOP)
    eventually(lambda: "lost the broker" in rex.log, 20)
    broker.process.send_signal(signal.SIGCONT)
    eventually(lambda: rex.log.count("connected to") == 2, 20)
    eventually(lambda: broker.retained("otp/rex/availability") == "online")


def test_stop_gets_through_a_flood(robot):
    rex = robot(**CARDS).start()
    for count in range(3000):
        rex.remote._client.publish("otp/rex/cmd/mode", ("observe", "idle")[count % 2])
        if count == 1500:
            rex.remote._client.publish("otp/rex/cmd/stop")
        time.sleep(0.0005)
    rex.until(lambda status: status["mode"] == "stopped")
    assert rex.restart().status["mode"] == "stopped"


def test_two_robots_share_a_broker(robot, broker):
    rex, fido = robot(**CARDS).start(), robot("fido", name="Fidō 2", **CARDS).start()
    fido.ask("stop")
    assert fido.terminate() == 0
    assert broker.retained("otp/Fidō 2/availability") == "offline"
    listed = rex.json("status", "--all")
    assert [(r["name"], r["online"], r["mode"]) for r in listed] == [
        ("Fidō 2", False, "stopped"),
        ("rex", True, "idle"),
    ]


def test_two_robots_of_one_name_say_so(robot):
    twins = robot(**CARDS).start(), robot("twin", **CARDS).launch()
    eventually(lambda: all("another robot there has this name" in twin.log for twin in twins), 30)


def test_a_broker_that_keeps_commands_from_it_is_named(tmp_path, cleanup):
    (rules := tmp_path / "rules.json").write_text(json.dumps({"defaultACLAccess": {"publishClientSend": True}}))
    plugin = next(Path("/usr/lib").glob("*/mosquitto_dynamic_security.so"))
    settings = f"allow_anonymous true\nplugin {plugin}\nplugin_opt_config_file {rules}"
    rex = cleanup(Robot(tmp_path / "rex", cleanup(Mosquitto(tmp_path, settings)).start().port, **CARDS)).launch()
    eventually((rex.state / "control.sock").exists, 30)
    eventually(lambda: "does not let us hear commands" in rex.json("status")["health"]["mqtt"])


def local(rex, verb="status", **arguments):
    eventually(lambda: ask_daemon(rex.state, "GET", "/identity"), 30)
    return send_command(rex.state, verb, arguments)


def reconnect(rex, relay):
    before = rex.log.count("connected to")
    relay.come_back()
    eventually(lambda: rex.log.count("connected to") > before and local(rex)["health"]["mqtt"] == "ok", 30)


@pytest.fixture
def distant(tmp_path, cleanup):
    """A robot behind a relay. Its broker queues all that it can."""
    broker = cleanup(Mosquitto(tmp_path, "allow_anonymous true\nqueue_qos0_messages true")).start()
    relay = cleanup(Relay(broker))
    return cleanup(Robot(tmp_path / "rex", relay.port, **CARDS)).start(), relay, broker


def test_a_stop_outlasts_a_silent_link_and_no_other_command_does(distant, tmp_path):
    rex, relay, broker = distant
    laptop = Robot(tmp_path / "laptop", broker.port)
    for stop in (
        lambda: broker.publish("otp/rex/cmd/stop", b"", "-q", "1"),
        lambda: broker.publish("otp/rex/cmd/mode", b"stopped", "-q", "1"),
    ):
        relay.go_silent()
        stop()
        broker.publish("otp/rex/cmd/release", b"", "-q", "1")
        reconnect(rex, relay)
        assert local(rex)["mode"] == "stopped"
        local(rex, "release")

    relay.go_silent()
    eventually(lambda: broker.retained("otp/rex/availability") == "offline", 30)
    broker.publish("otp/rex/cmd/mode", b"observe", "-q", "1", "--repeat", "60")  # more than are ever in flight
    broker.publish("otp/rex/cmd/next", b"", "-q", "1")
    assert "keeps it until the robot is back" in laptop.cli("stop").stderr
    broker.publish("otp/rex/cmd/release", b"")
    reconnect(rex, relay)
    assert local(rex)["mode"] == "stopped" and "observe" not in rex.log
    assert laptop.json("release")["mode"] == "idle"


def test_a_stop_that_is_delivered_again_does_not_undo_a_release(distant):
    rex, relay, broker = distant
    relay.to_broker = False
    broker.publish("otp/rex/cmd/stop", b"", "-q", "1")
    eventually(lambda: local(rex)["mode"] == "stopped")
    local(rex, "release")
    reconnect(rex, relay)
    assert local(rex)["mode"] == "idle"
    broker.publish("otp/rex/cmd/stop", b"", "-q", "1")
    eventually(lambda: local(rex)["mode"] == "stopped")


def test_a_broker_that_sends_a_copy_for_each_subscription_gets_one_answer(tmp_path, cleanup):
    broker = cleanup(Mosquitto(tmp_path, "allow_anonymous true\nallow_duplicate_messages true")).start()
    rex, answers = cleanup(Robot(tmp_path / "rex", broker.port, **CARDS)).start(), []
    rex.remote._client.message_callback_add("otp/rex/response/stop", lambda *message: answers.append(message))
    for _ in range(2):
        broker.publish("otp/rex/cmd/stop", b"", "-q", "1")
    rex.ask("release")
    assert len(answers) == 2


def test_access_rules_that_drop_commands_are_named(tmp_path, cleanup):
    (rules := tmp_path / "rules").write_text("topic write #\ntopic read otp/rex/status\n")
    broker = cleanup(Mosquitto(tmp_path, f"allow_anonymous true\nacl_file {rules}")).start()
    cleanup(Robot(tmp_path / "rex", broker.port, **CARDS)).launch()
    status = json.loads(eventually(lambda: broker.retained("otp/rex/status"), 30))
    assert not status["healthy"] and "not even stop" in status["health"]["mqtt"]


def test_a_small_packet_limit_is_named_and_commands_still_work(tmp_path, cleanup):
    broker = cleanup(Mosquitto(tmp_path, "allow_anonymous true\nmax_packet_size 2048")).start()
    rex = cleanup(Robot(tmp_path / "rex", broker.port, **CARDS)).start()
    fault = rex.until(lambda status: not status["healthy"])["health"]["mqtt"]
    assert "2048 bytes" in fault and "max_packet_size" in fault
    assert "max_packet_size" in rex.refusal("config")
    assert rex.ask("stop")["mode"] == "stopped"
    assert rex.log.count("connected to") == 2 and "another robot" not in rex.log


def test_a_renamed_robot_removes_its_old_topics_and_no_others(robot, broker):
    rex, fido = robot(**CARDS).start(), robot("fido", name="fido", **CARDS).start()
    fido.terminate()
    for name, prefix in ("bello", "homeassistant"), ("bello", "house"):
        rex.terminate()
        rex.configure(name=name, home_assistant={"prefix": prefix})
        rex.start()
        assert broker.all_retained().keys() == {
            *(
                f"otp/{who}/{leaf}"
                for who in (name, "fido")
                for leaf in ("status", "config", "availability", "identity")
            ),
            f"{prefix}/device/otp_{name}/config",
            "homeassistant/device/otp_fido/config",
        }


def test_a_changed_password_takes_effect_on_reload(tmp_path, cleanup):
    subprocess.run(["mosquitto_passwd", "-c", "-b", passwords := tmp_path / "passwords", "otp", "new"], check=True)
    broker = cleanup(Mosquitto(tmp_path, f"password_file {passwords}")).start()
    mqtt = {"port": broker.port, "user": "otp", "password_file": "password"}
    rex = cleanup(Robot(tmp_path / "rex", broker.port, **CARDS, mqtt=mqtt))
    (rex.folder / "password").write_text("new")
    rex.start()
    for password, verdict in ("old", "refuses us"), ("new", "ok"):
        (rex.folder / "password").write_text(password)
        rex.process.send_signal(signal.SIGHUP)
        eventually(lambda verdict=verdict: verdict in local(rex)["health"]["mqtt"].split(" (")[0][-10:])


def test_the_broker_of_the_demo_needs_its_password(tmp_path):
    port = start_broker("right")
    for password in "right", "wrong":
        (tmp_path / password).write_text(password)
    with Remote(Broker(port=port, user="demo", password_file="right"), tmp_path, "demo"):
        for login in {}, {"user": "demo"}, {"user": "demo", "password_file": "wrong"}:
            with pytest.raises(Unreachable):
                Remote(Broker(port=port, **login), tmp_path, "demo")


@pytest.mark.parametrize("source", ["file", "credential"])
def test_a_password_over_tls(tmp_path, cleanup, source):
    key, certificate, passwords = (tmp_path / name for name in ("key.pem", "ca.pem", "passwords"))
    request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*request.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True)
    subprocess.run(["mosquitto_passwd", "-c", "-b", passwords, "otp", "s3cret-word"], check=True)
    broker = cleanup(Mosquitto(tmp_path, f"certfile {certificate}\nkeyfile {key}\npassword_file {passwords}")).start()
    mqtt = {"port": broker.port, "user": "otp", "password_file": "password", "ca_file": str(certificate)}
    rex = cleanup(Robot(tmp_path / "rex", broker.port, **CARDS)).launch()
    eventually(lambda: "check mqtt.port, mqtt.tls" in rex.log, 30)
    rex.terminate()
    rex.configure(mqtt=mqtt)
    (rex.folder / "password").write_text("wrong")
    rex.launch()
    eventually(lambda: "check mqtt.user and the password" in rex.log, 30)
    rex.terminate()
    (rex.folder / ("password" if source == "file" else "mqtt-password")).write_text("s3cret-word\r\n")
    rex.env["CREDENTIALS_DIRECTORY"] = rex.folder
    rex.launch()
    eventually(lambda: "connected" in rex.log, 30)
    (rex.folder / "password").write_text("s3cret-word")  # for the test's own client
    assert "s3cret" not in str([rex.connect().status, rex.ask("config"), rex.log])
