"""One background event loop, for running async code from any thread."""

import threading
from collections.abc import Coroutine
from functools import cache
from typing import TYPE_CHECKING, Any, TypeVar

if TYPE_CHECKING:
    import asyncio
    from concurrent.futures import Future

T = TypeVar("T")
_STARTING = threading.Lock()


def submit(work: Coroutine[Any, Any, T]) -> "Future[T]":
    """Run on the loop that all callers share: hosts tie their clients and limits to one loop."""
    import asyncio  # slow to import, and sync users never need it

    with _STARTING:
        loop = _loop()
    return asyncio.run_coroutine_threadsafe(work, loop)


@cache
def _loop() -> "asyncio.AbstractEventLoop":
    import asyncio

    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="cfe-guard", daemon=True).start()
    return loop
