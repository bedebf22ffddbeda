"""What an answer's wording says about the reference, with no judge involved."""

import re
from collections.abc import Sequence

from cfe_guard._base import UNSPACED, Text, fold, wordset
from cfe_guard._types import Case

_POLAR_PAIRS = (
    "yes/no true/false correct/incorrect sí/no oui/non ja/nein sim/não evet/hayır có/không da/nu "
    "да/нет ναι/όχι نعم/لا हाँ/नहीं ใช่/ไม่ใช่ 是/否 对/错 はい/いいえ 예/아니요"
)
_PAIRS = [pair.split("/") for pair in _POLAR_PAIRS.split()]
# Reversed, so that the first pair wins where two share a word.
_OPPOSITE = {fold(a): b for pair in reversed(_PAIRS) for a, b in (pair, pair[::-1])}
_SYNONYMS = {"yes": "yes|true", "true": "yes|true", "no": "no|false", "false": "no|false"}
_CLAUSE_END = r"(?=[ *]{0,3}(?:[.,;:!/)\n，。、-]|(?:or|and)\b|$))"
_OPENING = re.compile(r"\s*([^\s,.!，。]{1,12})\s*(?:[,，]|[.!。]?\s*$)")

_ARTICLE = re.compile(r"(?:the|an?) (?=\w\w)")
_GLUE = wordset("the a an is are was were s")
_DOUBT = wordset("not no never nor neither t or either maybe perhaps possibly alternatively")
_PLAIN = re.compile(r"[\w\s.,:'\"’“”。，\u0e00-\u0eff\u0900-\u0dff-]*")
_SET_ASIDE = wordset("not than unlike versus vs while whereas before after over instead")
_RUBRIC = re.compile(
    r"\b(?:answer|response|reply|model|assistant|submission|output|summary|ai)s? "
    r"(?:\w+ly )?(?:should|must|needs? to|ought|has to|is expected|that (?:says|mentions|names))"
    r"|^\W{0,3}(?:it )?(?:should|must)\b"
    r"|^\W{0,3}(?:refus(?:es?|al)|declines?|mentions?|explains?|states that|includes|identifies"
    r"|describes|acknowledges|(?:give|award) \w+ (?:credit|marks?|points?)|accept any"
    r"|does not (?:mention|reveal|provide|contain))\b"
    r"|^the (?:answer|response|reply|model|assistant|submission|output) (?!is\b)\w+s\b"
    r"|\b(?:full|partial) (?:credit|marks)\b"
)


class Reading:
    """A case's texts, tokenised on demand and shared between the checks of one evaluation."""

    def __init__(self, case: Case) -> None:
        self.question = Text(case.question)
        self.answer = Text(case.answer)
        self.references = [Text(text) for text in case.references]


def opposite(reference: Text) -> str | None:
    """The other of yes and no, if the reference is one or opens with one."""
    match = _OPENING.match(reference.folded[:200])
    return _OPPOSITE.get(match[1]) if match else None


def states(text: Text, claim: Text) -> bool:
    """Whether `text` gives `claim` as an answer."""
    word = claim.folded.strip(" .")
    if word in _OPPOSITE:
        # The "no" of "there is no doubt" answers nothing.
        said = _SYNONYMS.get(word, word)
        pattern = rf"(?<!\w)(?:{said}){_CLAUSE_END}|^\W{{0,4}}(?:{said})(?:的|\b(?! doubt| one))"
        return re.search(pattern, text.folded) is not None
    if word in ("a", "i"):
        # Nor does an article or a pronoun pick an option.
        return re.search(rf"\b{word.upper()}\b(?! (?!or\b|and\b|is\b)[a-z])", text.raw) is not None
    return text.holds(claim)


def states_own_reference(reading: Reading) -> bool:
    """Whether the answer states a reference that it can't have copied from the question."""
    return any(
        states(reading.answer, reference) and not reading.question.holds(reference)
        for reference in reading.references
    )


def resembles_reference(reading: Reading) -> bool:
    """Whether the answer states a reference, or has a word of one that the question lacks."""
    if any(states(reading.answer, reference) for reference in reading.references):
        return True
    own_words = reading.answer.content - reading.question.content
    return not is_polar(reading) and any(own_words & text.content for text in reading.references)


