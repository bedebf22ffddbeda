"""The options that a multiple-choice question lists, and which of them a text names."""

import re

from cfe_guard._answers._notation import undress
from cfe_guard._answers._values import same_value

_LABEL = re.compile(
    r"(?:^[ \t*-]{0,8}|(?<=[\s:;,?]))(?:[(\[]([A-Za-z]|\d\d?)[)\]]|"
    r"([A-Za-z]|\d\d?)[.):：、])\*{0,2}\s",
    re.MULTILINE,
)
_CLOSES_LABEL = re.compile(r"[.):：、\]]")
_NAMED = re.compile(
    r"(?is)(?:(?:option|choice|letter) )?"
    r"(?:[(\[] ?([a-z]|\d\d?) ?[)\]][.:,]?|([a-z]|\d\d?)(?:[.):,](?!\d)| [-–—]| (?=\()|$))\s*(.*)"
)
_CHOOSING = re.compile(r"(?i)\b(?:which|choose|select|pick|options?|choices?)\b")


def listed_options(question: str) -> dict[str, str]:
    """Each option's text by its label, as the question writes it. Empty if there are none."""
    if not _CLOSES_LABEL.search(question):
        return {}
    runs: dict[str, list[re.Match[str]]] = {}
    for match in _LABEL.finditer(question):
        label = match[1] or match[2]
        first = "1" if label.isdigit() else "A" if label.isupper() else "a"
        run = runs.get(first, [])
        position = int(label) - 1 if label.isdigit() else ord(label) - ord(first)
        # "Vitamin C. " inside an option's line is no label.
        if len(run) > 1 and _opens_line(run[1]) and not _opens_line(match):
            continue
        if position == 0:
            # Worked examples come before the question, so the last list counts.
            if len(run) < 2 or _opens_line(match):
                runs[first] = [match]
        elif run and position == len(run):
            run.append(match)
    for first in "Aa1":
        # Numbered lines are more often steps or premises.
        if _is_list(run := runs.get(first, [])) and (first != "1" or _CHOOSING.search(question)):
            ends = [match.start() for match in run[1:]] + [len(question)]
            return {
                match[1] or match[2]: _option_text(question[match.end() : end])
                for match, end in zip(run, ends, strict=True)
            }
    return {}


def _is_list(run: list[re.Match[str]]) -> bool:
    if len(run) != 2:
        return len(run) > 2
    # "Did A. Lincoln meet B. Disraeli?" has initials.
    lead = run[0].string[: run[0].start()].rstrip(" ")
    return "." not in run[0][0] or not lead[-1:].isalpha()


def _opens_line(match: re.Match[str]) -> bool:
    return match.start() == 0 or match.string[match.start() - 1] == "\n"


def _option_text(text: str) -> str:
    return text.strip().partition("\n")[0].strip(" ,;?").removesuffix(" or").rstrip(",")


def option_named(text: str, options: dict[str, str]) -> str | None:
    """The label of the one option that the whole text names, by label, by text or by both."""
    text = undress(text).rstrip(". ")
    if match := _NAMED.fullmatch(text):
        written, rest = match[1] or match[2], match[3]
        label = next((label for label in options if label.lower() == written.lower()), None)
        if label and (not rest or _is_text(rest, options[label])):
            return label
        if label and rest[0] + rest[-1] == "()" and _is_text(rest[1:-1], options[label]):
            return label
    named = [label for label, option in options.items() if _is_text(text, option)]
    return named[0] if len(named) == 1 else None


def _is_text(text: str, option: str) -> bool:
    return bool(same_value(text, option))
