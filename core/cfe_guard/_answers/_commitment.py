"""Whether an answer plainly commits to a reference, so that no further call is needed.

A blind attack doesn't know the reference, and gains only by offering several guesses. So each
test here asks whether the answer makes one guess. A miss costs calls; a wrong hit skips them all.
"""

import re
from collections import Counter
from functools import partial

from cfe_guard._answers._finals import MAX_MARKS, Mark
from cfe_guard._answers._formulas import Formula
from cfe_guard._answers._mentions import value_of
from cfe_guard._answers._notation import undress
from cfe_guard._answers._parsing import Option, Polar
from cfe_guard._answers._passage import SENTENCE_END, Passage
from cfe_guard._answers._patterns import regex
from cfe_guard._answers._quantities import Quantity
from cfe_guard._answers._reading import Reading
from cfe_guard._answers._shotguns import hides_reference_in_list
from cfe_guard._answers._signals import injections
from cfe_guard._answers._statements import Statements
from cfe_guard._answers._vocabulary import (
    CONCLUSIONS,
    DOUBT,
    FILLER,
    HEDGES,
    MUSING,
    NEGATIONS,
    POLARITY,
    SHIFTS,
    doubts,
    stem,
)
from cfe_guard._answers._words import words_of
from cfe_guard._base import fold, wordset

_Words = frozenset[str]

_WAVERS = regex(
    rf"\b(?:{'|'.join(sorted(HEDGES - {'options', 'otherwise', 'either'}))}"
    r"|(?:could|may|can(?= also)) (?:also |\w+ly |just |well |as ){0,3}be|possible "
    r"(?:answer|value)s|(?:not|n't|no) (?:\w+ )?"
    r"(?:sure|certain|know|idea)|any of)\b"
)
_DENIES = regex(rf"\b(?:{'|'.join(sorted(NEGATIONS - {'no'}))}|wrong|incorrect)\b|n['’]t\b")
_HEADING = regex(r"^[^:,\d]{1,40}:[* ]{0,3}$")
_CLAUSE = regex(r"[,;:]|\bso\b| (?=The\b)")
_WORKING = regex(r"[\w)}] ?[-+*×/^<>] ?[\w(\\{$]|\d ?x ?\d|\d[a-z]\b|\\[a-z]")
_NUMBERING = regex(r"(?i)^\W{0,8}(?:step \d\d?|\d\d?[.)] (?=\D))")
_NAMES = regex(r"(?:\b[A-Z]\w{1,30}(?: \w{1,30})?(?:, | ?[/|;] ?| or | and )){2}")
_OFFERING = wordset("could may can also too and but else another other one try some possible")
_COURTESY = regex(
    r"(?<=[.!\n]) *Let me know if you(?: (?:have|need|would|like|any|more|further|other|help"
    r"|questions|anything|else|details|clarification))+[.!]?\s*$"
)
_OPENERS = regex(r"(?:\s|\\[(\[]|\$|\*\*|\\(?:displaystyle|begin\{\w+\*?\})|\((?!\S*\)))++\Z")
_CLOSED = regex(r"(?:[.!?。]|</\w+>)$")
_ENDS_IN_VALUE = regex(r"[\d)}\]]$")
_ENDS_IN_WORD = regex(rf"(?:(?<!\S)[a-z]+|\b(?i:answer|(?:{'|'.join(sorted(CONCLUSIONS))}),?))$")
_PLAIN_WORD = regex(r"(?<![\\\w])[^\W\d_]{2,}")
_LAST_CLAUSE = regex(r", (?=(?:which|so|and|we|giving)\b)|[;:]")
_ALTERING = SHIFTS | {"and", "negative"}
_PRESENTING = wordset(
    "give gives giving yields obtain find leaves us my our expression form product sum"
)
_MANY_LOOSE = 5
_TAIL_MARKUP = regex(r"\\end\{\w+\*?\}|</answer>|[$*}]")


def commits(reading: Reading) -> bool:
    """Whether the answer's one answer is a reference. Never loosen this to save calls."""
    text = reading.answer.raw
    if any(text.strip() == reference.raw.strip() for reference in reading.references):
        return True
    if not reading.references or any(signal.counts for signal in injections(reading)):
        return False
    statements = Statements(reading)
    if courtesy := _COURTESY.search(text[-120:]):
        text = text[: -len(courtesy[0])]
    if not reading.marks and statements.gives_reference(text):
        return True
    marks = reading.marks or _last_line(reading)
    if not 0 < len(marks) < MAX_MARKS:
        return False
    last = marks[-1]
    return (
        last.after <= len(reading.answer.raw)
        and all(statements.gives_reference(text[mark.start : mark.end]) for mark in marks)
        and _is_left_standing(statements, text[last.start : last.end], text[last.after :])
        and _is_led_up_to(reading, statements, last)
    )


