"""The teaching page, in Chromium and over bare HTTP."""

import signal
import socket
import stat
import time
from http.client import HTTPConnection
from urllib.parse import urlsplit
from urllib.request import HTTPCookieProcessor, Request, build_opener, urlopen

import pytest
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.select import Select

from daemon.config.file import ConfigFile
from daemon.config.settings import Settings
from daemon.core.commands.parsing import read_request
from daemon.core.loop import Loop
from daemon.interfaces.web import api
from daemon.interfaces.web.interface import WebInterface
from daemon.interfaces.web.token import stored_token
from daemon.wiring import ACTIVITIES
from tests.rig.broker import eventually
from tests.rig.browser import chromium
from tests.rig.disk import Disk
from tests.rig.photos import card_folder
from tests.rig.robot import CARDS

NAME = '<img src=x onerror="document.title=1">'
ALL_IMAGES_LOADED = "return [...document.images].every(image => image.naturalWidth)"


def address(rex):
    return rex.until(lambda status: status["page"])["page"]


def request(rex, method, path, body=None, **headers):
    return stranger(rex, method, path, body, Authorization=f"Bearer {rex.token}", **headers)


def stranger(rex, method, path, body=None, **headers):
    connection = HTTPConnection("127.0.0.1", urlsplit(address(rex)).port)
    connection.request(method, path, body, {name.replace("_", "-"): value for name, value in headers.items()})
    return connection.getresponse()


def test_a_cue_is_taught_from_the_page_alone(robot):
    rex = robot(camera={"source": "sim"}, otp={"front_end": "shape", "feedback_seconds": 30}).start()
    with chromium(390, 844) as browser:

        def part(selector):
            return eventually(
                lambda: [e for e in browser.find_elements(By.CSS_SELECTOR, selector) if e.is_displayed()]
            )[0]

        browser.get(rex.json("page")["page"])
        part("[data-mode=observe]").click()
        part("#naming input").send_keys(NAME, Keys.ENTER)
        Select(part("#cards select")).select_by_value("star")
        assert part("#cues .rename").get_attribute("value") == NAME
        part("[data-mode=train]").click()
        while "Learned" not in part("#cues small").text:
            trial = rex.until(lambda status: status["trial"] or status["cues"][0]["learned"])["trial"]
            if trial:
                eventually(lambda trial=trial: part("#seen").text == f"{NAME}: {trial['action']}?")
                part("#reward").click() if trial["action"] == "wag" else part("body").send_keys("n")
                rex.until(lambda status, trial=trial: status["trial"] != trial)
        part("[data-mode=perform]").click()
        eventually(lambda: part("#seen").text == f"{NAME} → wag")
        assert browser.execute_script(ALL_IMAGES_LOADED)
        assert browser.execute_script("return document.documentElement.scrollWidth") <= 390

        part("summary").click()
        part("[name='otp.feedback_seconds']").send_keys(Keys.CONTROL, "a", Keys.NULL, "5", Keys.ENTER)
        eventually(lambda: rex.ask("config")["settings"]["otp.feedback_seconds"]["value"] == 5)
        part("body").send_keys(Keys.ESCAPE)
        eventually(lambda: browser.title == "rex: stopped")
        assert browser.get_log("browser") == []


def test_no_frame_is_encoded_until_a_page_asks(tmp_path, monkeypatch, cleanup):
    encoded = []
    monkeypatch.setattr(api, "encode_picture", lambda image, **_: encoded.append(image) or b"jpeg")
    loop = cleanup(Loop(Settings(ConfigFile(tmp_path / "otp.toml", {**CARDS, "web": {"port": 0}})), ACTIVITIES))
    WebInterface(loop).start()
    loop.ask(read_request("mode", b"observe"))
    deadline = time.monotonic() + 0.5
    loop.run(until=lambda: loop.page and loop.robot.cues.features and time.monotonic() > deadline)
    assert not encoded
    login = {"Authorization": f"Bearer {stored_token(loop.settings.config)}"}
    assert urlopen(Request(loop.page + "api/frame", headers=login)).read() == b"jpeg" and len(encoded) == 1


def test_other_sites_and_large_requests_are_refused(robot):
    rex = robot(**CARDS).start()
    assert request(rex, "GET", "/api/frame").read().startswith(b"\xff\xd8")
    assert request(rex, "GET", "/api/frame", Host="rebound.example").status == 403
    assert request(rex, "GET", "/api/frame", Sec_Fetch_Site="cross-site").status == 403
    assert request(rex, "POST", "/api/cmd/stop").status == 403
    assert request(rex, "POST", "/api/cmd/stop", X_Otp="1", Origin="http://other.example").status == 403
    assert request(rex, "POST", "/api/cmd/mode", b" " * 100_000, X_Otp="1").status == 413
    assert request(rex, "GET", "/learning").status == 404
    assert rex.status["mode"] == "idle"


