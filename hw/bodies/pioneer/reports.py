"""What a Pioneer sends: its identity, status packets and gripper packets."""

import struct
from dataclasses import dataclass, replace
from enum import IntFlag

from hw.bodies.pioneer.packets import SYNC2

HEADING_UNITS = 4096
NOTHING_SEEN_MM = 5000
_GRIPPER_PACKET = 0xE0
_HEAD = struct.Struct("<BHHhhhBBBhHBB")
_SONAR = struct.Struct("<BH")
_PORTS = struct.Struct("<BBBBB")
_EXTRAS = struct.Struct("<HBh")

# Where each sonar sits on a P3-DX (metres ahead, metres left) and where it points (degrees).
_FRONT_LEFT = ((0.069, 0.136, 90), (0.114, 0.119, 50), (0.148, 0.078, 30), (0.166, 0.027, 10))
_REAR_RIGHT = ((-0.157, -0.136, -90), (-0.203, -0.119, -130), (-0.237, -0.078, -150), (-0.255, -0.027, -170))
SONAR_POSES = tuple(
    pose
    for half in (_FRONT_LEFT, _REAR_RIGHT)
    for pose in (*half, *((x, -y, -degrees) for x, y, degrees in reversed(half)))
)


class Flags(IntFlag):
    MOTORS = 1 << 0
    SONAR = 1 << 1
    STOP_BUTTON = 1 << 5
    EMERGENCY_STALL = 1 << 6
    LEDGE = 3 << 7


class Switches(IntFlag):
    """The gripper's switches on the digital inputs."""

    NOT_OPEN = 1 << 0
    LIFT_BETWEEN = 1 << 1
    OUTER_BEAM = 1 << 2
    INNER_BEAM = 1 << 3
    LEFT_FREE = 1 << 4
    RIGHT_FREE = 1 << 5


class GripState(IntFlag):
    OPEN = 1 << 0
    CLOSED = 1 << 1
    PADDLES_MOVING = 1 << 2
    PADDLE_ERROR = 1 << 3
    UP = 1 << 4
    DOWN = 1 << 5
    LIFT_MOVING = 1 << 6
    LIFT_ERROR = 1 << 7


@dataclass(frozen=True)
class Identity:
    name: str
    family: str
    model: str

    def encode(self) -> bytes:
        return bytes([SYNC2]) + f"{self.name}\0{self.family}\0{self.model}\0".encode()


@dataclass(frozen=True)
class GripperReport:
    kind: int  # 0 none, 1 on the user I/O, 2 a PeopleBot's
    state: int
    grasp_time: int

    def encode(self) -> bytes:
        return bytes([_GRIPPER_PACKET, self.kind, self.state, self.grasp_time])


@dataclass(frozen=True)
class Status:
    """A standard status packet, in the robot's own units and in the order of the wire."""

    moving: bool = False
    x: int = 0
    y: int = 0
    heading: int = 0
    left_speed: int = 0
    right_speed: int = 0
    decivolts: int = 0
    left_stall_rear_bumpers: int = 0
    right_stall_front_bumpers: int = 0
    heading_setpoint: int = 0
    flags: int = 0
    compass: int = 0
    sonar: tuple[tuple[int, int], ...] = ()  # new readings only: index, range
    ports: tuple[int, ...] = ()  # gripper state, analog port, its value, digital in, digital out
    extras: tuple[int, ...] = ()  # newer firmware: decivolts, charge state, turn rate

    def encode(self) -> bytes:
        head = _HEAD.pack(
            0x33 if self.moving else 0x32,
            *(self.x, self.y, self.heading, self.left_speed, self.right_speed, self.decivolts),
            *(self.left_stall_rear_bumpers, self.right_stall_front_bumpers),
            *(self.heading_setpoint, self.flags, self.compass, len(self.sonar)),
        )
        sonar = b"".join(_SONAR.pack(*reading) for reading in self.sonar)
        return head + sonar + bytes(self.ports) + (_EXTRAS.pack(*self.extras) if self.extras else b"")


def decode_report(payload: bytes) -> Identity | GripperReport | Status | None:
    """None for a packet that is cut short or of another type."""
    if payload[0] == SYNC2 and payload.count(0) >= 3:
        return Identity(*payload[1:].decode("ascii", "replace").split("\0")[:3])
    if payload[0] == _GRIPPER_PACKET and len(payload) >= 4:
        return GripperReport(*payload[1:4])
    if payload[0] >> 4 == 3 and len(payload) >= _HEAD.size:
        return _decode_status(payload)
    return None


def _decode_status(payload: bytes) -> Status | None:
    kind, *fields, sonar_count = _HEAD.unpack_from(payload)
    ports_at = _HEAD.size + sonar_count * _SONAR.size
    extras_at = ports_at + _PORTS.size
    if len(payload) < ports_at:
        return None
    sonar = tuple(_SONAR.iter_unpack(payload[_HEAD.size : ports_at]))
    ports = _PORTS.unpack_from(payload, ports_at) if len(payload) >= extras_at else ()
    extras = _EXTRAS.unpack_from(payload, extras_at) if len(payload) >= extras_at + _EXTRAS.size else ()
    return replace(Status(kind == 0x33, *fields), sonar=sonar, ports=ports, extras=extras)
