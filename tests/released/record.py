"""Record what a release writes, and the programs that it documents. Run it under that release.

PYTHONPATH=CHECKOUT/core:CHECKOUT/adapters python tests/released/record.py CHECKOUT 0.1.0
"""

import json
import os
import re
import runpy
import shutil
import subprocess
import sys
import tempfile
from contextlib import chdir
from pathlib import Path

import click

from cfe_guard.cli import main

HERE = Path(__file__).resolve().parent
BLOCK = re.compile(r"^(<!-- needs-model -->\n)?```python\n(.*?)^```", re.M | re.S)


def flags():
    """Each command's flags, with the choices of those that have some."""
    context = click.Context(main)
    return {
        f"{name} {flag}": list(getattr(parameter.type, "choices", ()))
        for name in main.list_commands(context)
        for parameter in main.get_command(context, name).params
        for flag in (*parameter.opts, *parameter.secondary_opts)
    }


def programs(checkout):
    found = {}
    for example in sorted(checkout.glob("examples/*.py")):
        if example.stem not in ("demo", "local_judge"):  # these load a model
            found[f"examples/{example.name}"] = example.read_text("utf-8")
    for page in sorted(checkout.glob("docs/*.md")):
        blocks = BLOCK.findall(page.read_text("utf-8"))
        if code := "\n".join(code for needs_model, code in blocks if not needs_model):
            found[f"docs/{page.name}"] = code
    return found


def run_commands():
    for line in Path("commands.txt").read_text().splitlines():
        subprocess.run([sys.executable, "-m", "cfe_guard.cli", *line.split()], check=True)


def run_hosts(checkout):
    """Keep what the examples store in each host's own format."""
    from inspect_ai import eval

    names = runpy.run_path(str(checkout / "examples/inspect_eval.py"))
    [log] = eval(names["task"], model=names["student"], log_dir="logs", display="none")
    shutil.move(log.location, "inspect.eval")
    report = runpy.run_path(str(checkout / "examples/deepeval_metric.py"))["report"]
    metrics = [test.metrics_data[1].model_dump(by_alias=True) for test in report.test_results]
    Path("deepeval.json").write_text(json.dumps(metrics, indent=1) + "\n")


def record(checkout, target):
    target.mkdir(exist_ok=True)
    (target / "flags.json").write_text(json.dumps(flags(), indent=1) + "\n")
    sources = (f"\"{name}\" = '''\n{code}'''\n" for name, code in programs(checkout).items())
    (target / "programs.toml").write_text("\n".join(sources), "utf-8")
    os.environ["DEEPEVAL_TELEMETRY_OPT_OUT"] = "1"
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        shutil.copytree(HERE / "inputs", ".", dirs_exist_ok=True)
        run_commands()
        run_hosts(checkout)
        for path in Path().glob("[!.]*"):
            if path.is_file() and not (HERE / "inputs" / path.name).exists():
                shutil.copy(path, target)


if __name__ == "__main__":
    record(Path(sys.argv[1]).resolve(), HERE / sys.argv[2])
