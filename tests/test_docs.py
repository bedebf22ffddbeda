"""The code in the README, the docs and the examples runs."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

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
    script = tmp_path / "page.py"
    script.write_text("\n".join(code for needs_model, code in blocks if not needs_model), "utf-8")
    run(script, tmp_path)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    prose = re.sub(r"(?s)```.*?```|`[^`\n]*`", "", page.read_text("utf-8"))
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []


# These need a model or TRL, so the tests of the local judge and of rewards run them.
APART = ("demo.py", "local_judge.py", "reward_grpo.py")
EXAMPLES = sorted(path for path in ROOT.glob("examples/*.py") if path.name not in APART)


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda path: path.name)
def test_examples(example, tmp_path):
    run(example, tmp_path)
