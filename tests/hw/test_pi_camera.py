"""The Pi camera's feed, over a stub that opens and closes its pipe as picamera2 does."""

import os
import sys
from types import SimpleNamespace

import psutil
import pytest

from hw.devices import DeviceError
from hw.sensors.feeds import PiCameraFeed


@pytest.fixture
def stub(monkeypatch):
    class Picamera2:
        busy, is_open, camera_controls, sensor_resolution = False, False, (), (4608, 2592)
        global_camera_info = staticmethod(lambda: [{"Num": 0}])

        def __init__(self, number):
            read_end, self.notifyme_w = os.pipe()
            self.notifymeread = os.fdopen(read_end, "rb")
            if self.busy:
                raise RuntimeError("Camera __init__ sequence did not complete.") from RuntimeError("Device busy")
            self.is_open = True

        def close(self):
            if self.is_open:
                self.notifymeread.close()
                os.close(self.notifyme_w)

        def create_video_configuration(self, main, **options):
            return {"main": main, **options}

        def configure(self, configuration):
            Picamera2.configuration = configuration

        def start(self):
            pass

    monkeypatch.setitem(sys.modules, "picamera2", SimpleNamespace(Picamera2=Picamera2))
    return Picamera2


def test_a_busy_camera_leaks_no_descriptors(stub):
    stub.busy, feed, before = True, PiCameraFeed(0), psutil.Process().num_fds()
    for _ in range(20):
        with pytest.raises(DeviceError, match="close the other program"):
            feed.open()
        feed.release()
    assert psutil.Process().num_fds() <= before


@pytest.mark.parametrize(("controls", "mode"), [({"AfMode": (0, 2, 0)}, 2), ({}, None)])
def test_a_camera_that_can_focus_does_so_continuously(stub, controls, mode):
    stub.camera_controls, feed = controls, PiCameraFeed(0)
    feed.open()
    feed.release()
    assert stub.configuration["controls"].get("AfMode") == mode
