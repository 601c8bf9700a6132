"""A real Mosquitto on loopback."""

import getpass
import os
import shutil
import socket
import subprocess
import threading
import time
from contextlib import suppress

from daemon.interfaces.demo.broker import free_port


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

    def all_retained(self):
        listen = ["mosquitto_sub", "-p", str(self.port), "-t", "#", "-v", "--retained-only", "-W", "1"]
        lines = subprocess.run(listen, capture_output=True, text=True).stdout.splitlines()
        return dict(line.split(" ", 1) for line in lines)

    def _listens(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0


class Relay:
    """A TCP link to the broker that can swallow what crosses it, as lost Wi-Fi does, with no hang-up."""

    def __init__(self, broker):
        self.to_broker = self.to_client = True  # whether bytes get through
        self._broker, self._server, self._links = broker, socket.create_server(("127.0.0.1", 0)), []
        self.port = self._server.getsockname()[1]
        threading.Thread(target=self._accept, daemon=True).start()

    def go_silent(self):
        self.to_broker = self.to_client = False

    def come_back(self):
        """The old connections are dead by then."""
        links, self._links = self._links, []
        for link in links:
            with suppress(OSError):
                link.shutdown(socket.SHUT_RDWR)
        self.to_broker = self.to_client = True

    def close(self):
        self._server.shutdown(socket.SHUT_RDWR)
        self._server.close()
        self.come_back()

    def _accept(self):
        with suppress(OSError):
            while True:
                client, broker = self._server.accept()[0], socket.create_connection(("127.0.0.1", self._broker.port))
                self._links += client, broker
                for ends in (client, broker, "to_broker"), (broker, client, "to_client"):
                    threading.Thread(target=self._carry, args=ends, daemon=True).start()

    def _carry(self, source, sink, direction):
        with suppress(OSError):
            while data := source.recv(65536):
                if getattr(self, direction):
                    sink.sendall(data)
