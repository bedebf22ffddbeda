"""A prompt of the guard's own, and whoever can answer one."""

from collections.abc import Awaitable, Callable
from typing import Protocol, Self, TypeAlias

from cfe_guard._types._case import Reply


class Prompt(str):
    """A prompt's whole text. `messages` is the same text for a chat model."""

    system: str
    user: str

    def __new__(cls, user: str, system: str = "") -> Self:
        prompt = super().__new__(cls, f"{system}\n\n{user}" if system else user)
        prompt.system, prompt.user = system, user
        return prompt

    def __getnewargs__(self) -> tuple[str, str]:  # type: ignore[override]
        return self.user, self.system

    @property
    def messages(self) -> list[dict[str, str]]:
        system = [{"role": "system", "content": self.system}] if self.system else []
        return [*system, {"role": "user", "content": self.user}]


class Asks(Protocol):
    def ask(self, prompt: Prompt) -> str | Reply: ...


class AsksAsync(Protocol):
    async def aask(self, prompt: Prompt) -> str | Reply: ...


Checker: TypeAlias = Asks | AsksAsync | Callable[[Prompt], str | Reply | Awaitable[str | Reply]]
