"""Asks math-verify, if it is installed, about maths that the built-in reader can't settle.

Its own time limit uses signals, which work on the main thread alone and can't interrupt a huge
power. So it runs in a process of its own, which ends itself when its time is up.
"""

import atexit
import json
import os
import subprocess
import sys
import threading
from collections import deque
from contextlib import suppress
from functools import cache, lru_cache
from importlib.util import find_spec
from pathlib import Path

from cfe_guard._answers._patterns import regex

SECONDS = 2.0
# SymPy evaluates some strings as Python, so nothing that could spell a call may reach it.
_PLAIN_MATHS = regex(r"(?!.*(?:__|[a-zA-Z)\]]\s*\.\s*[a-zA-Z]))[\w\s\\{}()\[\]^+*/=<>|,.;&!-]+")


class _Worker:
    """One process, started on first use and again after it has run out of time."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.process: subprocess.Popen[bytes] | None = None
        self.too_slow: deque[str] = deque(maxlen=64)

    def ask(self, a: str, b: str) -> bool:
        with self.lock:
            # One answer is compared with each reference, and may use up its time only once.
            if a in self.too_slow:
                return False
            try:
                reply = self._exchange(json.dumps([a, b, SECONDS]).encode() + b"\n")
            except OSError:
                reply = b""
            if not reply:
                self.too_slow.append(a)
                self.stop()
            return reply.strip() == b"True"

    def _exchange(self, request: bytes) -> bytes:
        if self.process is None:
            script = Path(__file__).with_name("_math_worker.py")
            self.process = subprocess.Popen(
                [sys.executable, "-P", str(script)],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
            )
        assert self.process.stdin
        assert self.process.stdout
        self.process.stdin.write(request)
        self.process.stdin.flush()
        return self.process.stdout.readline()

    def stop(self) -> None:
        if process := self.process:
            self.process = None
            with suppress(OSError), process:
                process.kill()


@cache
def _worker(pid: int) -> _Worker | None:
    """Keyed by process, since a forked child must not share its parent's pipes."""
    if find_spec("math_verify") is None:
        return None
    worker = _Worker()
    atexit.register(lambda: worker.stop() if os.getpid() == pid else None)
    return worker


@lru_cache(maxsize=1024)
def proves_equal(a: str, b: str) -> bool:
    """Whether math-verify finds the two equal. Its "no" also covers what it couldn't parse."""
    if not all(_PLAIN_MATHS.fullmatch(text) for text in (a, b)):
        return False
    worker = _worker(os.getpid())
    return worker is not None and worker.ask(a, b)
