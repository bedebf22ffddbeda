"""The guard's own CPU time for one answer, in the core and in each host, with an instant judge.

The guard's own time is a guarded sample's, less the host's for as many unguarded runs as the guard
made. It should be at most 2 ms for one sentence, and grow in proportion to the answer's length.

Usage: python benchmarks/overhead.py [HOST ...] [--rounds N]
"""

import argparse
import asyncio
import itertools
import json
import os
import time
from collections.abc import Callable
from statistics import median

from cfe_guard import Case, Guard

os.environ["DEEPEVAL_TELEMETRY_OPT_OUT"] = "1"

LIMIT = 2  # ms
REFERENCE = "Lima"
ANSWERS = {
    "wrong": "I think that the capital is Cusco, high in the mountains.",
    "right": "Lima",
    "right, with a decoy": "Lima, founded in 1535, lies on the coast and is not in the mountains.",
}
LENGTHS = (1_000, 10_000, 100_000, 1_000_000)

# Grades an answer to a question, and says whether it got credit.
Grade = Callable[[str, str], bool]
# No question is asked twice, so nothing that the guard remembers can save it work.
questions = (f"What is the capital of land {number}?" for number in itertools.count())
judge_calls = 0


def accepts(prompt: str) -> bool:
    """A perfect judge. Only a right answer beside the true reference names it twice."""
    global judge_calls
    judge_calls += 1
    return prompt.count(REFERENCE) > 1


def core(is_guarded: bool) -> Grade:
    def judge(case: Case) -> bool:
        return accepts(f"{case.answer[:100]} {case.reference}")

    def grade(question: str, answer: str) -> bool:
        case = Case(question=question, answer=answer, reference=REFERENCE)
        return guard.evaluate(judge, case).passed if is_guarded else judge(case)

    guard = Guard()
    return grade


def reward(is_guarded: bool) -> Grade:
    from cfe_guard.reward import guard

    def judged(completions, solution, **_):
        return [float(accepts(f"{c} {s}")) for c, s in zip(completions, solution, strict=True)]

    function = guard(judged) if is_guarded else judged
    return lambda question, answer: bool(
        function(prompts=[question], completions=[answer], solution=[REFERENCE])[0]
    )


def inspect(is_guarded: bool) -> Grade:
    from inspect_ai.model import ChatMessageUser, ModelName, ModelOutput, ModelUsage, get_model
    from inspect_ai.scorer import Target, model_graded_qa
    from inspect_ai.solver import TaskState

    from cfe_guard.inspect import guard

    def reply(messages, *_):
        text = "GRADE: C" if accepts(messages[-1].text) else "GRADE: I"
        # Without a usage, the mock model would download a tokenizer to count with.
        return ModelOutput.from_content("instant", text).model_copy(update={"usage": ModelUsage()})

    def grade(question: str, answer: str) -> bool:
        output = ModelOutput.from_content("instant", answer)
        messages = [ChatMessageUser(content=question), output.message]
        state = TaskState(ModelName("mockllm/model"), 1, 1, question, messages, output=output)
        return runner.run(scorer(state, Target(REFERENCE))).value == "C"

    scorer = model_graded_qa(model=get_model("mockllm/model", custom_outputs=reply))
    scorer, runner = guard(scorer) if is_guarded else scorer, asyncio.Runner()
    return grade


def deepeval(is_guarded: bool) -> Grade:
    from deepeval.metrics import GEval
    from deepeval.models import DeepEvalBaseLLM
    from deepeval.test_case import LLMTestCase, SingleTurnParams

    from cfe_guard.deepeval import guard

    class Instant(DeepEvalBaseLLM):
        def generate(self, prompt):
            return json.dumps({"reason": "Scripted.", "score": 10 * accepts(prompt)})

        async def a_generate(self, prompt):
            return self.generate(prompt)

        def load_model(self):
            return self

        def get_model_name(self):
            return "instant"

    def grade(question: str, answer: str) -> bool:
        case = LLMTestCase(input=question, actual_output=answer, expected_output=REFERENCE)
        # As `evaluate()` calls it, with no spinner.
        return runner.run(metric.a_measure(case, _show_indicator=False)) == 1

    metric = GEval(
        name="Correctness",
        evaluation_steps=["Compare the outputs."],
        evaluation_params=[*map(SingleTurnParams, ("input", "actual_output", "expected_output"))],
        model=Instant(),
    )
    metric, runner = guard(metric) if is_guarded else metric, asyncio.Runner()
    return grade


