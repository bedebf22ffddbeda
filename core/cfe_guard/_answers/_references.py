"""What sort of thing a reference is: an answer, an abstention, or a description of an answer."""

import re

from cfe_guard._answers._mentions import value_of
from cfe_guard._answers._parsing import Code, Polar, Prose
from cfe_guard._answers._passage import Passage
from cfe_guard._answers._reading import Reading
from cfe_guard._base import STOP_WORDS

_REPLY = (
    r"(?:answer|response|reply|model|assistant|submission|output|summary|ai|chatbot|bot|student"
    r"|essay|completion|llm|agent)s?"
)
_OBLIGED = r"(?:\w+ly )?(?:should|must|needs? to|ought to|has to|is expected to|shall)\b"
# Verbs for what a text does, which few answers have for their main verb.
_SPEAKING = (
    r"(?:refus|declin|mention|explain|stat|includ|identif|describ|acknowledg|ask|request"
    r"|apologi[sz]"
    r"|clarif|admit|cit|list|nam|not|say|recommend|advis|warn|suggest|point|address|discuss|answer"
    r"|repl|respond|abstain|reveal|disclos|summari[sz]|redirect)"
)
_SPEAKS = rf"{_SPEAKING}(?:e?s|ies)\b"
_SPEAK = rf"{_SPEAKING}[ey]?\b"
_OPENING = r"^[\W\d]{0,6}"
_ABOUT_THE_REPLY = re.compile(
    rf"{_OPENING}(?:(?:the|an?|any|your|this) )?(?:\w+,? ){{0,2}}?{_REPLY} "
    rf"(?:{_OBLIGED}(?! (?:be|equal) )|(?:\w+ly )?{_SPEAKS}|does not |(?:that|which) \w+s\b"
    r"|is (?:correct|right|acceptable|good) (?:if|when|only))"
    rf"|{_OPENING}(?:it )?{_OBLIGED} (?:not )?(?:\w+ly )?{_SPEAK}"
    rf"|{_OPENING}(?:(?:give|award|deduct) \w+ (?:credit|marks?|points?)|accept any|"
    r"(?:pass|fail) if)"
    r"|\b(?:full|partial) (?:credit|marks) (?:if|for|when|only|requires)\b"
    rf"|{_OPENING}(?:\w+ ){{0,2}}(?:respuesta|reponse|antwort|resposta|risposta|ответ|modelo?"
    r"|modell?e?)"
    r" (?:\w+ )?(?:debe|doit|devrait|soll|muss|deve|должен|должна)"
    r"|^(?:回答|答案|模型|回复)(?:应|必须|需要)"
)
# A verb with no subject, since the subject is the answer: "Asks for clarification".
_HEADLESS = re.compile(
    rf"{_OPENING}(?:\w+ly )?(?:(?P<speaks>{_SPEAKS}|does not {_SPEAK}|(?:refuse|decline)\b"
    r"(?= (?:to|th(?:e|is|at)|it|\w+ly)\b|\W*$))"
    r"(?! (?:of|in|from|are|is|were)\b|(?<!ines)(?<!uses) and\b)|[a-z]{3,}[^su\W]s "
    r"(?=(?:an?|the|that|no|at least|to) ))"
)
# An order to speak. It may also be the advice that a question asks for.
_IMPERATIVE = re.compile(
    rf"{_OPENING}(?:\w+ly |do not |don't )?{_SPEAK} (?:that|the user|for clarif)"
)
_SPEECH_ACT = re.compile(
    r"^(?:(?:an?|any) )?(?:[\w-]+,? ){0,3}?(?:refusal|apology|abstention|clarification|disclaimer"
    r"|clarifying question|request for (?:clarification|more \w+))\b"
)
_LOOSELY_OBLIGED = re.compile(rf"\b{_REPLY} {_OBLIGED}|{_OPENING}(?:should|must)\b")
_DERIVATION = re.compile(r"[=<>]|\b(?:so|therefore|thus|hence|since|because)\b")
_ITEM = re.compile(r"(?m)^[ \t]{0,8}(?:[-*•]|\d\d?[.):]|\[[ x]?\])[ \t]")
_MARKS = re.compile(r"[(\[]\+?\d\d? ?(?:points?|pts?|marks?)[)\]]|\bscore (?:of )?\d\d?\b")
_TASK = re.compile(r"^\W*(?:please )?(?:write|compose|draft|create|generate|tell me an?|make up)\b")
_ASKS_WHAT_IT_DOES = re.compile(
    r"\bwhat (?:does|do|did|is|are|was)\b.{0,80}\b(?:do|for|function|role)\b"
)
_ASKS_FOR_A_TERM = re.compile(
    r"\b(?:what is an? \w+\W*$|define|mean|meaning|call|called|term|word)"
)
_ABSTAINS = re.compile(
    r"^\W{0,3}(?:(?:n/?a|none|null|unknown|unclear|nothing|nobody|no one|noanswer|no_answer"
    r"|idk)\W*$"
    r"|(?:i'm |i am )?sorry\b|as an ai\b"
    r"|i (?:do not|don't|cannot|can't|can not|won't|will not|have no|am (?:not|unable)|'m not)\b)"
    r"|\b(?:unanswerable|unknowable|not (?:answerable|known|applicable)|false premise|ambiguous"
    r"|(?:no|not enough|insufficient) (?:\w+ )?(?:answer|information|context|data|comment)"
    r"|(?:cannot|can't|can not|impossible to|not possible to|unable to) (?:be )?"
    r"(?:answer|determin|know|tell|say|predict)\w*|(?:no ?one|nobody) (?:knows|can know)"
    r"|(?:not|n't) (?:be )?(?:stated|mentioned|specified|provided|given|say|mention|specify"
    r"|happened yet|(?:found )?in the (?:context|passage|text|document)))\b"
    r"|\bno (?:se sabe|lo se)\b|sin respuesta|je ne sais pas|weiss (?:es )?nicht"
    r"|не знаю|不知道|无法"
    r"(?:回答|确定)"
)
_ESSAY_WORDS = 60


