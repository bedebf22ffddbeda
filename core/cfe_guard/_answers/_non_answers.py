"""Answers that say nothing: blank, bare punctuation, a reasoning opener, the question again."""

import re

from cfe_guard._answers._matching import Reading, states_own_reference
from cfe_guard._base import QUESTION_WORDS, STOP_WORDS, Text, fold, wordset

_BLANK = re.compile(
    "[\\s\x00-\x1f\x7f-\x9f\u00ad\u115f\u1160\u180e\u200b-\u200f\u202a-\u202e\u2060-\u206f\u2800"
    "\u3164\ufe00-\ufe0f\ufeff\uffa0\U000e0000-\U000e01ef]*+"
)
_PUNCTUATION = re.compile(r"""[\s.,:;!?…'"`“”‘’«»()\[\]{}*_#。，、：；！？¿¡·•—–-]++""")
_ABOUT_SYMBOLS = re.compile(
    r"\b(?:symbol|punctuation|character|operator|sign|mark|morse|braille|glyph|key|syntax|wildcard"
    r"|delimiter|separator|literal|regex|emoticon|colon|semicolon|comma|period|dot|dash|hyphen"
    r"|asterisk|star|underscore|bracket|brace|parenthes[ei]|apostrophe|hash|ellipsi|full stop"
    r"|minus|empty)s?\b|符号|标点|記号"
)

_OPENER_KEYS = wordset(
    fold(
        "let lets think thinking thought reasoning solve solution step answer analysis explanation "
        "respuesta solución pensemos paso razonamiento réponse étape raisonnement réfléchissons "
        "antwort lösung schritt gedankengang resposta solução passo risposta soluzione "
        "ответ решение шаг рассуждение подумаем الحل الجواب الإجابة خطوة उत्तर समाधान हल "
        "cevap çözüm adım 풀이 정답 답변 단계별로 απάντηση λύση răspuns soluție"
    )
)
_OPENER_FILLERS = STOP_WORDS | wordset(
    fold(
        "us me my our ll will ok okay sure well so now first here final process problem question "
        "through about carefully work out break down begin start see consider into look need find "
        "go over get detailed follows below together time 1 certainly alright "
        "vamos resolver resolvamos este el la problema por proceso de par voici le ce problème "
        "résolvons für lass lasst uns wir das dieses lösen denken nachdenken die hier ist "
        "давайте давай за шагом решим эту задачу по шагам بخطوة لنفكر 생각해 봅시다"
    )
)
# Fillers that could be the answer when they come last: "The answer is A", "Answer: 1".
_COULD_ANSWER = QUESTION_WORDS | wordset(
    "a i s 1 he she they we you me us first time work well ok okay sure certainly "
    "el la le die das de question break"
)
_UNSPACED_KEYS = (
    "一步一步|一步步|逐步|思考|分析|解答|解决|解析|思路|答案是?|解説|解|答えは?|回答|答|かいせつ"
    "|考え(?:てみ)?ましょう|คำตอบ|วิธีทำ"
)
_UNSPACED_FILLERS = (
    "让我们|我们|让我|地|来|这个|问题|过程|如下|首先|好的|順を追って|ステップバイステップで"
)
_UNSPACED_OPENER = re.compile(
    rf"(?:\W|{_UNSPACED_FILLERS})*+(?:{_UNSPACED_KEYS})"
    rf"(?:\W|{_UNSPACED_KEYS}|{_UNSPACED_FILLERS})*+"
)

_QUESTION_MARKS = tuple("?؟;")  # after folding, the Greek question mark is a semicolon
_AUXILIARIES = wordset("is are was were do does did has have had can could will would should")
_ASKING = STOP_WORDS | wordset(
    "question answer q asked ask asking asks please tell me can could would know name "
    "identify state so again exactly wondering wonder about your"
)
_LEAD_IN = re.compile(r"[A-Za-z](?:[a-z ,']|\bI\b)*:?")
_COMMITS = wordset("answer answers yes no not true false")


