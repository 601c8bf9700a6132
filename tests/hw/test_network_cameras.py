"""Real MJPEG and RTSP servers on loopback."""

import json
import shutil
import signal
import socket
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from hw.sensors.sources import open_camera
from tests.rig.broker import eventually
from tests.rig.mjpeg import MjpegCamera

PASSWORD = "s3cr:t@/#?% é"


def grey(level):
    return np.full((120, 160, 3), level, np.uint8)


def frames_until(camera, wanted):
    frames, deadline = [], time.monotonic() + 30
    while not (frames and wanted(frames[-1])):
        assert time.monotonic() < deadline, camera.fault()
        frames += filter(None, [camera.frame(frames[-1].time if frames else time.monotonic(), 0.2)])
    return frames


def test_frames_that_queued_behind_a_frozen_server_are_never_given(cleanup):
    server = cleanup(MjpegCamera())
    camera = cleanup(open_camera(server.address))
    assert camera.frame(0, 20).image.shape == (120, 160, 3)
    with ThreadPoolExecutor() as pool:
        seen = pool.submit(frames_until, camera, lambda frame: frame.image.mean() > 190)
        server.frozen, server.image = True, grey(100)
        time.sleep(1.5)
        server.image = grey(200)
        time.sleep(0.2)
        server.frozen = False
        assert not any(50 < frame.image.mean() < 150 for frame in seen.result())
    assert camera.fault() is None and server.connections > 1


def test_a_fault_clears_even_while_nobody_watches(cleanup):
    server = cleanup(MjpegCamera())
    server.image = None  # each connection then ends before its first frame
    camera = cleanup(open_camera(server.address))
    assert "does not open" in eventually(lambda: camera.frame(0, 0.1) or camera.fault())
    time.sleep(3.2)
    server.image = grey(0)
    eventually(lambda: camera.fault() is None)


@pytest.mark.parametrize("right", [True, False])
def test_the_password_reaches_the_camera_and_nothing_else(robot, cleanup, right):
    server = cleanup(MjpegCamera(f"viewer:{PASSWORD if right else 'other'}"))
    server.image = grey(200)
    source = {"source": server.address, "user": "viewer", "password_file": "secret"}
    rex = robot(camera=source, otp={"front_end": "shape"})
    (rex.folder / "secret").write_text(PASSWORD + "\n")
    doctor = rex.cli("doctor", "--json")
    assert ("does not open" not in doctor.stdout) == right == (server.connections > 0)
    rex.start().ask("mode", mode="observe")
    eventually(lambda: server.connections > 1 if right else "does not open" in rex.status["health"]["camera"])
    assert "s3cr" not in doctor.stdout + doctor.stderr + rex.log + json.dumps([rex.status, rex.ask("config")])


@pytest.mark.parametrize(
    "address", ["rtsp://me:s3cr@cam/a", "http://cam/a?pwd=s3cr", "rtsp://me:s3cr/t@cam", "ftp://s3cr"]
)
def test_a_bad_address_is_refused_without_being_shown(robot, address):
    done = robot(camera={"source": address}).cli("check")
    assert done.returncode == 2 and "camera.source" in done.stderr and "s3cr" not in done.stderr


@pytest.mark.skipif(not (shutil.which("mediamtx") and shutil.which("ffmpeg")), reason="needs mediamtx and ffmpeg")
def test_rtsp_gives_no_old_frames_after_its_server_was_frozen(tmp_path, cleanup):
    with socket.create_server(("127.0.0.1", 0)) as free:
        host = f"127.0.0.1:{free.getsockname()[1]}"
    users = [
        {"user": "any", "permissions": [{"action": "publish"}]},
        {"user": "viewer", "pass": "s3cr@t#!", "permissions": [{"action": "read"}]},
    ]
    config = {"rtspAddress": host, "rtspTransports": ["tcp"], "authInternalUsers": users, "paths": {"cam": {}}}
    (tmp_path / "m.yml").write_text(json.dumps(config | dict.fromkeys(("rtmp", "hls", "webrtc", "srt"), False)))
    # The picture is a clock: its brightness is 8 times the time in seconds, modulo 200.
    clock = "color=s=160x120:r=15,realtime,settb=1/1000,setpts=RTCTIME/1000,"
    clock += "geq=lum=20+mod(8*T\\,200):cb=128:cr=128,setpts=N/15/TB"
    publish = f"ffmpeg -v error -f lavfi -i {clock} -r 15 -tune zerolatency -g 15 -f rtsp -rtsp_transport tcp rtsp://{host}/cam"

    def age(frame):
        shown = (frame.image.mean() * 219 / 255 + 16 - 20) / 8
        return (time.time() - time.monotonic() + frame.time - shown + 5) % 25 - 5

    def listening():
        with socket.socket() as probe:
            return not probe.connect_ex(("127.0.0.1", int(host.partition(":")[2])))

    processes = [subprocess.Popen(["mediamtx", tmp_path / "m.yml"], cwd=tmp_path)]
    try:
        eventually(listening)
        processes.append(subprocess.Popen(publish.split(), stdin=subprocess.DEVNULL))
        camera = cleanup(open_camera(f"rtsp://{host}/cam", user="viewer", password="s3cr@t#!"))
        frames = frames_until(camera, lambda frame: True)
        for seconds in 2, 6:
            with ThreadPoolExecutor() as pool:
                thaw = time.monotonic() + seconds
                seen = pool.submit(frames_until, camera, lambda frame, thaw=thaw: frame.time > thaw + 3)
                processes[0].send_signal(signal.SIGSTOP)
                time.sleep(seconds)
                processes[0].send_signal(signal.SIGCONT)
                frames += seen.result()
        assert max(abs(age(frame)) for frame in frames) < 1
    finally:
        for process in processes:
            process.kill()
            process.wait()
