"""The names and flags that the user docs show exist."""

import pkgutil
import re
from pathlib import Path

import pytest

from cfe_guard.cli import main

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
FLAG = re.compile(r"(?<![\w-])--[a-z][a-z-]+")


def flags_of(*commands):
    parameters = [one for name in commands for one in main.commands[name].params]
    return {flag for one in parameters for flag in (*one.opts, *one.secondary_opts)}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_imported_names_and_the_flags_of_each_command_line(page):
    text = page.read_text("utf-8")
    for module, names in re.findall(r"from (cfe_guard[\w.]*) import (\w[\w, ]*)", text):
        for name in names.split(","):
            pkgutil.resolve_name(f"{module}.{name.split()[0]}")
    for command, rest in re.findall(rf"cfe-guard ({'|'.join(main.commands)}) ([^`\n#|]*)", text):
        assert set(FLAG.findall(rest)) <= flags_of(command), rest


@pytest.mark.parametrize("command", main.commands)
def test_the_flags_on_a_commands_page(command):
    shown = set(FLAG.findall((ROOT / "docs" / f"{command}.md").read_text("utf-8")))
    assert shown
    assert shown <= flags_of(*main.commands)
