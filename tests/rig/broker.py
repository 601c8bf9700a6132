"""A real Mosquitto on loopback."""

import getpass
import os
import shutil
import socket
import subprocess
import time

from daemon.demo.broker import free_port


def eventually(check, seconds=10):
    deadline = time.monotonic() + seconds
    while not (result := check()):
        assert time.monotonic() < deadline, f"still not so after {seconds} s"
        time.sleep(0.01)
    return result


class Mosquitto:
    def __init__(self, folder, settings="allow_anonymous true"):
        self.port, self._config, self.process = free_port(), folder / "mosquitto.conf", None
        self._config.write_text(
            f"user {getpass.getuser()}\nlistener {self.port} 127.0.0.1\nset_tcp_nodelay true\n{settings}\n"
        )

    def start(self):
        program = shutil.which("mosquitto", path=f"{os.environ['PATH']}:/usr/sbin")
        self.process = subprocess.Popen([program, "-c", self._config], stderr=subprocess.DEVNULL)
        eventually(self._listens)
        return self

    def close(self):
        if self.process:
            self.process.kill()
            self.process.wait()

    def publish(self, topic, payload, *options):
        source = "-s" if payload else "-n"
        subprocess.run(
            ["mosquitto_pub", "-p", str(self.port), "-t", topic, source, *options], input=payload, check=True
        )

    def retained(self, topic):
        listen = ["mosquitto_sub", "-p", str(self.port), "-t", topic, "-C", "1", "-W", "3"]
        return subprocess.run(listen, capture_output=True, text=True).stdout.strip()

    def _listens(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0