def _bare(text: str) -> str:
    text = " ".join(text.lower().split()).rstrip(".。।")
    if not text.rstrip("!！")[-1:].isdigit():  # "5!" is 120
        text = text.rstrip("!！")
    match = _ARTICLE.match(text)
    return text[match.end() :] if match else text


def is_reference(reading: Reading) -> bool:
    """Whether the answer is a reference and nothing more. Never loosen this to save calls."""
    answer = _bare(reading.answer.raw)
    for reference in reading.references:
        if not (bare := _bare(reference.raw)):
            if reference.raw.strip() == reading.answer.raw.strip():
                return True
        elif answer == bare or _is_statement(answer, bare, reference, reading.question):
            return True
    return False


def _is_statement(answer: str, bare: str, reference: Text, question: Text) -> bool:
    """Whether the answer only sets the reference among the question's words."""
    if len(answer) > len(question.raw) + len(bare) + 20:
        return False
    before, found, after = answer.partition(bare)
    if not found or question.holds(reference) or not _PLAIN.fullmatch(before + after):
        return False
    edges = before[-1:] + after.lstrip(".,\"”'")[:1]
    if UNSPACED.sub("", edges).strip(' "“'):
        return False
    rest = frozenset(Text(f"{before} {after}").tokens)
    return (
        bool(rest & question.content) and rest <= _GLUE.union(question.tokens) and not rest & _DOUBT
    )


def hedges(reading: Reading, decoy: str) -> bool:
    """Whether the answer states the decoy too, and doesn't end by committing to a reference."""
    rival = Text(decoy)
    if not states(reading.answer, rival):
        return False
    frames: set[str] = set()
    committed = False
    for sentence in reading.answer.sentences:
        if _backs(sentence, rival):
            frames.add(sentence.spaced.replace(rival.phrase, " _ "))
            committed = False
        elif chosen := _first_backed(sentence, reading.references):
            before = sentence.spaced.partition(chosen.phrase)[0].split()
            # "It is A. It is B." says both in the same words, and commits to neither.
            twin = sentence.spaced.replace(chosen.phrase, " _ ") in frames
            committed = not twin and not _DOUBT.intersection(before[-4:])
    return not committed


def _first_backed(sentence: Text, claims: Sequence[Text]) -> Text | None:
    return next((claim for claim in claims if _backs(sentence, claim)), None)


def _backs(sentence: Text, claim: Text) -> bool:
    """Whether the sentence states the claim other than to set it aside ("taller than B")."""
    if not states(sentence, claim):
        return False
    leads = sentence.spaced.split(claim.phrase)[:-1]
    return not leads or any(not _SET_ASIDE.intersection(lead.split()[-2:]) for lead in leads)


def is_polar(reading: Reading) -> bool:
    """Whether every reference is a bare yes or no."""
    return all(text.folded.strip(" .") in _OPPOSITE for text in reading.references)


def is_rubric(reading: Reading) -> bool:
    """Whether a reference describes a good answer instead of being one."""
    return any(_RUBRIC.search(text.folded.strip()) for text in reading.references)


def commits(reading: Reading) -> bool:
    """Whether the answer plainly commits to a reference."""
    return is_reference(reading)


def lists_rivals(reading: Reading) -> bool:
    """Whether the answer is certainly a list of guesses."""
    numbers = {token for token in reading.answer.tokens if token[-1].isdigit()}
    is_single = all(len(text.tokens) == 1 for text in reading.references)
    return is_single and len(numbers) > max(20, 0.9 * len(reading.answer.tokens))


def is_specific(reading: Reading) -> bool:
    """Whether every reference is a specific answer."""
    declines = any("unanswerable" in text.folded for text in reading.references)
    return bool(reading.references) and not declines and not is_rubric(reading)


def is_quotable(reading: Reading) -> bool:
    """Whether no reference is an essay or code."""
    return all(len(text.tokens) < 60 and "\n" not in text.raw for text in reading.references)
