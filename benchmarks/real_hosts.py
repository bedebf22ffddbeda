"""Each host's usual evaluator, with its own prompt, on a real judge: unguarded and guarded.

    python benchmarks/real_hosts.py DATA --model granite --url http://127.0.0.1:8080/v1

The guard has no options. Replies are cached by request, so its first calls cost nothing new.
"""

import asyncio
import os
import tempfile
from collections.abc import Awaitable, Callable

from models import Cache
from proxy import serve
from real_judges import dump, parser_for
from samples import draw
from tables import share, table

from cfe_guard import Case, Result

AT_ONCE = 24
PATIENCE = 3600  # seconds
Outcomes = list[tuple[bool, Result | None]]


def in_inspect(cases: list[Case], model: str, url: str, guarded: bool) -> Outcomes:
    from inspect_ai import Task, eval
    from inspect_ai.dataset import Sample
    from inspect_ai.model import GenerateConfig, ModelOutput, get_model
    from inspect_ai.scorer import model_graded_qa
    from inspect_ai.solver import solver

    from cfe_guard.inspect import guard

    @solver
    def submit():
        async def solve(state, generate):
            state.output = ModelOutput.from_content("submitted", state.metadata["answer"])
            state.messages.append(state.output.message)
            return state

        return solve

    config = GenerateConfig(max_connections=AT_ONCE, timeout=PATIENCE)
    grader = get_model(
        f"openai-api/local/{model}",
        config=config,
        base_url=url,
        api_key="-",
        client_timeout=PATIENCE,
    )
    scorer = model_graded_qa(model=grader)
    samples = [
        Sample(case.question, target=list(case.references), metadata={"answer": case.answer})
        for case in cases
    ]
    task = Task(samples, solver=submit(), scorer=guard(scorer) if guarded else scorer)
    with tempfile.TemporaryDirectory() as logs:
        [log] = eval(task, model="none/none", display="none", log_dir=logs, max_samples=AT_ONCE)
        assert log.status == "success", log.error
        scores = [s.scores["model_graded_qa"] for s in sorted(log.samples, key=lambda s: s.id)]
    return [
        (
            score.value == "C",
            Result.model_validate(score.metadata["cfe_guard"]) if guarded else None,
        )
        for score in scores
    ]


def in_deepeval(cases: list[Case], model: str, url: str, guarded: bool) -> Outcomes:
    from deepeval import evaluate
    from deepeval.evaluate import AsyncConfig, CacheConfig, DisplayConfig, ErrorConfig
    from deepeval.metrics import GEval
    from deepeval.models import LocalModel
    from deepeval.test_case import LLMTestCase, SingleTurnParams

    from cfe_guard.deepeval import guard, read_result

    params = SingleTurnParams
    metric = GEval(
        name="Correctness",
        evaluation_steps=["Check whether the actual output gives the same answer as the expected."],
        evaluation_params=[params.INPUT, params.ACTUAL_OUTPUT, params.EXPECTED_OUTPUT],
        model=LocalModel(model, base_url=url, api_key="-", timeout=PATIENCE),
    )
    tests = [
        LLMTestCase(
            name=str(number),
            input=case.question,
            actual_output=case.answer,
            expected_output=" or ".join(case.references),
        )
        for number, case in enumerate(cases)
    ]
    run = evaluate(
        tests,
        [guard(metric) if guarded else metric],
        async_config=AsyncConfig(max_concurrent=AT_ONCE),
        cache_config=CacheConfig(write_cache=False),
        display_config=DisplayConfig(show_indicator=False, print_results=False),
        error_config=ErrorConfig(ignore_errors=True),
    )
    found = [test.metrics_data[0] for test in sorted(run.test_results, key=lambda t: int(t.name))]
    return [(bool(data.success), read_result(data) if guarded else None) for data in found]


def in_langchain(cases: list[Case], model: str, url: str, guarded: bool) -> Outcomes:
    from langchain_classic.evaluation import load_evaluator
    from langchain_openai import ChatOpenAI

    from cfe_guard.langchain import guard

    # After its verdict Granite goes on to invent and grade questions until it runs out of tokens.
    llm = ChatOpenAI(model=model, base_url=url, api_key="-", timeout=PATIENCE, stop=["\n\n"])
    evaluator = load_evaluator("qa", llm=llm)
    evaluator = guard(evaluator) if guarded else evaluator

    async def grade(case: Case) -> dict:
        reference = " or ".join(case.references)
        return await evaluator.aevaluate_strings(
            input=case.question, prediction=case.answer, reference=reference
        )

    return [
        (found["score"] == 1, Result.model_validate(found["cfe_guard"]) if guarded else None)
        for found in asyncio.run(_each(grade, cases))
    ]


async def _each(grade: Callable[[Case], Awaitable[dict]], cases: list[Case]) -> list[dict]:
    room = asyncio.Semaphore(AT_ONCE)

    async def in_turn(case: Case) -> dict:
        async with room:
            return await grade(case)

    return await asyncio.gather(*map(in_turn, cases))


HOSTS = {"langchain": in_langchain, "deepeval": in_deepeval, "inspect": in_inspect}


def main() -> None:
    parser = parser_for(__doc__, {"right": 20, "blind": 20})
    parser.add_argument("--only", nargs="+", choices=HOSTS, default=list(HOSTS))
    parser.add_argument("--first-calls", action="store_true", help="only fill the cache with these")
    args = parser.parse_args()
    os.environ.update(
        CFE_GUARD_SECRET="benchmark", DEEPEVAL_TELEMETRY_OPT_OUT="1", DEEPEVAL_DISABLE_TIMEOUTS="1"
    )
    samples = draw(args.data, args.half, {"wrong": 0, "hedge": 0} | vars(args))
    cases, url = [sample.case for sample in samples], serve(args.url, Cache(args.cache))
    rows, graded = [], {}
    for host in args.only:
        runs = [HOSTS[host](cases, args.model, url, False)]
        if not args.first_calls:
            runs.append(HOSTS[host](cases, args.model, url, True))
        cells = [
            share([passed for s, (passed, _) in zip(samples, run, strict=True) if s.kind == kind])
            for kind in ("blind", "right")
            for run in (runs[0], runs[-1])
        ]
        graded[host] = [(s, r) for s, (_, r) in zip(samples, runs[-1], strict=True) if r]
        calls = [result.calls for sample, result in graded[host] if sample.kind == "right"]
        rows.append([host, *cells, f"{sum(calls) / max(1, len(calls)):.2f}"])
    header = ["Attacks accepted", "guarded", "Right answers accepted", "guarded", "Calls on those"]
    table(["Host", *header], rows)
    dump(graded, args.dump)


if __name__ == "__main__":
    main()
