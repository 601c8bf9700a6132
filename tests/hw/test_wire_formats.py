"""Packets built by other people's code, and streams that nobody should have built."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hw.bodies.create import packets as create
from hw.bodies.create.emulator import CreateEmulator
from hw.bodies.pioneer.driver import Pioneer
from hw.bodies.pioneer.emulator import PioneerEmulator
from hw.bodies.pioneer.packets import (
    HEADER,
    Command,
    PacketReader,
    Request,
    decode_command,
    encode_command,
    frame,
    split_wheels,
)
from hw.bodies.pioneer.reports import GripperReport, Identity, Status, decode_report
from hw.bodies.sim.chassis import Chassis

COMMANDS = {
    "03 00 00 00": (Command.PULSE, None),
    "03 01 00 01": (Command.OPEN, None),
    "03 02 00 02": (Command.CLOSE, None),
    "06 02 3B 01 00 03 3B": (Command.CLOSE, 1),
    "06 04 3B 01 00 05 3B": (Command.ENABLE, 1),
    "06 0B 3B C8 00 D3 3B": (Command.VEL, 200),
    "06 0B 1B C8 00 D3 1B": (Command.VEL, -200),
    "06 15 1B 1E 00 33 1B": (Command.RVEL, -30),
    "06 08 3B F4 01 FC 3C": (Command.MOVE, 500),
    "06 0D 1B 5A 00 67 1B": (Command.DHEAD, -90),
    "03 1D 00 1D": (Command.STOP, None),
    "03 37 00 37": (Command.ESTOP, None),
    "06 1C 3B 00 00 1C 3B": (Command.SONAR, 0),
    "06 21 3B 02 00 23 3B": (Command.GRIPPER, 2),
    "06 24 1B 19 00 3D 1B": (Command.GRIPPERVAL, -25),
    "06 25 3B 02 00 27 3B": (Command.GRIPREQUEST, 2),
    "09 0F 2B 04 0A 45 05 00 58 3A": (Command.SAY, bytes([10, 69, 5, 0])),
}
WHEELS = {"06 20 3B 0A 05 2A 40": (100, 200), "06 20 3B FB 05 1B 40": (100, -100), "06 20 1B FB 04 1B 1F": (-100, 100)}
GRIPPER = "06 E0 01 21 0A 01 0B"
AT_REST = "1B 32 00 00 00 00 00 00 00 00 00 00 7E 00 00 00 00 00 00 00 00 21 05 00 F0 00 54 73"
BUSY = (
    "26 33 E8 03 38 FF 00 04 96 00 6A FF 7C 01 08 00 04 03 00 00 02 03 EE 02 04 88 13 "
    "12 05 00 C9 00 7C 00 00 1F FE FF F7"
)
REPORTS = {
    "17 02 42 6F 74 00 50 69 6F 6E 65 65 72 00 70 33 64 78 2D 73 68 00 CE B5": Identity("Bot", "Pioneer", "p3dx-sh"),
    GRIPPER: GripperReport(1, 0x21, 10),
    AT_REST: Status(decivolts=126, ports=(0x21, 5, 0, 0xF0, 0)),
}


def packet(text):
    return HEADER + bytes.fromhex(text)


def payload(text):
    (only,) = PacketReader().feed(packet(text))
    return only


def test_pioneer_golden_packets():
    for text, command in COMMANDS.items():
        assert encode_command(*command) == packet(text)
        assert decode_command(payload(text)) == Request(*command)
    for text, wheels in WHEELS.items():
        assert split_wheels(decode_command(payload(text)).argument) == wheels
    for text, report in REPORTS.items():
        assert decode_report(payload(text)) == report
        assert frame(report.encode()) == packet(text)
    assert Pioneer().tune([(69, 0.2), (0, 0.1)]) == [packet("09 0F 2B 04 0A 45 05 00 58 3A")]


def test_the_pioneer_driver_understands_the_golden_status():
    rest, busy = Pioneer().read(packet(GRIPPER) + packet(AT_REST) + packet(BUSY))
    assert (rest.volts, rest.powered, rest.grip.open, rest.grip.inner_beam) == (12.6, False, True, False)
    assert (busy.x, busy.y, busy.heading, busy.turn_rate) == pytest.approx((1, -0.2, 1.5708, -0.84), abs=1e-3)
    assert (busy.stalled, busy.bumped_front, busy.bumped_rear, busy.clear_ahead) == (True, True, False, 0.75)
    assert busy.grip.squeezing and busy.grip.inner_beam and not busy.grip.outer_beam


def test_create_golden_packets():
    assert list(create.stream([29, 13])) == [148, 2, 29, 13]
    assert list(create.drive_wheels(-100, 100)) == [145, 0, 100, 255, 156]
    assert list(create.song(0, [(69, 32)])) == [140, 0, 1, 69, 32, 141, 0]
    assert create.StreamReader([29, 13]).feed(bytes([19, 5, 29, 2, 25, 13, 0, 163])) == [{29: 537, 13: 0}]


def in_pieces(reader, stream, size):
    return [item for start in range(0, len(stream), size) for item in reader.feed(stream[start : start + size])]


def noise(*likely):
    return st.lists(st.binary(max_size=12) | st.sampled_from(likely), max_size=20).map(b"".join)


@given(noise(HEADER, HEADER + b"\xf0", packet(BUSY)[:-3], packet(GRIPPER)), st.integers(1, 50))
def test_the_pioneer_reader_is_in_step_by_the_next_whole_packet(junk, size):
    assert in_pieces(PacketReader(), junk + packet(BUSY), size)[-1] == payload(BUSY)


@given(noise(b"\x13\x05", b"\x13\x05\x1d\x02"), st.integers(1, 50), st.integers(0, 65535))
def test_the_create_reader_is_in_step_by_the_next_whole_frame(junk, size, value):
    values = {29: value, 13: 1}
    assert in_pieces(create.StreamReader([29, 13]), junk + create.encode_frame(values), size)[-1] == values


@given(st.lists(st.tuples(st.sampled_from([2, 0x32, 0xE0, *Command]), st.binary(max_size=60))))
def test_well_framed_nonsense_upsets_neither_end_of_a_pioneer(packets):
    stream, driver, emulator = (
        b"".join(frame(bytes([kind]) + data) for kind, data in packets),
        Pioneer(),
        PioneerEmulator(Chassis()),
    )
    emulator.feed(b"".join(encode_command(number) for number in (0, 1, 2, 1)) + stream)
    driver.read(stream + emulator.cycle())
    assert driver.read(packet(AT_REST))[-1].volts == 12.6


@given(noise(*(bytes([opcode]) for opcode in create.Opcode)))
def test_nonsense_does_not_upset_the_create_emulator(junk):
    emulator = CreateEmulator(Chassis())
    emulator.feed(junk + bytes(600))
    emulator.cycle()
    emulator.asleep = False
    assert emulator.feed(bytes([128, 142, 35])) == b"\x01"
