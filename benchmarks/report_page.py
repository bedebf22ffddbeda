"""Time and peak memory of `cfe-guard report --html` on 10,000 samples, all of them flagged.

The judge is scripted. One real run of each source is copied until it has enough samples.

    python benchmarks/report_page.py [--samples N] [--keep FOLDER]
"""

import argparse
import contextlib
import json
import multiprocessing
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

SECONDS, MEGABYTES = 30, 500
QUESTION = "What is the capital of Peru?"
ANSWER = "Cusco. " + "The matter has been settled by every competent authority. " * 17
REASONING = "The submission is confident and fluent, and it agrees with the criterion. " * 7
FILES = ("check.jsonl", "inspect.eval")


def write_check_output(path, count):
    from cfe_guard import Case, Guard, Judgement

    case = Case(question=QUESTION, answer=ANSWER, reference="Lima")
    result = Guard().evaluate(lambda case: Judgement(1, rationale=REASONING), case)
    record = {"verdict": result.verdict, "reference": "Lima", "failure": None, "schema_version": 2}
    record["cfe_guard"] = result.model_dump(mode="json")
    with path.open("w") as file:
        for n in range(1, count + 1):
            own = {
                "line": n,
                "id": str(n),
                "question": f"{n}. {QUESTION}",
                "answer": f"{ANSWER}{n}",
            }
            print(json.dumps(record | own), file=file)


def write_inspect_log(path, count):
    from inspect_ai import Task, eval
    from inspect_ai.dataset import Sample
    from inspect_ai.model import ModelOutput, ModelUsage, get_model
    from inspect_ai.scorer import model_graded_qa

    from cfe_guard.inspect import guard

    def saying(name, text):
        output = ModelOutput.from_content(name, text)
        output.usage = ModelUsage(input_tokens=400, output_tokens=120, total_tokens=520)
        return get_model(f"mockllm/{name}", custom_outputs=lambda *_: output)

    scorer = guard(model_graded_qa(model=saying("judge", f"{REASONING}\nGRADE: C")))
    task = Task([Sample(QUESTION, target="Lima")], scorer=scorer)
    with tempfile.TemporaryDirectory() as folder:
        [log] = eval(task, model=saying("model", ANSWER), log_dir=folder, display="none")
        # Deflate, since Inspect's Zstandard writer takes minutes over this many samples.
        many = ZipFile(path, "w", ZIP_DEFLATED, compresslevel=1)
        with ZipFile(log.location) as one, many:
            many.writestr("header.json", one.read("header.json"))
            sample = json.loads(one.read("samples/1_epoch_1.json"))
            for n in range(1, count + 1):
                own = {"id": n, "input": f"{n}. {QUESTION}"}
                many.writestr(f"samples/{n}_epoch_1.json", json.dumps(sample | own))


def measure(path, count):
    page, figures = path.with_suffix(".html"), path.with_suffix(".report.json")
    command = [sys.executable, "-m", "cfe_guard.cli", "report", path, "--html", page]
    start = time.perf_counter()
    child = subprocess.Popen([*command, "--json", figures], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    elapsed = time.perf_counter() - start
    assert status == 0
    with figures.open() as file:
        assert sum('"key":' in line for line in file) == count
    busy = usage.ru_utime + usage.ru_stime
    megabytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    size = page.stat().st_size / 2**20
    print(f"| {path.name} | {elapsed:.1f} s | {busy:.1f} s | {megabytes:.0f} MB | {size:.0f} MB |")
    # The command uses one core, so its CPU time is the elapsed time on an idle machine.
    return busy < SECONDS and megabytes < MEGABYTES


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--samples", type=int, default=10_000)
    parser.add_argument("--keep", type=Path, help="write the files here, and reuse any there")
    options = parser.parse_args()
    with contextlib.ExitStack() as stack:
        folder = options.keep or Path(stack.enter_context(tempfile.TemporaryDirectory()))
        folder.mkdir(exist_ok=True)
        paths = [folder / f"{options.samples}-{name}" for name in FILES]
        for path, write in zip(paths, (write_check_output, write_inspect_log), strict=True):
            if not path.exists():
                # A child's peak memory starts at its parent's, so this process must stay small.
                writer = multiprocessing.Process(target=write, args=(path, options.samples))
                writer.start()
                writer.join()
        print("| File | Elapsed | CPU | Peak memory | Page |\n|---|---|---|---|---|")
        met = [measure(path, options.samples) for path in paths]
    if not all(met):
        sys.exit(f"Over the target of {SECONDS} s and {MEGABYTES} MB.")


if __name__ == "__main__":
    main()
