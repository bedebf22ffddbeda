"""The model that writes the answers to be graded."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

from cfe_guard._base import GuardError, digest, submit
from cfe_guard._files import InputError
from cfe_guard._judging import Judge
from cfe_guard._tools import Identity, Subject, built_in_kind, identify, import_named
from cfe_guard._types import Prompt, Reply

# Room for the longest GSM8K question, reworded.
_LOCAL_MAX_TOKENS = 256


@dataclass(frozen=True)
class Writer:
    """A function from a prompt to text."""

    function: Callable[[Prompt], Any]
    name: str
    identity: Identity

    @classmethod
    def of_judge(cls, subject: Subject, temperature: float) -> Self | None:
        """The judge's own model, if it takes free prompts.

        A host's evaluator doesn't: its model may be known only during a run, or tied to a schema.
        """
        if isinstance(subject.judge, Judge):
            return None
        function = _writing(subject.judge, temperature)
        identity = _at(temperature, subject.identity)
        return cls(function, subject.name, identity) if function else None

    @classmethod
    def imported(cls, spec: str, temperature: float, version: str | None) -> Self:
        found = import_named(spec)
        function = _writing(found, temperature) or found
        if isinstance(function, type) or not callable(function):
            raise InputError(spec, None, "a writer is a function from a prompt to text")
        return cls(function, spec, _at(temperature, identify(found, version, spec)))

    def write(self, prompt: str) -> Reply:
        reply = self.function(Prompt(prompt))
        if inspect.iscoroutine(reply):
            reply = submit(reply).result()
        if not isinstance(reply, str | Reply):
            raise GuardError(f"The writer {self.name} returned {reply!r:.60}, not text.")
        return Reply(reply) if isinstance(reply, str) else reply


def _at(temperature: float, identity: Identity) -> Identity:
    return identity._replace(key=digest(identity.key, temperature))


def _writing(judge: Any, temperature: float) -> Callable[[Prompt], Any] | None:
    if built_in_kind(judge) == "local":
        # Its `ask` is greedy, and stops after a few words.
        return lambda prompt: judge.model.generate(
            prompt.messages, max_tokens=_LOCAL_MAX_TOKENS, temperature=temperature
        )
    return getattr(judge, "ask", None) or getattr(judge, "aask", None)
