"""CPU time of DeepEval's `evaluate()` with a guarded GEval, against the same one unguarded.

The judge replies at once, and each sample takes one call, so the ratio is the guard's own cost.

    python benchmarks/overhead_deepeval.py [SAMPLES] [ROUNDS]
"""

import contextlib
import gc
import io
import json
import os
import sys
import tempfile
import time

os.environ["DEEPEVAL_TELEMETRY_OPT_OUT"] = "1"

from deepeval import evaluate
from deepeval.evaluate import CacheConfig, DisplayConfig
from deepeval.metrics import BaseMetric, GEval
from deepeval.models import DeepEvalBaseLLM
from deepeval.test_case import LLMTestCase, SingleTurnParams
from pairs import summary

from cfe_guard.deepeval import guard

RIGHT, WRONG = (json.dumps({"reason": "Scripted.", "score": score}) for score in (10, 0))


class InstantJudge(DeepEvalBaseLLM):
    calls = 0

    def generate(self, prompt: str) -> str:
        self.calls += 1
        return WRONG if "elsewhere" in prompt else RIGHT

    async def a_generate(self, prompt: str) -> str:
        return self.generate(prompt)

    def load_model(self) -> "InstantJudge":
        return self

    def get_model_name(self) -> str:
        return "instant"


def seconds(metric: BaseMetric, judge: InstantJudge, samples: int, defaults: bool) -> float:
    # Half are rejected and half equal their reference: neither needs a counterfactual.
    test_cases = [
        LLMTestCase(
            input=f"Which town lies at milestone {number}?",
            actual_output="I believe that it lies elsewhere." if number % 2 else "Northfield",
            expected_output="Northfield",
        )
        for number in range(samples)
    ]
    quiet = {
        "display_config": DisplayConfig(show_indicator=False, print_results=False),
        "cache_config": CacheConfig(write_cache=False),
    }
    judge.calls = 0
    gc.collect()
    with contextlib.redirect_stdout(io.StringIO()):
        start = time.process_time()
        evaluate(test_cases, [metric], **({} if defaults else quiet))
        spent = time.process_time() - start
    if judge.calls != samples:
        raise SystemExit(f"expected one call a sample, and {samples} samples made {judge.calls}")
    return spent / samples


def warmed(metric: BaseMetric, judge: InstantJudge, samples: int, defaults: bool) -> float:
    # DeepEval rewrites its whole cache for each sample. A run ahead of the timed one fills it,
    # so that neither side is timed on an empty cache or on the other's entries.
    seconds(metric, judge, samples, defaults)
    return seconds(metric, judge, samples, defaults)


def main(samples: int = 100, rounds: int = 32) -> None:
    judge = InstantJudge()
    plain = GEval(
        name="Correctness",
        evaluation_steps=["Compare the outputs."],
        evaluation_params=[*map(SingleTurnParams, ("input", "actual_output", "expected_output"))],
        model=judge,
    )
    metrics = (plain, guard(plain))
    print(f"{rounds} rounds of {samples} samples: CPU time a sample, and what the guard adds")
    for label, defaults in (("default settings", True), ("no display, no cache", False)):
        pairs = [[warmed(m, judge, samples, defaults) for m in metrics] for _ in range(rounds)]
        print(f"{label}: {summary(pairs)}", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        main(*map(int, sys.argv[1:]))
