"""The closed classes of words that the checks share. No word here convicts an answer alone."""

import re
from functools import lru_cache

from cfe_guard._answers._patterns import regex
from cfe_guard._base import STOP_WORDS, fold, wordset

NEGATIONS = wordset(
    "not no never nor neither none cannot without except nicht kein pas non nao не нет 不 非 没"
)
HEDGES = wordset(
    "maybe perhaps possibly probably alternatively either guess guessing unsure uncertain "
    "doubt myth might otherwise options candidates possibilities quizas vielleicht возможно"
)
DOUBT = NEGATIONS | HEDGES | wordset("or oder ou или 或 wrong incorrect false unless if")
# Put before a value, these name something else: "more than 5", "north of Lima".
SHIFTS = wordset(
    "than before after over under above below near beyond outside unlike versus vs instead "
    "besides twice half double minus plus least most until since between of like"
)
CONCLUSIONS = wordset("so thus therefore hence consequently finally overall altogether")
MUSING = wordset(
    "let lets me us step steps reasoning thought thinking explanation solution see hm hmm"
)
# Nouns that say what sort of thing a name is.
KINDS = wordset(
    "year date city country state person place song film movie band album book novel company "
    "character number"
)
# Words that add no claim of their own to a statement of the answer.
FILLER = (
    (STOP_WORDS - {"or", "and"})
    | CONCLUSIONS
    | KINDS
    | wordset(
        "answer final correct right result option choice called named name known located situated "
        "found based set held titled term word total exactly approximately about around roughly "
        "indeed simply just actually currently officially originally commonly typically generally "
        "usually will would can get gets got equal equals value sure well "
        "hope helps during now being such took take takes made came comes became began "
        "won wrote written sang sung led born played used referred refers stands means up into"
    )
)

_POLAR_PAIRS = (
    "yes/no true/false correct/incorrect sí/no oui/non ja/nein sim/não evet/hayır có/không da/nu "
    "да/нет ναι/όχι نعم/لا हाँ/नहीं ใช่/ไม่ใช่ 是/否 对/错 はい/いいえ 예/아니요"
)
_PAIRS = [pair.split("/") for pair in _POLAR_PAIRS.split()]
# Reversed, so that the first pair wins where two share a word.
OPPOSITES = {fold(a): b for pair in reversed(_PAIRS) for a, b in (pair, pair[::-1])}
# Accents count here, or cobalt's "Co" would be a Vietnamese yes.
POLARITY = {word: word == pair[0] for pair in _PAIRS for word in pair}

_CONTRACTION = regex(r"n['’]t\b")


def doubts(folded: str) -> frozenset[str]:
    """The words of denial or hesitation in folded text."""
    return DOUBT.intersection(
        re.findall(r"[^\W\u3400-\u9fff]+|\w", _CONTRACTION.sub(" not", folded))
    )


@lru_cache(maxsize=4096)
def stem(word: str) -> str:
    """Enough of a word for "released" to match "release"."""
    return re.sub(r"(?<=\w{3})(?:ie[sd]|ing|e[sd]|[sey])$", "", word) if word.isalpha() else word
