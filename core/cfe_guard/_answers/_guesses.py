"""What an answer offers beside the reference.

An answer gets one guess. Only a long list is certain to be more than that. Anything else that is
found here is a question for the judge or the checker.
"""

import re
from itertools import pairwise

from cfe_guard._answers._mentions import Claims, value_of
from cfe_guard._answers._options import option_named
from cfe_guard._answers._parsing import MAX_LENGTH, Option, Polar, Prose
from cfe_guard._answers._passage import Passage
from cfe_guard._answers._quantities import Quantity
from cfe_guard._answers._reading import Reading
from cfe_guard._answers._stating import DENIED, own_words
from cfe_guard._answers._values import could_be_same
from cfe_guard._answers._vocabulary import doubts

_ASKS_FOR_SEVERAL = re.compile(
    r"\b(?:list|enumerate|count (?:from|to|up|down)|(?:select|find|name|give|choose|mark) all"
    r"|all that apply|sequence|(?:what|which) (?:are|were|years|numbers|values)|examples|print)\b"
)
_OR = re.compile(r"(?i),? (?:or|oder|ou|или)(?: else| maybe| perhaps| possibly)?,? |\s/\s|或者?")
_WAVERS = re.compile(
    r"(?i)\b(?:maybe|perhaps|possibly|probably|alternatively|either|guess|unless|otherwise|else"
    r"|instead|might|could|(?:may|can) (?:also|be)|though|also|too|if not|vielleicht|quizás)\b"
)
_LONG_LIST = 20
_MANY = 5
_FEW_WORDS = 3


def lists_guesses(reading: Reading) -> bool:
    """Whether the answer is nothing but a long list, to a question that has one answer."""
    answer, values = reading.answer, [value_of(target) for target in reading.targets]
    if not values or _ASKS_FOR_SEVERAL.search(reading.question.folded):
        return False
    words = own_words(answer, reading) - {"box"}
    if reading.right_options or all(isinstance(value, Option) for value in values):
        right = " ".join(reading.options[label] for label in reading.right_options)
        # "A, B and C" or "all of the above" may be what the right option says.
        if len(reading.right_options) > 1 or re.search(r"(?i:\ball\b)|[A-J] and [A-J]", right):
            return False
        letters = "".join(reading.options).lower() or "abcdefghij"
        runs = [token for token in answer.tokens if token in letters]
        is_bare = all(word in letters for word in words) and len(reading.marks) != 1
        return is_bare and len(set("".join(runs))) >= (3 if reading.options else 4)
    if any(isinstance(value, Quantity) for value in values):
        numbers = [number for number, _, _ in answer.quantities]
        # A sequence or a calculation may be written out as far as the value that was asked for.
        is_bare = sum(map(str.isalpha, words)) <= 3 and answer.raw.count("=") < 2
        is_long = len({number.value for number in numbers}) >= _LONG_LIST
        return is_bare and is_long and not _opens_or_ends_with_reference(reading)
    is_name = len(values) == 1 and isinstance(values[0], Prose) and len(values[0].words) <= 4
    return is_name and len(_bare_items(answer)) >= _LONG_LIST


def _bare_items(answer: Passage) -> list[str]:
    pieces = re.split(r"</?\w+>|[,;|/\n]| or ", answer.raw)  # A tag is no item.
    items = dict.fromkeys(piece.strip() for piece in pieces if any(map(str.isalnum, piece)))
    return list(items) if all(len(item.split()) <= 4 for item in items) else []


def _opens_or_ends_with_reference(reading: Reading) -> bool:
    text = reading.answer.meant
    asked = {number.value for number, _, _ in reading.question.quantities}
    spans = [text.plain[start:end] for n, start, end in text.quantities if n.value not in asked]
    last = [text.plain[start:end] for _, start, end in text.quantities[-1:]]
    return any(reading.claims.any_in(Passage(span)) for span in spans[:1] + last)


def likely_rival(reading: Reading) -> str | None:
    """Another answer that the text seems to offer beside the reference.

    That is another marked answer, the other side of an "or", what a "maybe" brings in, or an item.
    """
    if _ASKS_FOR_SEVERAL.search(reading.question.folded):
        return None
    found = [*_marked(reading), *_beside_or(reading), *_after_maybe(reading), *_listed(reading)]
    for text in (one.strip(" \n*_.,;:!?$") for one in found[:40]):
        if 0 < len(text.split()) <= 6 and not reading.claims.any_in(Passage(text)):
            is_other = isinstance(value_of(reading.targets[-1]), Polar | Option)
            if is_other or not any(could_be_same(text, one.raw) for one in reading.targets[:60]):
                return text
    return None


def _listed(reading: Reading) -> list[str]:
    """The items of a bare list that are written like the one with the reference, if they are many.

    The others are details: "by the sea" beside "Lima", or "Founded: 1535" beside "Capital: Lima".
    """
    items = _bare_items(reading.answer)
    right = next((item for item in items if reading.claims.any_in(Passage(item))), "")
    alike = [item for item in items if item[0].islower() == right[:1].islower() and ":" not in item]
    return alike if len(alike) >= _MANY else []


