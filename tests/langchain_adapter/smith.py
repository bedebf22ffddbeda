"""LangSmith's `evaluate` and `aevaluate`, against a stand-in on the loopback interface."""

import asyncio
import json
import socket
import threading
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from langsmith import Client, aevaluate, evaluate, run_trees, utils
from langsmith.schemas import Example

from langchain_adapter.scripted import QUESTION, REFERENCE

ID = str(uuid.uuid4())


class StandIn(BaseHTTPRequestHandler):
    def respond(self):
        body = self.rfile.read(int(self.headers.get("Content-Length") or 0))
        self.server.received.append((self.path, body))
        session = {"id": ID, "tenant_id": ID, "name": "x", "reference_dataset_id": ID}
        reply = json.dumps(session if "sessions" in self.path else {}).encode()
        self.send_response(200)
        self.send_header("Content-Length", str(len(reply)))
        self.end_headers()
        self.wfile.write(reply)

    do_GET = do_POST = do_PATCH = respond

    def log_message(self, *args):
        pass


@pytest.fixture
def smith(monkeypatch):
    """A client of the stand-in. It is the default client too, and no other address resolves."""
    server = ThreadingHTTPServer(("127.0.0.1", 0), StandIn)
    server.received = []
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    url, strays, resolve = f"http://127.0.0.1:{server.server_port}", [], socket.getaddrinfo

    def only_stand_in(host, port, *args, **kwargs):
        if (host, port) != server.server_address:
            strays.append(host)
            raise OSError(f"{host} is not the stand-in")
        return resolve(host, port, *args, **kwargs)

    monkeypatch.setattr(socket, "getaddrinfo", only_stand_in)
    for name in ("LANGSMITH_ENDPOINT", "LANGCHAIN_ENDPOINT"):
        monkeypatch.setenv(name, url)
    for name in ("NO_PROXY", "no_proxy"):
        monkeypatch.setenv(name, "*")
    utils.get_env_var.cache_clear()
    client = Client(api_url=url, api_key="none", auto_batch_tracing=False)
    monkeypatch.setattr(run_trees, "_CLIENT", client)
    yield client, server.received
    server.shutdown()
    server.server_close()
    utils.get_env_var.cache_clear()
    assert not strays


def run(client, evaluator, outputs, *, is_async=False, upload=False, reference=REFERENCE):
    """The feedback on each of the target's outputs, by key."""
    ids = [uuid.uuid4() for _ in outputs]
    data = [
        Example(id=i, dataset_id=ID, inputs={"q": QUESTION}, outputs={"a": reference}) for i in ids
    ]
    remaining = iter(outputs)
    options = {"data": data, "evaluators": [evaluator], "client": client, "max_concurrency": 0}
    options["upload_results"] = upload

    async def atarget(inputs):
        return next(remaining)

    async def arows():
        return [row async for row in await aevaluate(atarget, **options)]

    rows = asyncio.run(arows()) if is_async else evaluate(lambda inputs: next(remaining), **options)
    return [{item.key: item for item in row["evaluation_results"]["results"]} for row in rows]