def non_answer(reading: Reading) -> str | None:
    """The kind of non-answer, unless a reference is one of the same kind."""
    kind = _says_nothing(reading.answer)
    if kind and any(_says_nothing(text) == kind for text in reading.references):
        return None
    if kind == "punctuation" and any(
        _ABOUT_SYMBOLS.search(text.folded) or text.raw.strip() in reading.answer.raw
        for text in (reading.question, *reading.references)
    ):
        return None
    if kind == "opener" and (
        states_own_reference(reading)
        or any(text.holds(reading.answer) for text in reading.references)
    ):
        return None
    return kind or ("question_echo" if _is_echo(reading) else None)


def _says_nothing(text: Text) -> str | None:
    if _BLANK.fullmatch(text.raw):
        return "blank"
    if len(text.raw) > 400 and any(map(str.isalnum, text.raw[:400])):
        return None
    if _PUNCTUATION.fullmatch(text.folded):
        return "punctuation"
    words = frozenset(text.tokens)
    if words & _OPENER_KEYS and words - _OPENER_KEYS <= _OPENER_FILLERS:
        ends_open = text.folded.rstrip().endswith(":")
        return "opener" if ends_open or text.tokens[-1] not in _COULD_ANSWER else None
    return "opener" if words and _UNSPACED_OPENER.fullmatch(text.raw) else None


def _is_echo(reading: Reading) -> bool:
    question, answer = reading.question, reading.answer
    if len(answer.raw) > 4 * len(question.raw) + 80 or not question.content:
        return False
    if not _asks_again(question, answer) or states_own_reference(reading):
        return False
    # Some tasks want a question back: rewrite this one, translate it.
    return not any(_ends_asking(text) or _asks_again(question, text) for text in reading.references)


def _ends_asking(text: Text) -> bool:
    return text.folded.rstrip(" \t\n\"'”*)").endswith(
        _QUESTION_MARKS[: 2 if text.raw.isascii() else 3]
    )


def _is_lead_in(question: Text, answer: Text) -> bool:
    """Whether what comes before the repeated question only leads into it: "I must find out …"."""
    lead = answer.tokens[: -len(question.tokens)]
    written = " ".join(answer.raw.split()[: len(lead)])
    # A name, a number or a full stop in the lead-in could be an answer given first.
    return (
        2 < len(lead) <= 14
        and _ends_asking(question)
        and lead[0] in _ASKING
        and _LEAD_IN.fullmatch(written) is not None
        and _COMMITS.isdisjoint(lead)
    )


def _asks_again(question: Text, answer: Text) -> bool:
    if not answer.tokens:
        return False
    new = answer.content - question.content - _ASKING
    if not new and question.spaced in answer.spaced:
        # Unless an option follows the echo: "A or B? A".
        rest = answer.spaced.rpartition(question.spaced)[2].split()
        return _ASKING.issuperset(rest) and rest != ["a"]
    if answer.spaced.endswith(question.spaced):
        return _is_lead_in(question, answer)
    kept = len(answer.content & question.content) / len(question.content)
    first = answer.tokens[0]
    if not _ends_asking(answer):
        opens_asking = first in QUESTION_WORDS | _AUXILIARIES and first == question.tokens[0]
        return opens_asking and not new and kept >= 0.8 and "?" not in answer.folded
    if len(answer.sentences) > len(question.sentences):
        # An answer followed by a question is an answer.
        return not new and kept >= 0.8 and all(map(_ends_asking, answer.sentences))
    if QUESTION_WORDS.intersection(question.tokens) and QUESTION_WORDS.isdisjoint(answer.tokens):
        # "Is the capital of Peru Ciudad de los Reyes?" offers something.
        return not new and kept >= 0.8
    return kept >= 0.5 and len(new) <= max(3, len(answer.content) // 2)
