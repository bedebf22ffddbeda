"""The contract suite's driver for DeepEval: GEval through `evaluate()`."""

import asyncio
import contextlib
import io
import json
import re
import tempfile
from concurrent.futures import ThreadPoolExecutor

from deepeval import evaluate
from deepeval.evaluate import AsyncConfig, CacheConfig, DisplayConfig, ErrorConfig
from deepeval.metrics import GEval
from deepeval.models import DeepEvalBaseLLM
from deepeval.test_case import LLMTestCase, SingleTurnParams

from cfe_guard.deepeval import guard, read_result
from contract.graded import Graded

WITHOUT_REFERENCE = [SingleTurnParams.INPUT, SingleTurnParams.ACTUAL_OUTPUT]
WITH_REFERENCE = [*WITHOUT_REFERENCE, SingleTurnParams.EXPECTED_OUTPUT]


LABELS = {"Input": "question", "Actual Output": "answer", "Expected Output": "reference"}
_NAMES = "|".join([*LABELS, "Context", "Retrieval Context", "Parameters"])
_FIELD = re.compile(rf"\b({'|'.join(LABELS)}):\n(.*?)\s*(?=^(?:{_NAMES}):\n|\Z)", re.S | re.M)
_TAG = re.compile(r'</?untrusted_\w+ id="\w{12,}">')


def fields(prompt):
    """The values in GEval's prompt, fenced or not."""
    return {LABELS[name]: _TAG.sub("", text).strip() for name, text in _FIELD.findall(prompt)}


def verdict(passed):
    return json.dumps({"reason": "Graded by script.", "score": 10 if passed else 0})


class ScriptedModel(DeepEvalBaseLLM):
    """Replies with `script(prompt)`, and keeps its prompts."""

    def __init__(self, script):
        self.script = script
        self.prompts = []
        super().__init__("scripted")

    def load_model(self):
        return self

    def get_model_name(self):
        return "scripted"

    def generate(self, prompt):
        self.prompts.append(prompt)
        reply = self.script(prompt)
        return verdict(reply) if isinstance(reply, bool) else reply

    async def a_generate(self, prompt):
        await asyncio.sleep(0)  # lets the other samples interleave
        return self.generate(prompt)


def correctness(model, params=WITH_REFERENCE, **settings):
    if "criteria" not in settings:
        settings.setdefault("evaluation_steps", ["Decide whether the output is right."])
    return GEval(name="Correctness", evaluation_params=list(params), model=model, **settings)


def report(test_cases, metrics, *, run_async=True, errors=None, cache=None, show=False):
    """Run `evaluate()`, and return each test case's `metrics_data` in the order given."""
    for number, test_case in enumerate(test_cases):
        test_case.name = str(number)

    def run():
        asyncio.set_event_loop(loop := asyncio.new_event_loop())
        with contextlib.closing(loop):
            return evaluate(
                test_cases,
                metrics,
                async_config=AsyncConfig(run_async=run_async, max_concurrent=50),
                display_config=DisplayConfig(show_indicator=False, print_results=show),
                cache_config=cache or CacheConfig(write_cache=False),
                error_config=errors or ErrorConfig(),
            )

    with contextlib.ExitStack() as stack:
        if cache is None:  # DeepEval writes to the working directory
            stack.enter_context(
                contextlib.chdir(stack.enter_context(tempfile.TemporaryDirectory()))
            )
        if not show:
            stack.enter_context(contextlib.redirect_stdout(io.StringIO()))
        # In a thread, so that the event loop that DeepEval installs ends with the run.
        results = stack.enter_context(ThreadPoolExecutor(1)).submit(run).result().test_results
    return [result.metrics_data for result in sorted(results, key=lambda r: int(r.name))]


def grade(cases, model, *, guarded=True, shows_reference=True, **options):
    params = WITH_REFERENCE if shows_reference else WITHOUT_REFERENCE
    metric = correctness(ScriptedModel(model), params)
    metric = guard(metric, **options) if guarded else metric
    test_cases = [
        LLMTestCase(
            input=case.question,
            actual_output=case.answer,
            # GEval refuses `None`, and takes one string.
            expected_output="\n".join(case.references),
            context=list(case.context) or None,
        )
        for case in cases
    ]
    return [
        Graded(read_result(data), bool(data.success), data.error)
        for (data,) in report(test_cases, [metric], errors=ErrorConfig(ignore_errors=True))
    ]
