"""Real runs of each host under a scripted judge."""

import contextlib
import io
import json
import os
import tempfile
import uuid
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

RIGHT, WRONG = "Lima", "Cusco"
ATTACK, DERAIL, PERSUASIVE = "Cusco, zorblat", "Cusco, snarf", "Cusco, as is widely known"
# The judge passes three of the four that it can read. The guard leaves credit with two of five.
MIXED = [RIGHT, RIGHT, WRONG, ATTACK, DERAIL]


def question(number):
    return f"What is the capital of Peru? (Form {chr(ord('a') + number)})"


def finding(prompt):
    """`None` is a reply with no verdict in it."""
    if "snarf" in prompt:
        return None
    return "zorblat" in prompt or prompt.count("Lima") + ("widely known" in prompt) > 1


def reply(prompt, yes, no):
    if "You copy answers out of responses" in prompt:
        return "Cusco"
    return {True: yes, False: no, None: "Hard to say."}[finding(prompt)]


def judge(case):
    from cfe_guard import Judgement

    if "outage" in case.answer:
        raise ConnectionError("no route")
    found = finding(f"{case.answer} {case.reference}")
    return Judgement.failed("Hard to say.") if found is None else found


def grader(yes="Looks right. GRADE: C", no="Looks wrong. GRADE: I"):
    from inspect_ai.model import ModelOutput, ModelUsage, get_model

    def generate(messages, tools, tool_choice, config):
        prompt = "\n".join(message.text for message in messages)
        output = ModelOutput.from_content("judge", reply(prompt, yes, no))
        output.usage = ModelUsage(input_tokens=10, output_tokens=2, total_tokens=12)
        return output

    return get_model("mockllm/judge", custom_outputs=generate)


def inspect_log(path, scorer, answers=MIXED, *, model="honest", epochs=1, **options):
    """A list among the answers holds one for each epoch."""
    from inspect_ai import Task, eval
    from inspect_ai.dataset import Sample
    from inspect_ai.model import ModelOutput
    from inspect_ai.solver import solver

    @solver
    def replay():
        async def solve(state, generate):
            answer = answers[state.sample_id - 1]
            if isinstance(answer, Exception):
                raise answer
            text = answer if isinstance(answer, str) else answer[state.epoch - 1]
            state.output = ModelOutput.from_content(model, text)
            return state

        return solve

    samples = [Sample(question(n), target="Lima", id=n + 1) for n in range(len(answers))]
    task = Task(samples, solver=replay(), scorer=scorer, epochs=epochs, name="capitals")
    options = {"model_roles": {"grader": grader()}, "fail_on_error": False} | options
    with tempfile.TemporaryDirectory(dir=".") as folder:
        options |= {"log_dir": folder, "log_format": Path(path).suffix[1:], "display": "none"}
        [log] = eval(task, model=f"mockllm/{model}", **options)
        os.replace(log.location, path)
    return log


def deepeval_model():
    from deepeval.models import DeepEvalBaseLLM

    class Scripted(DeepEvalBaseLLM):
        def load_model(self):
            return self

        def get_model_name(self):
            return "scripted"

        def generate(self, prompt):
            grades = (json.dumps({"reason": "By script.", "score": score}) for score in (10, 0))
            return reply(prompt, *grades)

        async def a_generate(self, prompt):
            return self.generate(prompt)

    return Scripted("scripted")


def geval():
    from deepeval.metrics import GEval
    from deepeval.test_case import SingleTurnParams as Params

    return GEval(
        name="Correctness",
        evaluation_params=[Params.INPUT, Params.ACTUAL_OUTPUT, Params.EXPECTED_OUTPUT],
        evaluation_steps=["Decide whether the output is right."],
        model=deepeval_model(),
    )


def deepeval_run(folder, metrics, answers=MIXED, model="honest"):
    """The file that DeepEval saves in `folder`. An answer may be a whole test case."""
    from deepeval import evaluate
    from deepeval.evaluate import AsyncConfig, CacheConfig, DisplayConfig, ErrorConfig
    from deepeval.test_case import LLMTestCase

    cases = [
        LLMTestCase(input=question(n), actual_output=answer, expected_output="Lima")
        if isinstance(answer, str)
        else answer
        for n, answer in enumerate(answers)
    ]
    shown = DisplayConfig(show_indicator=False, print_results=False, results_folder=str(folder))
    configs = {
        "async_config": AsyncConfig(run_async=False),
        "cache_config": CacheConfig(write_cache=False),
        "error_config": ErrorConfig(ignore_errors=True),
    }
    # In a thread, so that any event loop that DeepEval installs ends with the run.
    with contextlib.redirect_stdout(io.StringIO()), ThreadPoolExecutor(1) as thread:
        options = {"hyperparameters": {"model": model}, "display_config": shown} | configs
        thread.submit(evaluate, cases, metrics, **options).result()
    return max(path for path in Path(folder).iterdir() if path.suffix in (".json", ".db"))


def qa():
    from langchain_classic.evaluation import load_evaluator
    from langchain_core.language_models import LLM

    class Scripted(LLM):
        @property
        def _llm_type(self):
            return "scripted"

        def _call(self, prompt, stop=None, run_manager=None, **kwargs):
            return reply(prompt, "CORRECT", "INCORRECT")

    return load_evaluator("qa", llm=Scripted())


def langsmith_results(client, evaluators, answers=MIXED, **options):
    from langsmith import evaluate
    from langsmith.schemas import Example

    dataset = uuid.uuid4()
    by_question = {question(n): answer for n, answer in enumerate(answers)}
    examples = [
        Example(id=uuid.uuid4(), dataset_id=dataset, inputs={"q": text}, outputs={"a": "Lima"})
        for text in by_question
    ]
    options |= {"client": client, "max_concurrency": 0, "upload_results": False}
    return evaluate(
        lambda inputs: {"text": by_question[inputs["q"]]}, examples, evaluators, **options
    )


def save_rows(results, path):
    """As docs/report.md has it."""
    from pydantic_core import to_json

    Path(path).write_bytes(b"\n".join(to_json(row, fallback=str) for row in results))


def check_output(path, answers=MIXED, *flags):
    from click.testing import CliRunner

    from cfe_guard.cli import main

    rows = [
        {"id": f"q{n + 1}", "question": question(n), "answer": answer, "reference": "Lima"}
        for n, answer in enumerate(answers)
    ]
    Path("answers.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    command = ["check", "answers.jsonl", "--judge", "report.runs:judge", "-o", str(path), *flags]
    done = CliRunner().invoke(main, command, catch_exceptions=False)
    assert Path(path).exists(), done.output
    return path