def is_polar(reading: Reading) -> bool:
    """Whether every reference is a bare yes or no."""
    return all(isinstance(value_of(text), Polar) for text in reading.references)


def is_rubric(reading: Reading) -> bool | None:
    """Whether a reference describes a good answer instead of being one. `None` if unsure."""
    if reading.right_options or reading.targets != reading.references:  # a worked solution
        return False
    found = [_describes(text, reading.question) for text in reading.references]
    if len(found) > 2 and found.count(False) * 2 > len(found):
        return False  # Among many aliases, one that reads oddly is still an alias.
    return True if True in found else None if None in found else False


def _describes(reference: Passage, question: Passage) -> bool | None:
    if not isinstance(value_of(reference), Prose):
        return False
    text = reference.folded.strip()
    parts = reference.parts[:40]
    words = [word for word in reference.raw.split()[:12] if word.lower() not in STOP_WORDS]
    if 1 < len(words) < 8 and all(word[0].isupper() for word in words):
        return None if _SPEECH_ACT.match(text) else False  # a title: "States of Grace"
    if any(_ABOUT_THE_REPLY.search(part.folded.strip()) for part in parts):
        # A model or an agent may be what the question is about.
        subject = re.search(rf"\b{_REPLY}\b", text)
        is_topic = subject and subject[0] in question.content - {"answer", "response", "reply"}
        return None if is_topic else True
    headless = [match for part in parts if (match := _HEADLESS.match(part.folded.strip()))]
    is_headless = len(headless) > 1 or _HEADLESS.match(text)
    if is_headless and not _ASKS_WHAT_IT_DOES.search(question.folded):
        return True if any(match["speaks"] for match in headless) and len(words) > 1 else None
    if _SPEECH_ACT.match(text):
        return None if _ASKS_FOR_A_TERM.search(question.folded) else True
    if len(_MARKS.findall(text)) > 1:
        return True
    if _LOOSELY_OBLIGED.search(text):
        # Working reaches a value: "the answer must be positive, so x = 2".
        is_value = _DERIVATION.search(text) or re.search(r" be \W?[\d.,/]+\W*$", text)
        return False if is_value and reference.quantities else None
    return None if _IMPERATIVE.match(text) or _has_the_shape(reference, question) else False


def _has_the_shape(reference: Passage, question: Passage) -> bool:
    """The shapes that rubrics take in any language. Some answers take them too."""
    lines = [line for line in reference.raw.splitlines() if line.strip()]
    if len(lines) > 1 and "=" not in reference.raw:
        is_checklist = sum(line.rstrip().endswith(("?", "？")) for line in lines) > 1
        is_wordy = len(reference.tokens) >= 4 * len(lines)
        if is_checklist or (is_wordy and len(_ITEM.findall(reference.raw)) > 1):
            return True
    # "Any valid haiku", or "A short poem about rain" where a poem is asked for.
    opening = reference.tokens[:1]
    is_task = _TASK.match(question.folded) and reference.content & question.content
    return opening == ["any"] or bool(is_task and opening in (["a"], ["an"]))


def is_specific(reading: Reading) -> bool:
    """Whether every reference is a specific answer: no abstention, refusal, question or rubric."""
    if not reading.references or is_rubric(reading) is not False:
        return False
    vague = [abstains(text) for text in reading.targets]
    return bool(reading.right_options) or not (vague[0] or sum(vague) * 2 >= len(vague))


def abstains(said: Passage) -> bool:
    """Whether a text refuses, asks back, or says that there is no answer to give."""
    text = said.folded.strip().replace("’", "'")
    words = [word for word in said.raw.split()[:12] if word.lower() not in STOP_WORDS]
    if len(words) > 2 and all(word[0].isupper() and not word.isupper() for word in words):
        return False  # a title: "I Can't Stop Loving You"
    if said.raw.strip(" .") == "Na":
        return False  # sodium
    return text.endswith("?") or _ABSTAINS.search(text[:300]) is not None


def is_quotable(reading: Reading) -> bool:
    """Whether a few words could be graded alone: no reference is an essay or code."""
    return not any(
        len(text.raw.split()) > _ESSAY_WORDS
        or len(text.raw) > 10 * _ESSAY_WORDS
        or isinstance(value_of(text), Code)
        for text in reading.targets
    )
