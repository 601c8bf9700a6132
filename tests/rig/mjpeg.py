"""An MJPEG camera on loopback, which keeps every frame that it could not yet send."""

import base64
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import cv2
import numpy as np


class MjpegCamera:
    def __init__(self, login=None):
        self.image, self.frozen, self.connections = np.zeros((120, 160, 3), np.uint8), False, 0
        self._closed = False
        camera, expected = self, login and "Basic " + base64.b64encode(login.encode()).decode()

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                allowed = not login or self.headers["Authorization"] == expected
                self.send_response(200 if allowed else 401)
                self.send_header("WWW-Authenticate", 'Basic realm="camera"')
                self.send_header("Content-Type", "multipart/x-mixed-replace; boundary=frame")
                self.end_headers()
                if allowed:
                    with suppress(ConnectionError):
                        camera._stream(self.wfile)

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.address = f"http://127.0.0.1:{self._server.server_port}/video"
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()

    def _stream(self, client):
        self.connections += 1
        queue = []
        while not self._closed and self.image is not None:
            jpeg = cv2.imencode(".jpg", self.image)[1].tobytes()
            queue.append(b"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n%s\r\n" % (len(jpeg), jpeg))
            while queue and not self.frozen:
                client.write(queue.pop(0))
                time.sleep(0.01)
            time.sleep(0.04)

    def close(self):
        self._closed = True
        self._server.shutdown()
        self._server.server_close()
