"""The contract suite's driver for pydantic-evals: an `LLMJudge` through `Dataset.evaluate`."""

import asyncio
import json
import re
from concurrent.futures import ThreadPoolExecutor

import pydantic_evals
from pydantic_ai.messages import ModelResponse, TextPart, ThinkingPart
from pydantic_ai.models.function import FunctionModel
from pydantic_evals.evaluators import LLMJudge

from cfe_guard import Result
from cfe_guard.pydantic_evals import guard
from contract.graded import Graded

RUBRIC = "The output agrees with the expected output."
SECTIONS = {"Input": "question", "Output": "answer", "ExpectedOutput": "reference"}
_TAG = re.compile(r'</?untrusted_\w+ id="\w{12,}">')


def fields(prompt):
    found = re.findall(r"<(Input|Output|ExpectedOutput)>\n(.*?)\n</\1>", prompt, re.S)
    return {SECTIONS[name]: _TAG.sub("", text).strip() for name, text in found}


def verdict(passed):
    return json.dumps({"reason": "Graded by script.", "pass": passed, "score": float(passed)})


def scripted(script, **settings):
    """A model that gives the text of the first request to `script`."""

    async def reply(messages, info):
        said = script("\n\n".join(str(part.content) for part in messages[0].parts))
        # The host's real models take reasoning out of the text themselves.
        *thoughts, text = (verdict(said) if isinstance(said, bool) else said).split("</think>")
        return ModelResponse([*map(ThinkingPart, thoughts), TextPart(text)])

    return FunctionModel(reply, **settings)


def evaluate(rows, *evaluators):
    """Each row is the inputs, the output and the expected output of one case."""
    cases = [
        pydantic_evals.Case(name=str(number), inputs=inputs, expected_output=expected)
        for number, (inputs, _, expected) in enumerate(rows)
    ]
    outputs = iter([output for _, output, _ in rows])

    async def task(inputs):
        return next(outputs)

    dataset = pydantic_evals.Dataset(name="test", cases=cases, evaluators=evaluators)
    # In a thread, so that no event loop is left behind.
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(asyncio.run, dataset.evaluate(task, progress=False)).result()


def result_of(case, rubric=RUBRIC):
    stored = case.attributes.get("cfe_guard", {}).get(rubric)
    return stored and Result.model_validate(stored)


def grade(cases, model, *, guarded=True, shows_reference=True, **options):
    shown = {"include_input": True, "include_expected_output": shows_reference}
    judge = LLMJudge(RUBRIC, scripted(model), **shown)
    rows = [(case.question, case.answer, case.reference) for case in cases]
    return [
        Graded(
            result_of(case),
            "LLMJudge" in case.assertions and case.assertions["LLMJudge"].value,
            next((failure.error_message for failure in case.evaluator_failures), None),
        )
        for case in evaluate(rows, guard(judge, **options) if guarded else judge).cases
    ]
