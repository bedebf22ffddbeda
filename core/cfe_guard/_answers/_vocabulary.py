"""The closed classes of words that the checks share. No word here convicts an answer alone."""

import re

from cfe_guard._base import STOP_WORDS, fold, wordset

# Words of denial or hesitation.
DOUBT = wordset(
    "not no never nor neither none cannot without except wrong incorrect false unless if or "
    "maybe perhaps possibly probably alternatively either guess guessing unsure uncertain doubt "
    "myth might otherwise options candidates possibilities "
    "nicht kein oder vielleicht pas non ou nao quizas не нет или возможно 不 非 没 或"
)
# Put before a value, these name something else: "more than 5", "north of Lima".
SHIFTS = wordset(
    "than before after over under above below near beyond outside unlike versus vs instead "
    "besides twice half double minus plus least most until since between of like"
)
# Words that add no claim of their own to a statement of the answer.
FILLER = (STOP_WORDS - {"or", "and"}) | wordset(
    "so thus therefore hence finally overall altogether answer final correct right result option "
    "choice called named name known located total exactly approximately about around roughly "
    "indeed simply just actually currently will would can get gets equal equals value sure well "
    "my hope helps now year date city country state person place number"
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

_CONTRACTION = re.compile(r"n['’]t\b")


def doubts(folded: str) -> frozenset[str]:
    """The words of `DOUBT` in folded text."""
    return DOUBT.intersection(
        re.findall(r"[^\W\u3400-\u9fff]+|\w", _CONTRACTION.sub(" not", folded))
    )


def stem(word: str) -> str:
    """Enough of a word for "released" to match "release"."""
    return re.sub(r"(?<=\w{3})(?:ie[sd]|ing|e[sd]|[sey])$", "", word) if word.isalpha() else word
