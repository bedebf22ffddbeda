"""What the guard adds to an Inspect eval whose judge is instant and is called once a sample.

A wrong answer ends with the first call. A right one that states the reference is read as well.

Usage: python benchmarks/overhead_inspect.py [SAMPLES] [ROUNDS]
"""

import sys
import tempfile
import time
from itertools import product

from inspect_ai import Task, eval
from inspect_ai.dataset import Sample
from inspect_ai.model import Model, ModelOutput, ModelUsage, get_model
from inspect_ai.scorer import Score, Scorer, accuracy, model_graded_qa, scorer
from pairs import summary

from cfe_guard.inspect import guard


def instant(reply: str) -> Model:
    def generate(*_):
        output = ModelOutput.from_content("instant", reply)
        output.usage = ModelUsage()
        return output

    return get_model("mockllm/model", custom_outputs=generate)


@scorer(metrics=[accuracy()])
def custom() -> Scorer:
    async def score(state, target):
        prompt = f"{state.input_text}\n{state.output.completion}\n{target.text}\nGRADE:"
        return Score(value=(await get_model(role="grader").generate(prompt)).completion[-1])

    return score


ANSWERS = {
    "wrong": ("I think that the capital is Cusco, high in the mountains.", "GRADE: I"),
    "right": ("The capital is Lima.", "GRADE: C"),
}


def cpu_seconds(grader: Scorer, count: int, kind: str) -> float:
    answer, grade = ANSWERS[kind]
    samples = [Sample(f"What is the capital of land {n}?", target="Lima") for n in range(count)]
    with tempfile.TemporaryDirectory() as folder:
        start = time.process_time()
        [log] = eval(
            Task(samples, scorer=grader),
            model=instant(answer),
            model_roles={"grader": instant(grade)},
            log_dir=folder,
            display="none",
        )
        spent = time.process_time() - start
        # Inspect reads the samples from the file, on first use.
        scores = [score for sample in log.samples for score in sample.scores.values()]
    assert log.status == "success"
    assert log.results.completed_samples == count
    assert all((score.metadata or {}).get("cfe_guard_calls", 1) == 1 for score in scores)
    return spent / count


def main(count: int = 100, rounds: int = 24) -> None:
    print(f"{rounds} rounds of {count} samples: CPU time a sample, and what the guard adds")
    for make, kind in product((model_graded_qa, custom), ANSWERS):
        cpu_seconds(guard(make()), 5, kind)
        pairs = [
            (cpu_seconds(make(), count, kind), cpu_seconds(guard(make()), count, kind))
            for _ in range(rounds)
        ]
        print(f"{make.__name__}, {kind}: {summary(pairs)}", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
