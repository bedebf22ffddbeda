"""The clients that reach one endpoint, and the key that they hold."""

import asyncio
import json
import os
import re
from collections.abc import AsyncGenerator
from typing import Any
from urllib.parse import urlsplit

from pydantic import SecretStr

from cfe_guard._base import Effect
from openai import DEFAULT_MAX_RETRIES, APIError, AsyncOpenAI, OpenAI

# The client insists on a key, and a local server ignores it.
_NO_KEY = "none"
# Anything shorter is a placeholder such as "EMPTY", which ordinary text may hold too.
_SHORTEST_KEY = 8
_OPENAI_URL = "https://api.openai.com/v1"


class Endpoint:
    """Sends chat requests, sync or async, through the user's client or clients of its own."""

    def __init__(
        self, base_url: str | None, api_key: str | None, client: OpenAI | AsyncOpenAI | None
    ) -> None:
        if client is not None and not isinstance(client, OpenAI | AsyncOpenAI):
            raise TypeError(f"client must be an OpenAI or AsyncOpenAI, not {type(client).__name__}")
        if client is not None and (base_url, api_key) != (None, None):
            raise ValueError("Give either client, or base_url and api_key: a client has its own")
        self._client = client
        self._base_url = None if client else _checked_url(base_url)
        self._key = SecretStr("" if client else _checked_key(api_key, self._base_url))
        self._key_was_given = api_key is not None
        # Open connections survive neither a fork nor their event loop.
        self._by_process: dict[int, OpenAI] = {}
        self._by_loop: dict[object, tuple[AsyncOpenAI, object]] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        if self._client is not None:
            raise TypeError("A judge with its own client can't be pickled: use base_url instead")
        key = self._key.get_secret_value() if self._key_was_given else None
        return type(self), (self._base_url, key, None)

    @property
    def url(self) -> str:
        return str(self._client.base_url if self._client else self._base_url or _OPENAI_URL)

    @property
    def retries(self) -> int:
        return self._client.max_retries if self._client else DEFAULT_MAX_RETRIES

    def post(self, request: dict[str, Any]) -> Effect:
        """The call that sends a request. It gives the HTTP response."""
        return Effect(self._post, self._apost, (request,))

    def redact(self, text: str) -> str:
        """Servers and proxies may echo the key."""
        key = self._client.api_key if self._client else self._key.get_secret_value()
        return text.replace(key, "[key]") if len(key) >= _SHORTEST_KEY else text

    def redact_error(self, error: APIError) -> None:
        error.message = self.redact(error.message)
        error.args = (error.message,)
        error.body = json.loads(self.redact(json.dumps(error.body)))

    def _post(self, request: dict[str, Any]) -> Any:
        client = self._client or self._own_client()
        if isinstance(client, AsyncOpenAI):
            raise TypeError("This judge's client is async: use `await guard.aevaluate(...)`")
        return client.chat.completions.with_raw_response.create(**request).http_response

    async def _apost(self, request: dict[str, Any]) -> Any:
        client = self._client or await self._own_async_client()
        if isinstance(client, OpenAI):
            return await asyncio.to_thread(self._post, request)
        return (await client.chat.completions.with_raw_response.create(**request)).http_response

    def _options(self) -> dict[str, Any]:
        return {"base_url": self._base_url, "api_key": self._key.get_secret_value() or _NO_KEY}

    def _own_client(self) -> OpenAI:
        if (process := os.getpid()) not in self._by_process:
            self._by_process.setdefault(process, OpenAI(**self._options()))
        return self._by_process[process]

    async def _own_async_client(self) -> AsyncOpenAI:
        if (loop := asyncio.get_running_loop()) not in self._by_loop:
            client = AsyncOpenAI(**self._options())
            closer = self._close_with(loop, client)
            self._by_loop[loop] = client, closer
            await anext(closer)
        return self._by_loop[loop][0]

    async def _close_with(self, loop: object, client: AsyncOpenAI) -> AsyncGenerator[None]:
        """A loop finishes its async generators as it shuts down, and has no other hook for that."""
        try:
            yield
        finally:
            del self._by_loop[loop]
            await client.close()


def _checked_url(given: str | None) -> str | None:
    url = (os.environ.get("OPENAI_BASE_URL") or None) if given is None else str(given)
    if url is not None and not (urlsplit(url).scheme in ("http", "https") and urlsplit(url).netloc):
        # The URL isn't shown, since it may hold a password.
        name = "OPENAI_BASE_URL" if given is None else "base_url"
        raise ValueError(f"{name} must be a whole URL, such as http://127.0.0.1:8000/v1")
    return url


def _checked_key(given: str | None, base_url: str | None) -> str:
    if not isinstance(given, str | None):
        raise TypeError(f"api_key must be a string, not {type(given).__name__}")
    key = (os.environ.get("OPENAI_API_KEY", "") if given is None else given).strip()
    if not key and base_url is None:
        raise ValueError(
            "No API key: pass api_key or set OPENAI_API_KEY. A local server needs only base_url"
        )
    # The HTTP library's own complaint would show the whole header.
    if not re.fullmatch("[ -~]*", key):
        raise ValueError("The API key holds a line break or a character that isn't ASCII")
    return key
