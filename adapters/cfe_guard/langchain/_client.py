"""A stand-in for an OpenAI client that judges for openevals, where no callback sees it."""

import inspect
from types import SimpleNamespace
from typing import Any

from langchain_core.runnables import RunnableLambda

from cfe_guard._base import user_call
from cfe_guard.adapter import Reply
from cfe_guard.langchain._tap import AnyRunnable
from cfe_guard.langchain._traffic import TRAFFIC, hardened, text_of


def tapped_client(client: Any) -> Any:
    def create(*, messages: list[Any], **params: Any) -> Any:
        if (traffic := TRAFFIC.get()) is None:
            return client.chat.completions.create(messages=messages, **params)
        messages = hardened(traffic.call, messages)
        traffic.sent(text := text_of(messages))

        def report(response: Any) -> Any:
            traffic.received(text, _reply(response))
            return response

        async def areport(pending: Any) -> Any:
            return report(await pending)

        response = client.chat.completions.create(messages=messages, **params)
        return areport(response) if inspect.isawaitable(response) else report(response)

    return SimpleNamespace(chat=SimpleNamespace(completions=SimpleNamespace(create=create)))


def as_model(client: Any, name: str) -> AnyRunnable:
    """The client as a Runnable from a prompt to a `Reply`."""

    def create(prompt: str) -> Any:
        messages = [{"role": "user", "content": prompt}]
        return client.chat.completions.create(model=name.removeprefix("openai:"), messages=messages)

    call = user_call(create)

    async def acreate(prompt: str) -> Reply:
        return _reply(await call.arun(prompt))

    return RunnableLambda(lambda prompt: _reply(call.run(prompt)), acreate)


def _reply(response: Any) -> Reply:
    usage = getattr(response, "usage", None)
    return Reply(
        (response.choices and response.choices[0].message.content) or "",
        input_tokens=getattr(usage, "prompt_tokens", 0) or 0,
        output_tokens=getattr(usage, "completion_tokens", 0) or 0,
    )
