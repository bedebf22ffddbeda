"""Hearing a provider's responses where the code that calls it drops their details."""

import inspect
from collections.abc import Awaitable
from typing import Any


class Listener:
    """Stands for a provider's client, and adds each response to a list, for `reply_in`."""

    def __init__(self, target: Any, responses: list[Any]) -> None:
        self._target, self._responses = target, responses

    def __getattr__(self, name: str) -> "Listener":
        return Listener(getattr(self._target, name), self._responses)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        response = self._target(*args, **kwargs)
        return self._await(response) if inspect.isawaitable(response) else self._keep(response)

    async def _await(self, response: Awaitable[Any]) -> Any:
        return self._keep(await response)

    def _keep(self, response: Any) -> Any:
        self._responses.append(response)
        return response
