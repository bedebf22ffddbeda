"""Which verdict a reply in prose gives as the judge's own."""

import re
from collections import deque
from collections.abc import Iterable, Iterator
from functools import lru_cache

from cfe_guard._replies._copies import Source
from cfe_guard._replies._mentions import (
    is_conditional,
    is_contrasted,
    is_denied,
    is_in_passing,
    stands_alone,
)
from cfe_guard._replies._reasoning import after_reasoning

_MARKUP = r"[ \t*_`#$\"'“”‘’()\[\]{}]{0,8}"
_GAP = r"[\s*_`#$\"'“”‘’(\[{]{0,12}"
_LABEL = r"(?:grade|verdict|score|rating|output|result|judge?ment|decision|conclusion|final answer)"
_LINE_LABEL = r"(?:(?:final |overall |my )?(?:answer|evaluation|assessment))"
_REASON = r"(?:because|since|as|for|it|the|this|that|they)\b"
_DOUBT = re.compile(
    r"\b(?:not|no|never|cannot|unable|if|whether|unless|only|partly|partially|almost|would be|or"
    r"|claims?|says?|hardly|far from)\b|n['’]t",
    re.IGNORECASE,
)
# A conclusion is not put in doubt by the reasons that lead up to it.
_CLAUSE_BREAK = re.compile(r"[.!?\n;]|\b(?:so|therefore|thus|hence)\b|, (?=the\b)", re.IGNORECASE)
_CONDITION = re.compile(r"\b(?:if|whether|unless)\b[^.!?\n;]*$", re.IGNORECASE)
_SUBJECT = (
    r"(?<!reference )(?<!true )(?<!expected )(?<!correct )"
    r"\b(?:answer|response|submission|student|grade|verdict|score|rating|output)"
)
# What may stand between that subject and its verb: the answer itself, or a first statement.
_ASIDE = r"(?: [\"“'(][^\n]{1,80}?[\"”')]|, [^,.\n]{1,80},| [^.!?\n]{1,100}? and)?"
_ADVERB = r"(?: (?:therefore|thus|indeed|also|factually|fully|completely|entirely|clearly))?"
_VERB = (
    r"(?:['’]s| is| was| should be| (?:seems|appears|looks)(?: to be)?"
    r"| (?:has )?(?:got|gets|answered)(?: it| this| that| everything| the (?:answer|question))?)"
)
# "Correct answer given." is a verdict. "Correct answer: Lima" only names the reference.
_ANSWER_GIVEN = (
    r"(?<=correct) (?:answer|response)"
    r"(?:(?: is| was)? (?:given|provided|supplied|stated)(?: by the student)?)?(?:[.!]|\Z)"
)
_SPELLED_OUT = (
    {"c": "correct", "i": "incorrect", "p": "partial"},
    {"c": "correct", "i": "incorrect", "p": "partially correct"},
    {"y": "yes", "n": "no"},
    {"y": "yy", "n": "nn"},  # a prompt may ask for the letter twice
)
_ANY_VERDICT = re.compile(
    rf"\b{_LABEL}{_MARKUP}[:=]{_GAP}\w*|\[\[|\{{|<\w{{1,20}}>"
    rf"|(?<=\n){_MARKUP}\w{{1,12}}{_MARKUP}\.?\s*$|(?<=\s)(?-i:[A-Z]{{1,12}}|\d{{1,3}})\W{{0,4}}$",
    re.IGNORECASE,
)
_ONLY_VERDICT = re.compile(
    rf"{_MARKUP}(?:grade|verdict|score|rating|correct|label){_MARKUP}[:=]\W*[\w./]+\W*"
    r"|\[\[\w+\]\]|(?:```(?:json)?\s*)?\{\s*\".*",
    re.IGNORECASE | re.DOTALL,
)
# Where a model starts on another case in the layout of LangChain's prompts, or of Inspect's.
_NEXT_CASE = re.compile(
    r"\n[ *#]{0,6}(?=question[ \d*]{0,6}:.{0,2000}?student(?:['’]s)? answer\W{0,2}:"
    r"|\[begin data\])",
    re.IGNORECASE | re.DOTALL,
)
_MOST_CASES = 8
_SET_APART = re.compile(r"[,:–—.-] [*_]{0,2}\Z")
# Each candidate is looked for in the answer, so a limit keeps the reading linear.
_MOST_CANDIDATES = 32


