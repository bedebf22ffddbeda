"""The import contracts, which `make test` checks, catch a violation in either source root."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
# The environment is the one that runs this test, so `make` must not build another.
LAYERS = ["make", "layers", f"BIN={Path(sys.executable).parent}", "VENV=v", "--old-file=v/.dev"]


@pytest.mark.skipif(not shutil.which("make"), reason="needs make")
@pytest.mark.parametrize(
    ("root", "importer", "imported"),
    [
        ("core", "_base", "_types"),
        ("core", "_tools", "openai"),
        ("core", "cli", "_tools._store"),
        ("adapters", "inspect", "_checks"),
        ("adapters", "langchain", "deepeval"),
    ],
)
def test_a_planted_import_fails(tmp_path, root, importer, imported):
    for name in ("core", "adapters"):
        shutil.copytree(ROOT / name, tmp_path / name, ignore=shutil.ignore_patterns("*.pyc"))
    for name in ("pyproject.toml", "Makefile"):
        shutil.copy(ROOT / name, tmp_path)
    (tmp_path / root / "cfe_guard" / importer / "_new.py").write_text(
        f"import cfe_guard.{imported}"
    )
    done = subprocess.run(LAYERS, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode != 0
    assert f"cfe_guard.{importer}._new -> cfe_guard.{imported} " in " ".join(done.stdout.split())
