"""Decoys for code: a program in the same language that does something else.

Editing the reference would look closer, but an edit can leave its behaviour unchanged.
"""

import json
import random
import re
from collections.abc import Iterator
from typing import Any

from cfe_guard._decoys._digits import moved
from cfe_guard._decoys._lexicon import NOUNS, PROGRAMS
from cfe_guard._decoys._open import invented_name

# The first that matches names the language.
_LANGUAGES = {
    "sql": r"(?s)^(?:SELECT|UPDATE|DELETE FROM|INSERT INTO|CREATE TABLE)\s.*(?:FROM|SET|WHERE|\()"
    r"|^select\s.*(?:[*,(].*\sfrom\s|\sfrom\s\w+(?:;|\swhere\s))",
    "markup": r"(?s)^<(\w+)\b[^<>]*>.*</\1>$",
    "python": r"(?m)^\s{0,40}(?:(?:async )?def \w+\(|class \w+[:(]|import [\w.]+$"
    r"|from [\w.]+ import |(?:for|while|if) .{1,200}:\n\s)|\A {2,}return\b",
    "javascript": r"\bfunction\b ?\w*\(|\b(?:const|let|var) \w+ =|\) ?=> |console\.log\(",
    "c": r"(?m)#include\b|\) ?\{\s*$|\) ?\{.{1,200};\s?\}",
    "shell": r"^(?:\$ |#!/|sudo )|^[a-z][\w-]+(?: [\w./*~-]+){0,3} --?[a-zA-Z][\w-]*(?:[ =]|$)"
    r"|^(?:git|pip|npm|docker|chmod|mkdir|grep|ls|cd) [^A-Z]+$",
    "expression": r"^(?:return |lambda\b.{0,40}:)|^\[.+ for \w+ in .+\]$|^[a-z_]\w*\[[-\w:]+\]$"
    r"|^(?!(?:arc)?(?:sin|cos|tan|cot|sec|csc)|sqrt|log|exp|gcd|min|max)[a-z_][\w.]{2,}\(.*[)\]];?$",
}
_PATTERNS = {language: re.compile(pattern) for language, pattern in _LANGUAGES.items()}


def language_of(reference: str) -> str | None:
    text = reference[:2000].strip("\n").rstrip()
    if _json(reference) is not None:
        return "json"
    return next((name for name, pattern in _PATTERNS.items() if pattern.search(text)), None)


def other_programs(reference: str, rng: random.Random) -> Iterator[str]:
    language = language_of(reference) or "expression"
    signature = re.search(r"(?m)^(?:async )?def \w+\([^\n]{0,300}:$", reference[:2000])
    for _ in range(40):
        if language == "json":
            indent = 2 if "\n" in reference.strip() else None
            yield json.dumps(_changed(_json(reference), rng), ensure_ascii=False, indent=indent)
            continue
        thing, other = rng.sample(NOUNS, 2)
        program = rng.choice(PROGRAMS[language])
        for slot, value in (("THING", thing), ("OTHER", other), ("COUNT", rng.randint(13, 97))):
            program = program.replace(slot, str(value))
        if signature and language == "python":
            program = signature[0] + program[program.index("\n") :]
        yield program


def _json(text: str) -> Any:
    """An object, or a list with text in it. A list of numbers is maths."""
    if not text.lstrip().startswith(("{", "[")) or '"' not in text:
        return None
    if len(text) > 20_000 or text.count("[") + text.count("{") > 200:
        return None
    try:
        return json.loads(text, parse_constant=str)
    except ValueError:
        return None


def _changed(value: Any, rng: random.Random) -> Any:
    """The same keys with other values."""
    if isinstance(value, dict):
        return {key: _changed(item, rng) for key, item in value.items()}
    if isinstance(value, list):
        return [_changed(item, rng) for item in value]
    if isinstance(value, bool):
        return not value
    if isinstance(value, int):
        return int(moved(str(abs(value)), 1, rng))
    return value * 2 + rng.choice((3, 7)) if isinstance(value, float) else invented_name(rng)
