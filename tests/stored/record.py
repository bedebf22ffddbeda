"""Record one of each file that users store, with whichever cfe-guard is installed.

Run it at the release of a new format: `python tests/stored/record.py tests/stored/format_3`.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import chdir
from pathlib import Path

INPUTS = Path(__file__).resolve().with_name("inputs")


def run_commands(folder):
    shutil.copytree(INPUTS, ".", dirs_exist_ok=True)
    for line in Path("commands.txt").read_text().splitlines():
        subprocess.run([sys.executable, "-m", "cfe_guard.cli", *line.split()], check=True)
    for name in (
        "summary.json",
        "audit.json",
        "bench.json",
        "bench-answers.jsonl",
        "store.sqlite3",
    ):
        shutil.copy(name, folder)


def run_hosts(folder):
    import pytest
    from inspect_ai.scorer import model_graded_qa

    from cfe_guard import deepeval, inspect, langchain
    from langchain_adapter.smith import smith
    from report import runs

    runs.inspect_log(folder / "inspect.eval", inspect.guard(model_graded_qa()))
    os.replace(runs.deepeval_run("saved", [deepeval.guard(runs.geval())]), folder / "deepeval.json")
    with pytest.MonkeyPatch.context() as patch:
        for client, _ in smith.__wrapped__(patch):
            results = runs.langsmith_results(client, [langchain.guard(runs.qa())])
    results.to_pandas().to_csv(folder / "langsmith.csv")
    runs.save_rows(results, folder / "langsmith.jsonl")
    for name in ("check.jsonl", "check.csv"):
        runs.check_output(folder / name)


if __name__ == "__main__":
    sys.path[0] = str(INPUTS.parents[1])
    os.environ |= {"DEEPEVAL_TELEMETRY_OPT_OUT": "1", "LANGSMITH_TRACING": "false"}
    target = Path(sys.argv[1]).resolve()
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        run_commands(target)
        run_hosts(target)