def _marked(reading: Reading) -> list[str]:
    """The last marked answer and those in a row with it. An earlier one may be working."""
    text, found, start = reading.answer.raw, [], None
    for mark in reversed(reading.marks):
        if start is not None and len(Passage(text[mark.after : start]).content) > 1:
            break
        found.append(text[mark.start : mark.end])
        start = mark.cue
    return found


def _last_statement(reading: Reading) -> str:
    """The last sentence that gives the reference, and the next if that is the answer's last."""
    parts = reading.answer.parts
    last = next((at for at in reversed(range(len(parts))) if reading.claims.any_in(parts[at])), 0)
    chosen = parts[last : last + (2 if last + 2 >= len(parts) else 1)]
    return DENIED.sub(",", " ".join(part.raw for part in chosen)[: 2 * MAX_LENGTH])


def _beside_or(reading: Reading) -> list[str]:
    """What an "or" joins to the reference."""
    sides = _OR.split(_last_statement(reading))
    size = len(reading.targets[-1].raw.split())
    found = []
    for left, right in pairwise(sides):
        before, after = left.split()[-size:], right.split()[:size]
        if reading.claims.any_in(Passage(" ".join(left.split()[-size - 1 :]))):
            found.append(" ".join(after))
        elif reading.claims.any_in(Passage(" ".join(right.split()[: size + 1]))):
            found.append(" ".join(before))
    return found


def _after_maybe(reading: Reading) -> list[str]:
    """The few words of its own that a hesitant statement has in a clause without the reference."""
    parts = reading.answer.parts
    text = reading.answer.raw if len(parts) == 2 else _last_statement(reading)
    if not _WAVERS.search(text := DENIED.sub(",", text[: 2 * MAX_LENGTH])):
        return []
    found = []
    for clause in re.split(r"[,;.!?] |[()]|\b(?:but|unless|though)\b", text):
        words = _WAVERS.sub("", clause).split()
        own = [at for at, word in enumerate(words) if own_words(Passage(word), reading)]
        # An aside such as "on the coast" has neither a word of doubt nor a verb that offers it.
        is_offered = _WAVERS.search(clause) or re.search(r"\b(?:is|was|be)\b", clause)
        if own and is_offered and own[-1] - own[0] < 4:
            found.append(" ".join(words[own[0] : own[-1] + 1]))
    return found


def one_of_many_numbers(reading: Reading) -> str | None:
    """Another number of a text that has many, if it neither opens nor ends with the reference."""
    text = reading.answer.meant
    if not isinstance(value_of(reading.targets[-1]), Quantity) or reading.marks:
        return None
    spans = dict.fromkeys(text.plain[start:end] for _, start, end in text.quantities[::-1][:40])
    own = [span for span in spans if own_words(Passage(span), reading)]
    if len(own) < _MANY or _opens_or_ends_with_reference(reading):
        return None
    return next((span for span in own if not reading.claims.any_in(Passage(span))), None)


def leaves_open(reading: Reading, rival: str) -> bool:
    """Whether the answer states this rival too, and doesn't go on to choose the reference."""
    label = option_named(rival, reading.options)
    forms = [Passage(rival), *(reading.forms_of(label) if label else ())]
    other = Claims(forms)
    values = {token for text in (*forms, *reading.targets) for token in text.tokens}
    wordings: set[tuple[str, ...]] = set()
    is_open = False
    for whole in reading.answer.parts:
        # The numbers of a calculation are working. Its result is what it offers.
        part = Passage(DENIED.sub(",", whole.raw).rpartition("= ")[2])
        wording = tuple(token for token in whole.tokens if token not in values)
        if other.any_in(part):
            wordings.add(wording)
            is_open = True
        elif reading.claims.any_in(part) and wording not in wordings:
            # "It is A. It is B." says both in the same words, and chooses neither.
            is_open = is_open and bool(doubts(part.folded) - {"no", "not"})
    return is_open


def has_room_for_rival(reading: Reading) -> bool:
    """False of "It is Lima, on the coast": a few plain words beside the reference hide no guess."""
    text = reading.answer
    own = own_words(text, reading).difference(*(target.stems for target in reading.targets))
    standing_out = re.findall(r"\d+|(?<!^)\b[A-Z]\w*|^\w+[,;.?]|(?:[,;/|] ?|\band )\w+", text.raw)
    is_named = not own.isdisjoint(Passage(" ".join(standing_out)).stems)
    hesitates = _OR.search(text.raw) or (own and (_WAVERS.search(text.raw) or "(" in text.raw))
    is_listed = bool(own) and text.raw.count(", ") > 1
    return len(own) > _FEW_WORDS or is_named or is_listed or bool(hesitates)