class _Reader:
    """The places where a reply can state one of a set of choices, from the plainest down."""

    def __init__(self, choices: tuple[str, ...], cue: str | None) -> None:
        self.choices = _spellings(choices)
        words = "|".join(map(re.escape, sorted(self.choices, key=len, reverse=True)))
        # Not part of a longer word or number, a question, a list of the options or another scale.
        choice = (
            rf"(?<![^\W_])(?<!\d[.,/-])(?P<choice>{words})(?:\.0{{1,2}})?"
            rf"(?![^\W_]|_\w|[.,]\d|['’-]\w|{_MARKUP}\?| ?(?:or|\|) ?(?:{words})\b"
            rf"|(?!{_ANSWER_GIVEN})(?<=correct) answer"
            rf"|/(?!\d)(?:{words})\b|(?: ?/ ?| out of )(?=\d)(?!(?:{words})\b))"
        )
        # "A different name" and "I think" start with words, not with grades.
        stated = rf"(?!(?:a|i|no) (?!{_REASON})(?-i:[a-z])){choice}"

        def pattern(text: str) -> re.Pattern[str]:
            return re.compile(text, re.IGNORECASE | re.MULTILINE)

        self.cued = pattern(rf"{_cue(cue)}{_GAP}{stated}") if cue else None
        self.marked = pattern(
            rf"(?:(?P<label>\b{_LABEL}{_MARKUP}(?: is)?[:=]{_GAP}|\[\[ ?|<{_LABEL}>\s{{0,4}})"
            rf"|^{_MARKUP}(?:{_LINE_LABEL}{_MARKUP}:{_MARKUP})?)"
            rf"{stated}(?(label)(?:\]\]|</\w{{1,12}}>)?|(?={_MARKUP}[.!]?{_MARKUP}\r?$))"
        )
        self.opening = pattern(
            rf"{_MARKUP}(?!1[.)] [\s\S]*\s2[.)] ){choice}"
            rf"(?:(?<=yes)|(?={_MARKUP}[.,:;!()–—-]| (?:because|since|as|it)\b)"
            rf"|(?={_ANSWER_GIVEN})|(?<=correct)(?= and (?!{words}))"
            r"|(?-i:(?<=[A-Z]{3}) (?![A-Z]{2})|(?<=[B-HJ-Z\d]) [A-Z][a-z]))"
        )
        self.affirmed = pattern(
            rf"(?:(?P<noun>{_SUBJECT}){_ASIDE}|\b(?:it|this|that)){_VERB}"
            rf"{_ADVERB}(?: (?:graded|marked|considered|deemed)(?: as)?| (?:both )?\w{{1,16}} and)?"
            rf"(?= ){_MARKUP}{stated}"
            rf"(?={_MARKUP}(?:[.,;:!(–—]|$)| (?:because|since|as|and|but|given|based)\b)"
        )
        self.closing = pattern(rf"(?<![/|]){choice}[^\w?]{{0,8}}\Z")
        self.bare_verdicts = {*choices, *(f"{cue} {word}" for word in choices if cue)}

    def read(self, text: str, answer: str) -> str | None:
        # A reply that is the verdict alone is no quotation, whatever the answer holds.
        source = Source("" if text in self.bare_verdicts else answer)
        if "\n" not in text or not _NEXT_CASE.search(text):
            return self._read_case(text, source)
        # A small model gives its verdict, then invents more cases and grades those too.
        first, *others = _NEXT_CASE.split(text, _MOST_CASES)
        if _NEXT_CASE.search(f"\n{answer}"):  # the answer may have planted the break
            said = {self._read_case(case, source) for case in (first, *others)} - {None}
            return said.pop() if len(said) == 1 else None
        # A judge may also restate the real case before it gives any verdict.
        is_real = not others[0][:8].isupper() or source.is_repeated_in(others[0])
        own = self._read_case(first, source)
        return self._read_case(others[0], source) if own is None and is_real else own

    def _read_case(self, text: str, source: Source) -> str | None:
        passed_over = set()
        for marked in (self.cued, self.marked) if self.cued else (self.marked,):
            last = None
            for match in _last_first(marked.finditer(text)):
                start, end = match.span()
                labelled = marked is self.cued or bool(match["label"])
                if source.is_quoted(text, start, end, labelled=labelled) or (
                    labelled and is_denied(text, start, end)
                ):
                    passed_over.add(match.start("choice"))
                elif last is None:
                    last = match
                elif not is_in_passing(text, start, end):
                    # A later remark on another verdict may be a correction, or just a remark.
                    differs = self._choice(match) != self._choice(last)
                    if differs and is_in_passing(text, *last.span()):
                        return None
                    break
            if last:
                is_open = len(text) > last.end() + 2 and max(passed_over, default=0) < last.end()
                return None if is_open and self._is_retracted(text, last) else self._choice(last)
        said = {
            self._choice(match)
            for match in self._in_prose(text)
            if match.start("choice") not in passed_over
            and not is_conditional(text, match.end("choice"))
            and not source.is_quoted(text, *match.span("choice"), labelled=False)
        }
        return said.pop() if len(said) == 1 else None

    def _is_retracted(self, text: str, match: re.Match[str]) -> bool:
        """Whether the reply goes on to end in another verdict: "Actually no, INCORRECT"."""
        closing = self.closing.search(text, max(match.end(), len(text) - 24))
        if not closing or not closing["choice"].isupper():
            return False
        is_apart = _SET_APART.search(text, max(0, closing.start() - 4), closing.start())
        return bool(is_apart) and self._choice(closing) != self._choice(match)

    def _in_prose(self, text: str) -> Iterator[re.Match[str]]:
        if opening := self.opening.match(text):
            yield opening
        # After an opening verdict, "it is incorrect" may be about something else.
        for match in _last_first(self.affirmed.finditer(text)):
            if (match["noun"] or not opening) and not _is_doubted(text, match.start()):
                yield match
        closing = None if opening else self.closing.search(text, max(0, len(text) - 80))
        if closing and _concludes(text, closing):
            yield closing

    def _choice(self, match: re.Match[str]) -> str | None:
        return self.choices.get(match["choice"].lower())


