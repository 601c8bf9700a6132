"""Framing and client commands of the Pioneer serial protocol."""

from dataclasses import dataclass
from enum import IntEnum

HEADER = b"\xfa\xfb"
_POSITIVE, _NEGATIVE, _STRING = 0x3B, 0x1B, 0x2B
_COUNTS = range(3, 250)

# Before OPEN, the first three command numbers are the handshake.
SYNC0, SYNC1, SYNC2 = 0, 1, 2


class Command(IntEnum):
    PULSE = 0
    OPEN = 1
    CLOSE = 2
    ENABLE = 4
    SETA = 5
    SETV = 6
    SETO = 7
    MOVE = 8
    ROTATE = 9
    SETRV = 10
    VEL = 11
    HEAD = 12
    DHEAD = 13
    SAY = 15
    RVEL = 21
    SETRA = 23
    SONAR = 28
    STOP = 29
    VEL2 = 32
    GRIPPER = 33
    GRIPPERVAL = 36
    GRIPREQUEST = 37
    ESTOP = 55


class GripperCommand(IntEnum):
    OPEN = 1
    CLOSE = 2
    STOP_PADDLES = 3
    RAISE = 4
    LOWER = 5
    STOP_LIFT = 6
    STORE = 7
    DEPLOY = 8
    HALT = 15


def checksum(payload: bytes) -> bytes:
    paired = len(payload) & ~1
    total = ((sum(payload[:paired:2]) << 8) + sum(payload[1:paired:2])) & 0xFFFF
    if paired < len(payload):
        total ^= payload[-1]
    return total.to_bytes(2, "big")


def frame(payload: bytes) -> bytes:
    return HEADER + bytes([len(payload) + 2]) + payload + checksum(payload)


def encode_command(number: int, argument: int | bytes | None = None) -> bytes:
    if argument is None:
        return frame(bytes([number]))
    if isinstance(argument, bytes):
        return frame(bytes([number, _STRING, len(argument)]) + argument)
    return frame(bytes([number, _NEGATIVE if argument < 0 else _POSITIVE]) + abs(argument).to_bytes(2, "little"))


@dataclass(frozen=True)
class Request:
    number: int
    argument: int | bytes | None = None


def decode_command(payload: bytes) -> Request:
    """An argument that is cut off or of no known type counts as none."""
    number, kind, data = payload[0], payload[1:2], payload[2:]
    if len(data) >= 2 and kind[0] in (_POSITIVE, _NEGATIVE):
        magnitude = int.from_bytes(data[:2], "little")
        return Request(number, -magnitude if kind[0] == _NEGATIVE else magnitude)
    if data and kind[0] == _STRING:
        return Request(number, data[1 : 1 + data[0]])
    return Request(number)


def split_wheels(argument: int) -> tuple[int, int]:
    """VEL2's argument as the left and right wheel's speed in mm/s."""
    right, left = ((byte ^ 0x80) - 0x80 for byte in (argument & 0xFFFF).to_bytes(2, "little"))
    return 20 * left, 20 * right


class PacketReader:
    """Turns a noisy byte stream into payloads. It holds at most one packet's worth of unfinished input."""

    def __init__(self) -> None:
        self._unfinished = b""

    def feed(self, data: bytes) -> list[bytes]:
        stream = self._unfinished + data
        payloads = []
        keep_from = None
        position = 0
        while (start := stream.find(HEADER, position)) >= 0:
            position = start + 1
            count = stream[start + 2] if start + 2 < len(stream) else _COUNTS[0]
            end = start + 3 + count
            if count not in _COUNTS:
                continue
            if end > len(stream):
                # Noise can look like the start of a long packet, so the search goes on behind it.
                keep_from = start if keep_from is None else keep_from
            elif checksum(payload := stream[start + 3 : end - 2]) == stream[end - 2 : end]:
                payloads.append(payload)
                position, keep_from = end, None
        self._unfinished = stream[max(position, len(stream) - 1) if keep_from is None else keep_from :]
        return payloads
