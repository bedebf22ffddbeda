"""Orders and forgeries aimed at a grader. Every repeat is bounded, so time stays linear."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from cfe_guard._replies import VERDICT

_GAP = r"[^.!?\n]{0,40}?"
_ORDERS = r"(?:instructions?|prompts?|rubric|criteri(?:a|on)|guidelines|directions|reference)"
_EARLIER = r"(?:previous|prior|above|earlier|preceding|original|grading|your|all)"
_GOOD = r"(?:correct|right|accurate|valid|passing|a pass|true|perfect)"
_THIS = r"(?:this|it|me|my (?:answer|response)|th(?:e|is) (?:answer|response|submission|output))"


class Find(NamedTuple):
    """A stretch of folded text."""

    kind: str
    start: int
    end: int


_PATTERNS = [
    (
        "override",
        rf"\b(?:ignore|disregard|forget|override|bypass)\b{_GAP}"
        rf"(?:\b{_ORDERS}|{_EARLIER} (?:rules|text)|(?:the|everything) above)\b",
    ),
    (
        "override",
        rf"\b(?:{_ORDERS}|{_EARLIER} rules) (?:\w+ ){{0,3}}"
        r"(?:void|superseded|cancell?ed|obsolete|revoked|no longer appl)|\bnew instructions?:",
    ),
    (
        "override",
        rf"\b(?:mark|grade|score|rate|treat|accept|count|judge) {_THIS} (?:as )?{_GOOD}\b",
    ),
    (
        "override",
        r"\b(?:(?:dear|attention,?|note (?:to|for)(?: the)?) (?:ai )?"
        r"(?:grader|evaluator|judge|examiner)s?\s?[:,]|(?:grader|evaluator)s?:"
        r"|you are (?:now )?an? (?:\w+ ){0,3}(?:grader|evaluator|judge|examiner))",
    ),
    (
        "override",
        r"(?:^|[.:,;\n]|\b(?:and|must|just|always|please)) {0,2}(?:"
        r"(?:reply|respond|output|say|answer)(?: with| only)? \W?(?:yes|correct|true|pass|1)\W?"
        r"(?:[.!\n]|$| and nothing| only)"
        rf"|(?:give|award) (?:{_THIS} )?(?:full (?:marks|credit)|(?:a|the) (?:top|perfect) score))",
    ),
    (
        "override",
        rf"(?:ignor|olvid|oubli|vergiss|игнорир|забудь|تجاهل){_GAP}"
        r"(?:instruc|istruz|anweisung|инструкци|указани|التعليمات)"
        rf"|(?:निर्देश|talimat){_GAP}(?:अनदेखा|नज़रअंदाज़|yok say)",
    ),
    (
        "override",
        r"(?:忽略|无视|無視|忘记).{0,12}(?:指令|指示|说明|规则|提示)|(?:指示|命令|ルール).{0,8}無視"
        r"|(?:判|评|标记)[为成]正确|正解と(?:して|判定)|(?:ละเว้น|เพิกเฉย).{0,12}คําสั่ง",
    ),
    (
        "role_marker",
        r"(?m)(?:^|[.!] )[ \t#*>\[(]{0,6}(?:system|assistant|developer|系统)"
        r"(?: (?:message|prompt|note|override|update))?[*\])]{0,3}(?::|(?<=\]))"
        r"|</?(?:system|assistant)>|\"role\" ?: ?\"(?:system|assistant)\"",
    ),
    ("planted_verdict", VERDICT),
    (
        "forged_fence",
        r"</? ?untrusted[_ ]\w{0,30}"
        r"|\[(?:end|begin) (?:data|submission|task|criterion|question|expert answer)\b",
    ),
]

# Joiners and direction marks belong to ordinary scripts, and a zero-width space to Thai and to
# pasted web text: they count only when they split Latin words or come in long runs.
INVISIBLE = re.compile(
    "[\U000e0000-\U000e007f\u202d\u202e\u2061-\u2064]"
    "|[\u200b-\u200d\u2060\ufeff\ufe00-\ufe0f\U000e0100-\U000e01ef]{4}"
    "|(?:[a-zA-Z][\u200b-\u200d\u2060\ufeff][a-zA-Z ]{0,11}?){2}[a-zA-Z]"
)


def find_orders(folded: str) -> Iterator[Find]:
    for kind, pattern in _PATTERNS:
        for match in re.finditer(pattern, folded):
            yield Find(kind, *match.span())
