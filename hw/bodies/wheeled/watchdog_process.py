"""The watchdog's own process: it halts a base when the daemon freezes or dies.

Arguments: the port's descriptor, then the bytes that halt the base and the bytes that end the session, in hex.
Each byte on standard input is a heartbeat. To stay small, it imports only the standard library.
"""

import os
import select
import signal
import sys
import time
from contextlib import suppress

_TIMEOUT_SECONDS = 0.6  # leaves time to brake within a second
_GIVE_UP_SECONDS = 300.0  # a daemon that stays frozen must not run the battery flat
_GAP_SECONDS = 0.05


def watch(port: int, halt: bytes, disconnect: bytes) -> None:
    def send(data: bytes) -> None:
        with suppress(OSError):
            os.write(port, data)

    last_heartbeat = time.monotonic()
    while True:
        if not select.select([0], [], [], _TIMEOUT_SECONDS)[0]:
            send(halt if time.monotonic() - last_heartbeat < _GIVE_UP_SECONDS else halt + disconnect)
        elif os.read(0, 4096):
            last_heartbeat = time.monotonic()
        else:
            break
    for data in halt, halt, disconnect:
        send(data)
        time.sleep(_GAP_SECONDS)
    with suppress(OSError):  # closing a socket with unread data resets it, and the server may then drop the halt
        os.read(port, 1 << 20)


if __name__ == "__main__":
    for number in signal.SIGHUP, signal.SIGINT, signal.SIGTERM:  # systemd signals every process of a service
        signal.signal(number, signal.SIG_IGN)
    os.write(1, b"ready")
    watch(int(sys.argv[1]), bytes.fromhex(sys.argv[2]), bytes.fromhex(sys.argv[3]))
