"""Serves the working folder on loopback, and prints its port.

A WAV file below /live/ is sent in real time without a length, as a camera would; then the connection freezes.
Below /secret/ the password of "admin" must be the first argument.
"""

import base64
import contextlib
import http.server
import struct
import sys
import time
from pathlib import Path

PIECE_SECONDS = 0.05
BYTES_A_SECOND = 32000


class Camera(http.server.SimpleHTTPRequestHandler):
    def do_GET(self) -> None:
        if self.path.startswith("/secret/"):
            if self.headers["Authorization"] != "Basic " + base64.b64encode(f"admin:{sys.argv[1]}".encode()).decode():
                self.send_response(401)
                self.send_header("WWW-Authenticate", 'Basic realm="camera"')
                self.send_header("Content-Length", "0")
                self.end_headers()
                return
            self.path = self.path.removeprefix("/secret")
        with contextlib.suppress(ConnectionError):
            if self.path.startswith("/live/"):
                self.stream(bytearray(Path(self.path.split("/")[2].partition("?")[0]).read_bytes()))
            else:
                super().do_GET()

    def stream(self, wav: bytearray) -> None:
        for size_at in (4, wav.index(b"data") + 4):
            struct.pack_into("<I", wav, size_at, 0xFFFFFFFF)
        self.send_response(200)
        self.end_headers()
        size, start = int(PIECE_SECONDS * BYTES_A_SECOND), time.monotonic()
        for at in range(0, len(wav), size):
            time.sleep(max(0, start + at / BYTES_A_SECOND - time.monotonic()))
            self.wfile.write(wav[at : at + size])
        self.rfile.read()


server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Camera)
print(server.server_port, flush=True)
server.serve_forever()