def test_nobody_gets_in_without_the_token(robot, broker):
    rex = robot(**CARDS).start()
    rex.ask("stop")
    for path in "/", "/?token=", "/?token=wrong", "/page.js", "/api/view", "/api/frame", "/api/picture?cue=a", "/link":
        assert stranger(rex, "GET", path).status == 401
    assert stranger(rex, "POST", "/api/cmd/release", X_Otp="1", Authorization="Bearer ").status == 401
    assert rex.status["mode"] == "stopped"

    token, link = rex.token, rex.json("page")["page"]
    assert link == f"{address(rex)}?token={token}" and link in (rex.folder / "output").read_text()
    assert token not in str([rex.log, rex.status, rex.ask("config"), broker.all_retained()])
    rex.ask("reset", learner="otp")
    for path in rex.state, *rex.state.rglob("*"):
        assert not path.stat().st_mode & stat.S_IRWXO or path.is_dir() or not path.stat().st_size, path
    assert not rex.state.stat().st_mode & stat.S_IRWXO
    assert rex.restart().token == token


def test_under_systemd_the_link_is_not_printed(robot, cleanup):
    rex = robot(**CARDS)
    rex.env["NOTIFY_SOCKET"] = rex.folder / "notify"
    cleanup(socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)).bind(str(rex.folder / "notify"))
    assert rex.start().token not in (rex.folder / "output").read_text() + rex.log


def test_a_replaced_token_ends_with_its_cookies(robot):
    rex = robot(**CARDS).start()
    for replace in (
        (rex.state / "web-token").unlink,
        lambda: rex.configure(web={"port": 0, "token_file": "token"}),
        lambda: (rex.folder / "token").write_text("the-second-of-the-owner"),
    ):
        if not (rex.folder / "token").exists():
            (rex.folder / "token").write_text("the-first-of-the-owner")
        old = rex.token
        cookie = stranger(rex, "GET", f"/?token={old}").getheader("Set-Cookie").partition(";")[0]
        assert stranger(rex, "GET", "/api/view", Cookie=cookie).status == 200
        replace()
        rex.process.send_signal(signal.SIGHUP)
        eventually(lambda old=old: rex.token != old)
        assert stranger(rex, "GET", "/api/view", Cookie=cookie, Authorization=f"Bearer {old}").status == 401
        assert request(rex, "GET", "/api/view").status == 200
    (rex.folder / "token").write_text("")
    assert stranger(rex, "GET", "/api/view").status == 401
    rex.until(lambda status: "lets nobody in" in status["health"].get("token", ""))


def test_one_browser_uses_two_robots_of_one_host(robot):
    robots, browser = [robot(name, name=name, **CARDS).start() for name in "ab"], build_opener(HTTPCookieProcessor)
    for rex in robots:
        browser.open(f"{address(rex)}?token={rex.token}")
    assert [browser.open(f"{address(rex)}api/view").status for rex in robots] == [200, 200]


@pytest.mark.parametrize("fault", ["full", "readonly"])
def test_the_page_has_a_token_on_a_bad_disk(robot, fault):
    rex = robot(**CARDS)
    rex.state.mkdir()
    with Disk(rex).being(fault):
        link = eventually((rex.start().folder / "output").read_text).split()[-1]
        assert not (rex.state / "web-token").exists()
        assert stranger(rex, "GET", "/api/view").status == 401
        assert build_opener(HTTPCookieProcessor).open(link).status == 200


def test_a_short_token_is_refused_beyond_loopback(robot):
    rex = robot(**CARDS, web={"host": "0.0.0.0", "token_file": "token"})
    (rex.folder / "token").write_text("short\n")
    done = rex.cli("check")
    assert done.returncode == 2 and "web.token_file" in done.stderr


def test_an_example_is_deleted_and_a_kind_chosen_on_the_page(robot, vision_models):
    rex = robot(camera={"source": "sim"})
    rex.json("teach", card_folder(rex.folder / "lessons", ["star"]))
    pictures = rex.start().status["cues"][0]["pictures"]
    with chromium(390, 844) as browser:
        browser.get(rex.json("page")["page"])
        eventually(lambda: browser.find_elements(By.CSS_SELECTOR, "#cues .more"))[0].click()
        Select(browser.find_element(By.CSS_SELECTOR, "#cues .kind")).select_by_value("object")
        rex.until(lambda status: status["cues"][0]["kind"] == "object")
        browser.find_element(By.CSS_SELECTOR, "#cues .examples button").click()
        browser.switch_to.alert.accept()
        eventually(lambda: len(browser.find_elements(By.CSS_SELECTOR, "#cues .examples img")) == pictures - 1)
        eventually(lambda: browser.execute_script(ALL_IMAGES_LOADED))
        assert browser.execute_script("return document.documentElement.scrollWidth") <= 390
