"""A P3-DX with a gripper and both sonar arrays, in the gripper arena."""

import math

from hw.bodies.pioneer import packets, reports
from hw.bodies.pioneer.packets import SYNC0, SYNC2, Command, GripperCommand, PacketReader, Request, frame
from hw.bodies.pioneer.reports import HEADING_UNITS, Flags, GripperReport, GripState, Identity, Status, Switches
from hw.bodies.sim.chassis import Chassis

_TRACK = 0.357
_WATCHDOG_CYCLES, _PADDLE_CYCLES, _LIFT_CYCLES = 20, 5, 12
# Which way each command sends the paddles (1 closes) and the lift (1 raises); None leaves one as it is.
_GRIPPER = {
    GripperCommand.OPEN: (-1, None),
    GripperCommand.CLOSE: (1, None),
    GripperCommand.STOP_PADDLES: (0, None),
    GripperCommand.RAISE: (None, 1),
    GripperCommand.LOWER: (None, -1),
    GripperCommand.STOP_LIFT: (None, 0),
    GripperCommand.STORE: (1, 1),
    GripperCommand.DEPLOY: (-1, -1),
    GripperCommand.HALT: (0, 0),
}


class PioneerEmulator:
    """An `Emulator`. Its public fields are what a person can do to the robot."""

    cycle_seconds = 0.1

    def __init__(self, chassis: Chassis) -> None:
        self.chassis = chassis
        self.volts, self.motors, self.stop_button, self.jammed = 12.6, False, False, False
        self.model = "p3dx-sh"  # only its name: it always reports in millimetres
        self.tunes: list[bytes] = []
        self._reader = PacketReader()
        self._next_sync, self._open, self._sonar, self._gripper_reports = SYNC0, False, True, 0
        self._wanted = [0.0, 0.0]  # speed and turn rate
        self._goals: list[float | None] = [None, None]  # of MOVE and of HEAD, by odometry
        self._caps, self._accelerations = [0.75, math.radians(100)], [0.3, math.radians(100)]
        self._paddles = self._lift = self._paddle_way = self._lift_way = self._cycles = self._quiet_cycles = 0

    def feed(self, data: bytes) -> bytes:
        replies = b""
        for payload in self._reader.feed(data):
            self._quiet_cycles, request = 0, packets.decode_command(payload)
            if self._open:
                self._execute(request)
            elif self._next_sync > SYNC2 and request.number == Command.OPEN:
                self._open, self._next_sync = True, SYNC0
            elif request.number == self._next_sync == SYNC2:
                self._next_sync += 1
                replies += frame(Identity("otp", "Pioneer", self.model).encode())
            elif self._next_sync <= SYNC2 and request.number in (SYNC0, self._next_sync):
                self._next_sync = request.number + 1
                replies += frame(payload)
        return replies

    def cycle(self) -> bytes:
        self._cycles += 1
        self._quiet_cycles += 1
        self.motors &= not self.stop_button
        self._turn_wheels()
        self._move_gripper()
        if not self._open:
            return b""
        gripper = frame(GripperReport(1, self._grip_state(), 10).encode()) if self._gripper_reports else b""
        self._gripper_reports &= 2
        return gripper + frame(self._status().encode())

    def _execute(self, request: Request) -> None:
        number, chassis = request.argument if isinstance(request.argument, int) else 0, self.chassis
        match request.number:
            case Command.CLOSE | Command.STOP | Command.ESTOP:
                self._wanted, self._goals = [0.0, 0.0], [None, None]
                if request.number != Command.STOP:
                    chassis.speed = chassis.turn_rate = 0.0
                if request.number == Command.CLOSE:
                    self._open = self.motors = False
            case Command.ENABLE:
                self.motors = bool(number) and not self.stop_button
            case Command.VEL:
                self._wanted[0], self._goals[0] = number / 1000, None
            case Command.RVEL | Command.ROTATE:
                self._wanted[1], self._goals[1] = math.radians(number), None
            case Command.VEL2:
                left, right = packets.split_wheels(number)
                self._wanted, self._goals = [(left + right) / 2000, (right - left) / 1000 / _TRACK], [None, None]
            case Command.MOVE:
                self._goals[0] = chassis.travelled + number / 1000
            case Command.DHEAD:
                self._goals[1] = chassis.heading + math.radians(number)
            case Command.HEAD:
                self._goals[1] = chassis.heading + math.remainder(math.radians(number) - chassis.heading, math.tau)
            case Command.SETV:
                self._caps[0] = abs(number) / 1000
            case Command.SETRV:
                self._caps[1] = math.radians(abs(number))
            case Command.SETA if number > 0:
                self._accelerations[0] = number / 1000
            case Command.SETRA if number > 0:
                self._accelerations[1] = math.radians(number)
            case Command.SETO:
                chassis.x = chassis.y = chassis.heading = 0.0
            case Command.SONAR:
                self._sonar = bool(number)
            case Command.SAY if isinstance(request.argument, bytes):
                self.tunes = [*self.tunes[-20:], request.argument]
            case Command.GRIPREQUEST:
                self._gripper_reports = min(abs(number), 2)
            case Command.GRIPPER if number in _GRIPPER:
                paddles, lift = _GRIPPER[GripperCommand(number)]
                self._paddle_way = self._paddle_way if paddles is None else paddles
                self._lift_way = self._lift_way if lift is None else lift

    def _turn_wheels(self) -> None:
        chassis, rates = self.chassis, []
        driven = self.motors and self._quiet_cycles <= _WATCHDOG_CYCLES  # any packet restores the old speed
        for axis, (rate, at) in enumerate([(chassis.speed, chassis.travelled), (chassis.turn_rate, chassis.heading)]):
            goal, cap, change = self._goals[axis], self._caps[axis], self._accelerations[axis] * self.cycle_seconds
            wanted = self._wanted[axis] if goal is None else 3 * (goal - at) * (abs(goal - at) > 0.002)
            rates.append(min(max(min(max(wanted, -cap), cap) * driven, rate - change), rate + change))
        chassis.roll(rates[0] * (not self.jammed), rates[1] * (not self.jammed), self.cycle_seconds)
        chassis.blocked |= self.jammed and any(rates)

    def _move_gripper(self) -> None:
        before, self._paddles = self._paddles, min(max(self._paddles + self._paddle_way, 0), _PADDLE_CYCLES)
        self._lift = min(max(self._lift + self._lift_way, 0), _LIFT_CYCLES)
        if before < self._paddles == _PADDLE_CYCLES:
            self.chassis.arena.pick_up()
        elif self._paddles < before:
            self.chassis.arena.put_down()

    def _grip_state(self) -> int:
        paddles = {0: GripState.OPEN, _PADDLE_CYCLES: GripState.CLOSED}.get(self._paddles, GripState.PADDLES_MOVING)
        return paddles | {0: GripState.DOWN, _LIFT_CYCLES: GripState.UP}.get(self._lift, GripState.LIFT_MOVING)

    def _status(self) -> Status:
        chassis = self.chassis
        outer, inner = chassis.arena.beams()
        switches = (
            Switches.NOT_OPEN * (self._paddles > 0)
            | Switches.LIFT_BETWEEN * (0 < self._lift < _LIFT_CYCLES)
            | Switches.OUTER_BEAM * outer
            | Switches.INNER_BEAM * inner
            | (Switches.LEFT_FREE | Switches.RIGHT_FREE) * (self._paddles < _PADDLE_CYCLES)
        )
        firing = [(3 * self._cycles + turn) % 8 + array for turn in range(3) for array in (0, 8)] * self._sonar
        turning = chassis.turn_rate * _TRACK / 2
        return Status(
            bool(chassis.speed or turning),
            *(round(1000 * chassis.x) % 2**15, round(1000 * chassis.y) % 2**15),
            round(chassis.heading / math.tau * HEADING_UNITS) % HEADING_UNITS,
            *(round(1000 * (chassis.speed - turning)), round(1000 * (chassis.speed + turning))),
            *(round(10 * self.volts), chassis.blocked, chassis.blocked),
            flags=Flags.MOTORS * self.motors | Flags.SONAR * self._sonar | Flags.STOP_BUTTON * self.stop_button,
            sonar=tuple((index, self._range(*reports.SONAR_POSES[index])) for index in firing),
            ports=(self._grip_state(), 5, 0, switches, 0),
        )

    def _range(self, ahead: float, left: float, degrees: float) -> int:
        bearing = math.radians(degrees)
        mounted = min(ahead * math.cos(bearing) + left * math.sin(bearing), 0.19)
        return min(round(1000 * (self.chassis.arena.range_to_wall(bearing) - mounted)), reports.NOTHING_SEEN_MM)