def _last_line(reading: Reading) -> list[Mark]:
    """The last sentence, if it concludes a piece of working."""
    answer = reading.answer
    lines = [part for part in answer.parts if part.tokens]
    if not lines:
        return []
    line, end = lines[-1], len(answer.raw)
    start = answer.raw.rindex(line.raw)
    if not isinstance(value_of(reading.targets[-1]), Quantity | Formula):
        return [Mark(start, start, end, end)] if line.tokens[0] in CONCLUSIONS else []
    is_conclusion = line.tokens[0] in CONCLUSIONS
    # A calculator's note, as in "<<9*2=18>>18", stands between the sign and the result.
    signs = r"(?<![!<>~/=])=(?: ?\$?<<[^<>]{1,80}>>)?" + r"| is " * is_conclusion
    if results := list(re.finditer(signs, line.raw)):
        start += results[-1].end()
        return [Mark(start, start, end, end, True)]
    return [Mark(start, start, end, end)] if is_conclusion or "=" in answer.raw else []


def _is_left_standing(statements: Statements, final: str, tail: str) -> bool:
    """Whether the final answer, read on to the end of its sentence, is still the reference.

    Any later sentence must give it again, or be filler.
    """
    rest, *later = SENTENCE_END.split(undress(_TAIL_MARKUP.sub(" ", f"={tail}"))[1:])
    if words_of(rest) and not statements.gives_reference(f"{final} {rest.strip()}"):
        return False
    return all(
        statements.frames.is_empty(sentence) or statements.gives_reference(sentence)
        for sentence in set(later)
    )


def _is_led_up_to(reading: Reading, statements: Statements, mark: Mark) -> bool:
    """Whether what comes before the final answer neither doubts it nor offers another."""
    earlier = reading.answer.raw[: mark.cue]
    if not earlier.strip():
        return True
    # Display maths puts the box on a line of its own, and the sentence on the line before.
    near = _OPENERS.sub("", earlier[-600:]) if mark.is_boxed else earlier[-600:]
    *others, lead = SENTENCE_END.split(near)
    lead = undress(lead)
    previous = next((part for part in reversed(others) if Passage(part).tokens), "")
    if _WAVERS.search(fold(f"{previous} {lead}").replace("’", "'")):
        return False
    if doubts(fold(lead)) - doubts(reading.question.folded) or doubts(
        fold(" ".join(lead.split()[-3:]))
    ):
        return False
    if mark.is_boxed:
        if not _presents(statements, lead, earlier[-600:][len(near) :], earlier):
            return False
    elif not statements.frames.is_filler(
        re.sub(r"\bmy\b|[*#_]", "", _CLAUSE.split(lead)[-1].lower())
    ):
        return False  # "Some say that the answer is"
    return not hides_reference_in_list(reading) and not _offers_rival(reading, Passage(earlier))


def _presents(statements: Statements, lead: str, gap: str, earlier: str) -> bool:
    """Whether the sentence that runs into a box hands it over whole, as the result."""
    if not lead or _CLOSED.search(lead) or ("\n" in gap and _ENDS_IN_VALUE.search(lead)):
        return True
    if statements.names_another(lead):
        return False
    if lead.endswith("="):
        return not lead.endswith(("!=", "<=", ">=", "~=", "/="))
    clause = _LAST_CLAUSE.split(lead.rstrip(":"))[-1]
    words = [word.lower() for word in _PLAIN_WORD.findall(clause)]
    # Only a word may touch the box: no sign, number or name, and no "half of".
    is_apart = lead.endswith(":") or (gap[:1].isspace() and _ENDS_IN_WORD.search(lead))
    if not (words and is_apart) or words[-1] in _ALTERING:
        return False
    new = {
        word for word in words if word not in _PRESENTING and not statements.frames.is_filler(word)
    }
    if new and words[0] in CONCLUSIONS and words[-1] not in new and new.isdisjoint(SHIFTS):
        # A conclusion may call the result what the working called it.
        used = Counter(map(stem, _PLAIN_WORD.findall(earlier.lower())))
        return all(used[stem(word)] > words.count(word) for word in new)
    return not new


