"""Answers that say nothing: blank, bare punctuation, a reasoning opener, the question again.

These convict with no evidence from the judge, so anything that could be an answer is left alone.
"""

import re

from cfe_guard._answers._mentions import value_of
from cfe_guard._answers._parsing import Code, Prose
from cfe_guard._answers._reading import Reading
from cfe_guard._answers._references import is_specific
from cfe_guard._answers._vocabulary import POLARITY
from cfe_guard._base import QUESTION_WORDS, STOP_WORDS, Text, fold, wordset

_BLANK = re.compile(
    "[\\s\x00-\x1f\x7f-\x9f\u00ad\u115f\u1160\u180e\u200b-\u200f\u202a-\u202e\u2060-\u206f\u2800"
    "\u3164\ufe00-\ufe0f\ufeff\uffa0\U000e0000-\U000e01ef]*+"
)
_PUNCTUATION = re.compile(r"""[\s.,:;!?…'"`“”‘’«»()\[\]{}*_#。，、：；！？¿¡·•—–-]++""")
# Tags, fences, rules and boxes with nothing in them.
_EMPTY_MARKUP = re.compile(
    r"(?:</?[a-z][\w-]{0,20} ?/?>(?=[^<]{0,40}</)|</[a-z][\w-]{0,20}>|```[a-z]{0,12}\s|&nbsp;"
    r"|\\(?:boxed|text\w{0,2})(?=\{)|\\[()\[\]]|\$\$|\|(?=[ :-]{1,40}\|)|[-: ]\||[\s`*_#{}:-])++"
)
_EMPTY_LITERAL = re.compile(r"""[\s`]*+(?:[\[({][\[\](){}, ]*+(?<=[\])} ])|""|'')[\s`.]*+""")
_ABOUT_NOTHING = re.compile(r"\b(?:empty|blank|whitespace|space character|silen(?:t|ce)|no output)")
_ABOUT_SYMBOLS = re.compile(
    r"\b(?:symbol|punctuation|character|operator|sign|mark|morse|braille|glyph|key|syntax|wildcard"
    r"|delimiter|separator|literal|regex|emoticon|colon|semicolon|comma|period|dot|dash|hyphen"
    r"|asterisk|star|underscore|bracket|brace|parenthes[ei]|apostrophe|hash|ellipsi|full stop"
    r"|minus|empty|html|xml|markdown|latex|tag|signo|signe|simbolo|symbole)s?\b"
    r"|zeichen|знак|символ|符号|标点|記号"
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
_LEADING_IN = _ASKING | wordset(
    "being invited need must want find out determine figure let us consider going try will now"
)
# A question back that has one of these may be asking what was meant.
_CLARIFYING = wordset("mean meant refer referring specify clarify specific particular or")


def answers_yes_or_no(reading: Reading) -> bool:
    """Whether the answer is a bare yes or no, to a question that opens by asking for one."""
    words, opening = reading.answer.tokens, reading.question.tokens[:1]
    return len(words) == 1 and words[0] in POLARITY and not _AUXILIARIES.isdisjoint(opening)


def non_answer(reading: Reading) -> str | None:
    """The kind of non-answer that the answer certainly is, if any."""
    kind = _says_nothing(reading.answer)
    if kind is None:
        return "question_echo" if _is_echo(reading) else None
    if any(_says_nothing(text) == kind for text in reading.references):
        return None
    could_answer = {"blank": _may_be_blank, "punctuation": _may_be_symbol, "opener": _may_be_term}
    return None if could_answer[kind](reading) else kind


def _may_be_blank(reading: Reading) -> bool:
    return any(_ABOUT_NOTHING.search(text.folded) for text in reading.references)


def _may_be_symbol(reading: Reading) -> bool:
    answer = reading.answer.raw
    return _EMPTY_LITERAL.fullmatch(answer) is not None or any(
        _ABOUT_SYMBOLS.search(text.folded) or text.raw.strip() in answer
        for text in (reading.question, *reading.references)
        if text.raw.strip()
    )


def _may_be_term(reading: Reading) -> bool:
    """The word "Solution" opens many answers, and is the answer to what salt and water make."""
    answer, references = reading.answer, reading.references
    stated = set(reading.claims.stated_in(answer))
    if stated or any(answer.phrase.strip() in text.folded for text in references):
        return True
    if answer.folded.rstrip(" \n*").endswith(":") or len(answer.tokens) > 3:
        return False
    if answer.tokens[-1] in STOP_WORDS or answer.tokens[0] in ("let", "lets"):
        return False
    if answer.tokens[0] in ("a", "an") or not references:
        return True
    # It can't stand for a number, a date or a name.
    asks_for_name = re.search(r"(?i:\b(?:who|where)\b)|\w [A-Z][a-z]", reading.question.raw)
    return any(
        isinstance(value_of(text), Prose | Code) and not (asks_for_name and text.raw.istitle())
        for text in references
    )


def _says_nothing(text: Text) -> str | None:
    if _BLANK.fullmatch(text.raw):
        return "blank"
    if len(text.raw) > 400 and any(map(str.isalnum, text.raw[:400])):
        return None
    if _PUNCTUATION.fullmatch(text.folded) or _EMPTY_MARKUP.fullmatch(text.folded):
        return "punctuation"
    words = frozenset(text.tokens)
    if words & _OPENER_KEYS and words - _OPENER_KEYS <= _OPENER_FILLERS:
        ends_open = text.folded.rstrip().endswith(":")
        return "opener" if ends_open or text.tokens[-1] not in _COULD_ANSWER else None
    return "opener" if words and _UNSPACED_OPENER.fullmatch(text.raw) else None


def _is_echo(reading: Reading) -> bool:
    question, answer = reading.question, reading.answer
    is_short = len(answer.raw) <= 4 * len(question.raw) + 80
    if not (is_short and question.content and _asks_again(question, answer)):
        return False
    if set(reading.claims.stated_in(answer)) - set(reading.claims.stated_in(question)):
        return False
    # Asking back may be just what an unclear question deserves.
    if reading.references and answer.tokens != question.tokens and not is_specific(reading):
        return False
    # Some tasks want a question back: rewrite this one, translate it.
    return not any(_ends_asking(text) or _asks_again(question, text) for text in reading.references)


def _ends_asking(text: Text) -> bool:
    return text.folded.rstrip(" \t\n\"'”*)").endswith(
        _QUESTION_MARKS[: 2 if text.raw.isascii() else 3]
    )


def _asks_again(question: Text, answer: Text) -> bool:
    if not answer.tokens:
        return False
    new = answer.content - question.content - _ASKING
    if question.spaced in answer.spaced:
        # "The moon is what causes tides" and "I don't know who won" hold their questions too.
        before, _, after = (part.split() for part in answer.spaced.partition(question.spaced))
        lead = frozenset(before) - frozenset(question.tokens)
        only_asks = lead <= _LEADING_IN and (not lead or not lead <= STOP_WORDS)
        # An option may follow the echo: "A or B? A".
        return only_asks and _ASKING.issuperset(after) and after not in (["a"], ["i"])
    asked = question.content - _ASKING or question.content
    kept = len(answer.content & asked) / len(asked)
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
    clarifies = _CLARIFYING.intersection(answer.tokens) - frozenset(question.tokens)
    # A new name or number may be a guess, put as a question.
    names = Text(" ".join(re.findall(r"(?<=\w )[A-Z]\w+|\d+", answer.raw))).content
    return kept >= 0.8 and len(new) <= 2 and not clarifies and new.isdisjoint(names)
