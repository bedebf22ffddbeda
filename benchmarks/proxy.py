"""A loopback proxy that caches an OpenAI-compatible server's replies on disk."""

import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from models import Cache, post

_INSPECT_NONCE = re.compile(r"contains the code \(([0-9a-f]{8})\)")


def serve(url: str, cache: Cache, port: int = 0) -> str:
    """Start the proxy, and return its base URL."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            text = self.rfile.read(int(self.headers["Content-Length"])).decode()
            # Inspect draws a new code for each prompt, which would defeat the cache.
            if nonce := _INSPECT_NONCE.search(text):
                text = text.replace(nonce[1], "5e1f09ab")
            body = json.loads(text) | {"temperature": 0}
            reply = json.dumps(cache.get(body, lambda: post(url, body))).encode()
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(reply)))
            self.end_headers()
            self.wfile.write(reply)

        def log_message(self, *_) -> None:
            pass

    server = ThreadingHTTPServer(("127.0.0.1", port), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return f"http://127.0.0.1:{server.server_port}/v1"