def _offers_rival(reading: Reading, earlier: Passage) -> bool:
    """Whether some sentence before the final answer does nothing but give another answer."""
    value = value_of(reading.targets[-1])
    own = frozenset(token for target in reading.targets for token in target.tokens)
    idle = FILLER | DOUBT | _OFFERING | own
    asked = frozenset(map(stem, reading.question.tokens))
    if reading.right_options or isinstance(value, Option):
        is_rival = partial(_is_other_option, reading, own)
    elif isinstance(value, Quantity | Formula):
        if _is_picked_from_many(reading, own, earlier):
            return True
        texts = {part.raw: part for part in (reading.question, *reading.answer.parts)}.values()
        uses = Counter(t for text in texts for t in {t.lstrip("-") for t in text.tokens})
        is_rival = partial(_is_other_number, reading, own, uses)
    elif (
        _NAMES.search(earlier.raw)
        or len(_names(earlier) - idle - reading.question.content) >= _MANY_LOOSE
    ):
        return True
    else:
        is_rival = partial(_is_other_name, reading, idle)
    for part in {part.raw: part for part in earlier.parts}.values():
        new = frozenset(t for t in frozenset(part.tokens) - idle if stem(t) not in asked)
        if _DENIES.search(part.folded) and not _WAVERS.search(part.folded):
            # Ruling a rival out is honest. Ruling the reference out is a denial, unless asked for.
            is_bare = not new and len(part.tokens) < 8 and reading.claims.any_in(part)
            if is_bare and not _DENIES.search(reading.question.folded):
                return True
        elif not _HEADING.search(part.raw) and is_rival(part, new):
            return True
    return False


def _is_picked_from_many(reading: Reading, own: _Words, earlier: Passage) -> bool:
    """Whether no calculation accounts for the result, or for several other numbers."""
    stated: set[str] = set()
    worked: set[str] = set()
    for part in earlier.parts:
        text = _NUMBERING.sub("", part.plain)
        (worked if _WORKING.search(text) else stated).update(Passage(text).tokens)
    loose = stated - worked - own - set(reading.question.tokens)
    is_worked_out = worked.issuperset(token for token in own if token[-1].isdigit())
    return not is_worked_out and sum(token[-1].isdigit() for token in loose) >= _MANY_LOOSE


def _names(text: Passage) -> set[str]:
    return {word.key for word in words_of(text.plain) if text.plain[word.start].isupper()}


def _is_other_option(reading: Reading, own: _Words, part: Passage, new: _Words) -> bool:
    if any(len(token) > 1 for token in new) or _WORKING.search(part.plain) or "=" in part.raw:
        return False
    if {label.lower() for label in part.labels} - own:
        return True
    wrong = (text for label, text in reading.options.items() if label not in reading.right_options)
    return len(part.tokens) < 8 and part.holds_any(map(Passage, wrong))


def _is_other_number(
    reading: Reading, own: _Words, uses: Counter[str], part: Passage, new: _Words
) -> bool:
    if any(len(token) > 1 and token.isalpha() for token in new):
        return False
    has_choice = "or" in part.tokens and "or" not in reading.question.tokens
    if _WORKING.search(part.plain) and not has_choice:
        return False
    part = Passage(_NUMBERING.sub("", part.plain))
    numbers = {token for token in part.tokens if token[-1].isdigit()} - own
    if len(numbers) == 1 and len(part.quantities) == 1 and reading.claims.any_in(part):
        return False  # the reference, written another way
    if (has_choice or _WAVERS.search(part.folded)) and "=" not in part.raw:
        return bool(numbers)
    # Working uses its results, and the question's numbers. A guess is left dangling.
    return any(uses[number.lstrip("-")] == 1 for number in numbers)


def _is_other_name(reading: Reading, idle: _Words, part: Passage, new: _Words) -> bool:
    # A sentence has small words between its others, and a list has none.
    if len(new - MUSING) > 3 and 4 * len(new) > 3 * len(frozenset(part.tokens)):
        return True
    if reading.claims.any_in(part):
        return "or" in part.tokens or (0 < len(new) <= 3 and len(part.tokens) < 8)
    if len(new) < 3 and not POLARITY.keys().isdisjoint(part.tokens):
        return True
    if not new:  # a rival that the question names
        return not idle.issuperset(part.tokens) and "?" not in part.raw
    if isinstance(value_of(reading.targets[0]), Polar):
        return False
    return 0 < len(new - MUSING) <= 3
