"""The teaching page, in Chromium and over bare HTTP."""

import time
from http.client import HTTPConnection
from urllib.parse import urlsplit
from urllib.request import urlopen

from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.select import Select

from daemon.commands import SetMode
from daemon.config.file import ConfigFile
from daemon.config.settings import Settings
from daemon.core.loop import Loop
from daemon.faces.http import HttpFace
from daemon.faces.web import api
from tests.rig.broker import eventually
from tests.rig.browser import chromium
from tests.rig.robot import CARDS

NAME = '<img src=x onerror="document.title=1">'


def address(rex):
    return rex.until(lambda status: status["page"])["page"]


def request(rex, method, path, body=None, **headers):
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

        browser.get(address(rex))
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
        assert browser.execute_script("return [...document.images].every(image => image.naturalWidth)")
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
    loop = cleanup(Loop(Settings(ConfigFile(tmp_path / "otp.toml", {**CARDS, "web": {"port": 0}}))))
    HttpFace(loop).start()
    loop.robot.apply(SetMode("observe"), loop.clock())
    deadline = time.monotonic() + 0.5
    loop.run(until=lambda: loop.page and loop.robot.teaching.sight and time.monotonic() > deadline)
    assert not encoded
    assert urlopen(loop.page + "api/frame").read() == b"jpeg" and len(encoded) == 1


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


def test_beyond_loopback_it_needs_a_token(robot):
    rex = robot(**CARDS, web={"host": "0.0.0.0"})
    done = rex.cli("check")
    assert done.returncode == 2 and "web.token_file" in done.stderr
    (rex.folder / "token").write_text("a-long-enough-token\n")
    rex.configure(web={"port": 0, "token_file": "token"})
    rex.start()
    assert [request(rex, "GET", path).status for path in ("/", "/?token=wrong", "/api/view")] == [401] * 3
    cookie = request(rex, "GET", "/?token=a-long-enough-token").getheader("Set-Cookie").partition(";")[0]
    assert request(rex, "GET", "/api/view", Cookie=cookie).status == 200
    assert request(rex, "GET", "/api/view", Authorization="Bearer a-long-enough-token").status == 200
    assert "enough" not in rex.log + str(rex.ask("config"))
