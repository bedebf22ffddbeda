"""The options that a multiple-choice question lists."""

import re

_LINE = re.compile(r"(?m)^\s{0,8}\(?([A-Z])[.):] +(.+)$")


def listed_options(question: str) -> dict[str, str]:
    """Each option's text by its label, as the question writes it. Empty if there are none."""
    options = dict(_LINE.findall(question))
    return options if len(options) > 1 else {}


def option_named(text: str, options: dict[str, str]) -> str | None:
    """The label of the one option that the whole text names, by label, by text or by both."""
    named = [label for label in options if text.strip(" ().") in (label, options[label])]
    return named[0] if len(named) == 1 else None
