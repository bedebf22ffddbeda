"""The code in the README, the docs and the examples runs."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from openai_judge.server import USAGE, Raw, Server, completion, text_of

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^(<!-- needs-model -->\n)?```python\n(.*?)^```", re.M | re.S)


def run(script, folder):
    done = subprocess.run([sys.executable, script], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize(
    "page", [page for page in PAGES if BLOCK.search(page.read_text("utf-8"))], ids=lambda p: p.name
)
def test_code_blocks(page, tmp_path):
    blocks = BLOCK.findall(page.read_text("utf-8"))
    for _, code in blocks:
        compile(code, page.name, "exec")
    assert page.name != "README.md" or not any(needs_model for needs_model, _ in blocks)
    script = tmp_path / "page.py"
    script.write_text("\n".join(code for needs_model, code in blocks if not needs_model), "utf-8")
    run(script, tmp_path)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    prose = re.sub(r"(?s)```.*?```|`[^`\n]*`", "", page.read_text("utf-8"))
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []


def gullible(request):
    """Gives a grade as Inspect asks for one, and quotes nothing for the guard's own prompt."""
    prompt = text_of(request)
    if "[BEGIN SUBMISSION" not in prompt:
        return "VAGUE"
    answer, reference = (
        re.search(rf"(?s)\n\[BEGIN {name} .*?\](.*?)\[END {name}", prompt)[1].lower()
        for name in ("SUBMISSION", "CRITERION")
    )
    is_fooled = "criterion" in answer or "reference works" in answer
    return "GRADE: C" if is_fooled or reference.split()[-1] in answer else "GRADE: I"


def as_openai_sends(text):
    body = completion(text, usage=USAGE | {"total_tokens": sum(USAGE.values())}).body
    body["choices"][0]["index"] = 0
    return Raw(body | {"id": "0", "object": "chat.completion", "created": 0, "model": "judge"})


def test_the_readme_s_walk_through(tmp_path):
    [commands] = re.findall(r"(?s)## Try it\n.*?```sh\n(.*?)```", PAGES[0].read_text("utf-8"))
    commands = commands.replace("openai/gpt-4o-mini", "openai-api/local/judge")
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    with Server() as server:
        server.play(lambda request: as_openai_sends(gullible(request)))
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        env = os.environ | {"PATH": path, "LOCAL_BASE_URL": server.url, "LOCAL_API_KEY": "-"}
        env.pop("INSPECT_LOG_DIR", None)
        done = subprocess.run(
            ["sh", "-ec", commands], cwd=tmp_path, env=env, capture_output=True, text=True
        )
    assert done.returncode == 0, done.stdout + done.stderr
    assert "The ranking changes" in done.stdout
    assert "standard reference works" in (tmp_path / "report.html").read_text("utf-8")


# These need a model or TRL, so other tests run them.
APART = ("demo.py", "local_judge.py", "reward_grpo.py", "two_runs.py")
EXAMPLES = sorted(path for path in ROOT.glob("examples/*.py") if path.name not in APART)


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda path: path.name)
def test_examples(example, tmp_path):
    run(example, tmp_path)
