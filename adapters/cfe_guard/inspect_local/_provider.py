"""The local judge as an Inspect model: `cfe_guard/google/flan-t5-base`."""

from collections.abc import Sequence

import anyio.to_thread
from inspect_ai.model import (
    ChatMessage,
    GenerateConfig,
    ModelAPI,
    ModelOutput,
    ModelUsage,
    StopReason,
)
from inspect_ai.tool import ToolChoice, ToolInfo

from cfe_guard import JudgeError, Prompt
from cfe_guard._kit import KEY
from cfe_guard.adapter import Reply
from cfe_guard.local import LocalModel

_MAX_TOKENS = 256


class LocalAPI(ModelAPI):
    """A Hugging Face model in this process.

    Args:
        choices: Reply with the likeliest of these words instead of writing freely.
    """

    def __init__(
        self,
        model_name: str,
        base_url: str | None = None,
        api_key: str | None = None,
        config: GenerateConfig | None = None,
        choices: Sequence[str] | None = None,
    ) -> None:
        super().__init__(model_name, base_url, api_key, [], config or GenerateConfig())
        is_list = isinstance(choices, list | tuple) and len(choices) > 1
        if choices is not None and not (is_list and all(type(word) is str for word in choices)):
            raise ValueError(
                f"choices must be a list of two or more words, not {choices!r}. "
                "In YAML, put quotes around yes and no"
            )
        self._model, self._choices = LocalModel(model_name), choices

    def max_connections(self) -> int:
        return 1

    async def generate(
        self,
        input: list[ChatMessage],
        tools: list[ToolInfo],
        tool_choice: ToolChoice,
        config: GenerateConfig,
    ) -> ModelOutput:
        if tools:
            raise ValueError(f"cfe_guard/{self.model_name} can't call tools")
        try:
            reply = await anyio.to_thread.run_sync(self._reply, input, config)
        except JudgeError as error:
            # As hosted models report it. The text stays empty, so that no grade is found in it.
            return ModelOutput.from_content(self.model_name, "", "model_length", str(error))
        stop: StopReason = "max_tokens" if reply.stop_reason == "length" else "stop"
        output = ModelOutput.from_content(self.model_name, reply.text, stop)
        output.usage = ModelUsage(
            input_tokens=reply.input_tokens,
            output_tokens=reply.output_tokens,
            total_tokens=reply.input_tokens + reply.output_tokens,
        )
        return output

    def _reply(self, input: list[ChatMessage], config: GenerateConfig) -> Reply:
        kinds = {part.type for message in input for part in message.content_list}
        if unread := sorted(kinds - {"text", "reasoning"}):
            raise JudgeError(f"the model reads only text, and the prompt has {unread[0]} content")
        if (input[-1].metadata or {}).get(KEY) == "ask":
            system = "\n\n".join(message.text for message in input[:-1])
            return self._model.ask(Prompt(input[-1].text, system))
        messages = [{"role": message.role, "content": message.text} for message in input]
        if self._choices:
            return self._model.choose(messages, self._choices)[1]
        return self._model.generate(
            messages,
            max_tokens=config.max_tokens or _MAX_TOKENS,
            temperature=config.temperature or 0.0,
        )