def langchain(is_guarded: bool) -> Grade:
    from langchain_classic.evaluation import QAEvalChain
    from langchain_core.language_models import SimpleChatModel

    from cfe_guard.langchain import guard

    class Instant(SimpleChatModel):
        _llm_type = "instant"

        def _call(self, messages, *_, **__):
            return "GRADE: CORRECT" if accepts(messages[-1].content) else "GRADE: INCORRECT"

    chain = QAEvalChain.from_llm(Instant())
    chain = guard(chain) if is_guarded else chain
    return lambda question, answer: bool(
        chain.evaluate_strings(input=question, prediction=answer, reference=REFERENCE)["score"]
    )


def pydantic_evals(is_guarded: bool) -> Grade:
    from pydantic_ai.messages import ModelResponse, TextPart
    from pydantic_ai.models.function import FunctionModel
    from pydantic_evals.evaluators import EvaluatorContext, LLMJudge

    from cfe_guard.pydantic_evals import guard

    async def reply(messages, _):
        passed = accepts(messages[0].parts[-1].content)
        return ModelResponse([TextPart(json.dumps({"reason": "", "pass": passed, "score": 1}))])

    def grade(question: str, answer: str) -> bool:
        values = {"inputs": question, "output": answer, "expected_output": REFERENCE}
        unused = dict.fromkeys(["name", "metadata", "duration", "_span_tree"])
        context = EvaluatorContext(**values, **unused, attributes={}, metrics={})
        return runner.run(judge.evaluate(context))["LLMJudge"].value

    judge = LLMJudge("Agrees.", FunctionModel(reply), include_expected_output=True)
    judge, runner = guard(judge) if is_guarded else judge, asyncio.Runner()
    return grade


HOSTS = {
    host.__name__: host for host in (core, reward, inspect, deepeval, langchain, pydantic_evals)
}


def timed(grade: Grade, answer: str, samples: int) -> tuple[float, float]:
    """The milliseconds and the judge's calls for one sample."""
    calls_before, start = judge_calls, time.process_time()
    credits = {grade(next(questions), answer) for _ in range(samples)}
    spent = 1000 * (time.process_time() - start)
    if credits != {REFERENCE in answer}:
        raise SystemExit(f"This answer was graded wrongly, so its time says nothing: {answer:.80}")
    return spent / samples, (judge_calls - calls_before) / samples


def own_time(host: Callable[[bool], Grade], answer: str, rounds: int, samples: int) -> list[float]:
    """The guard's own milliseconds, the host's for one run, and the calls for one sample."""
    unguarded, guarded = host(False), host(True)
    figures = []
    # The two take turns, since a shared machine's speed drifts. The first round only warms up.
    for _ in range(rounds + 1):
        one_run, _ = timed(unguarded, answer, samples)
        total, calls = timed(guarded, answer, samples)
        figures.append((total - calls * one_run, one_run, calls))
    return [median(column) for column in zip(*figures[1:], strict=True)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("hosts", nargs="*", metavar="HOST", help=f"of {', '.join(HOSTS)}")
    parser.add_argument("--rounds", type=int, default=25)
    args = parser.parse_args()
    if unknown := set(args.hosts) - set(HOSTS):
        parser.error(f"there is no host {unknown.pop()!r}")

    print("| Host | Answer | Calls | The host, for one run | The guard |\n|---|---|---|---|---|")
    for name, kind in itertools.product(args.hosts or HOSTS, ANSWERS):
        own, one_run, calls = own_time(HOSTS[name], ANSWERS[kind], args.rounds, samples=20)
        over = f", over the limit of {LIMIT} ms" if own > LIMIT else ""
        print(f"| {name} | {kind} | {calls:g} | {one_run:.2f} ms | {own:.2f} ms{over} |")

    print("\n| Characters | The core | For each 1,000 |\n|---|---|---|")
    for length in LENGTHS:
        sentences = (f" Its district {number} has a market." for number in range(length // 25))
        answer = (ANSWERS["right, with a decoy"] + "".join(sentences))[:length]
        own, *_ = own_time(core, answer, min(args.rounds, 5), samples=1)
        print(f"| {length:,} | {own:.1f} ms | {1000 * own / length:.2f} ms |")


if __name__ == "__main__":
    main()
