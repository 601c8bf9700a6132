"""The real aplay, on an ALSA device that writes to a file."""

import wave

import pytest

from hw.controls.sound import Sound
from hw.devices import DeviceError
from tests.rig.broker import eventually


@pytest.fixture
def speaker(tmp_path, monkeypatch):
    heard = tmp_path / "heard.raw"
    (tmp_path / "alsa.conf").write_text(f'pcm.!default {{ type file; slave.pcm {{ type null }}; file "{heard}" }}')
    monkeypatch.setenv("ALSA_CONFIG_PATH", str(tmp_path / "alsa.conf"))
    return heard


def test_a_wav_file_is_played(tmp_path, speaker):
    samples = bytes(range(256)) * 10
    with wave.open(str(file := tmp_path / "-bark 1.wav"), "wb") as sound:
        sound.setparams((1, 2, 8000, 0, "NONE", ""))
        sound.writeframes(samples)
    playing = Sound(file)
    eventually(lambda: not playing.playing())
    playing.stop()
    assert speaker.read_bytes().startswith(samples)


def test_another_kind_of_file_is_not_played_as_noise(tmp_path, speaker):
    (file := tmp_path / "bark.wav").write_bytes(b"ID3\x04" + bytes(range(256)) * 10)
    with pytest.raises(DeviceError, match="not a WAV file"):
        Sound(file)