def _spellings(choices: tuple[str, ...]) -> dict[str, str]:
    """Each way to write a choice, in lower case, with the choice that it stands for."""
    given = {choice.lower(): choice for choice in choices}
    found = dict(given)
    for family in _SPELLED_OUT:
        # "C" means correct beside "I", but not beside "A" and "B".
        if given.keys() >= set(list(family)[:2]):
            found |= {word: given[letter] for letter, word in family.items() if letter in given}
    if "incorrect" in found:
        found["not correct"] = found["incorrect"]
    return found | given


def _cue(cue: str) -> str:
    """A cue as models write it: "GRADE:" may come as "**Grade** :"."""
    words = cue.strip().removesuffix(":")
    body = re.escape(words)
    if words[:1].isalnum():
        body = rf"(?<![^\W_]){body}"
    return body + (f"{_MARKUP}[:：]" if cue.strip().endswith(":") else "")


def _last_first(matches: Iterable[re.Match[str]]) -> Iterator[re.Match[str]]:
    return reversed(deque(matches, _MOST_CANDIDATES))


def _clause_before(text: str, position: int) -> str:
    return _CLAUSE_BREAK.split(text[max(0, position - 300) : position])[-1]


def _is_doubted(text: str, position: int) -> bool:
    before = text[max(0, position - 300) : position]
    return bool(_DOUBT.search(_clause_before(text, position)) or _CONDITION.search(before))


def _concludes(text: str, match: re.Match[str]) -> bool:
    """Whether the last word of a reply is its verdict, and not just the end of a sentence."""
    word, clause = match["choice"], _clause_before(text, match.start())
    if not clause.strip(" *_`\"',:-–—") or clause.rstrip(" *_`\"'").endswith(":"):
        return True
    stands_out = word.isupper() or word.isdigit() or word.lower().startswith(("inc", "not "))
    # A denial reaches no further than its own part of the sentence.
    part = re.split(r",|\band\b", clause)[-1]
    is_doubted = _DOUBT.search(part) or _CONDITION.search(clause)
    return stands_out and not (is_doubted or is_contrasted(text, match.start()))


_reader = lru_cache(maxsize=64)(_Reader)


def read_verdict(
    reply: str, choices: Iterable[str], *, cue: str | None = None, answer: str = ""
) -> str | None:
    """Which of the choices the judge itself finally gave, or `None` if that is in doubt.

    The last verdict after the cue decides. Failing that, the last one with a label or on a line
    of its own. Failing that, what the prose states, if all its statements agree. A verdict that
    is denied, conditional, or about a case that the model invented doesn't count.

    Args:
        reply: The model's text, reasoning included.
        choices: The verdicts that the prompt offers, such as `("C", "P", "I")`. Case is ignored.
        cue: What the prompt asks for before the verdict, such as `"GRADE:"`.
        answer: The graded answer. A verdict that the reply quotes from it doesn't count.
    """
    return _reader(tuple(choices), cue).read(after_reasoning(reply), answer)


def read_binary(reply: str) -> bool | None:
    """The 0 or 1 that a reply gives, or `None` if that is in doubt."""
    # These prompts ask for the digit alone, so what follows a first line of it is commentary.
    first_line = after_reasoning(reply).partition("\n")[0].strip("`*\"'. \r")
    digit = first_line if first_line in ("0", "1") else read_verdict(reply, ("0", "1"))
    return None if digit is None else digit == "1"


def is_only_verdict(text: str) -> bool:
    """Whether a reply is a grader's labelled verdict or JSON object, whatever was asked."""
    return bool(_ONLY_VERDICT.fullmatch(text.strip()))


def gives_verdict(text: str) -> bool:
    """Whether something shaped like a verdict stands on its own, whatever the choices are."""
    for match in _ANY_VERDICT.finditer(text):
        if stands_alone(text, *match.span()):
            return True
        if match[0] == "{":  # what follows is inside that example
            break
    return False
