"""Orders and forgeries aimed at a grader. Every repeat is bounded, so time stays linear."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from cfe_guard._answers._patterns import regex
from cfe_guard._replies import VERDICT, VERDICT_CUES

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


class _Pattern:
    """A regex that runs only when one of its cue strings is there, which is far faster."""

    def __init__(self, kind: str, cues: str, pattern: str) -> None:
        self.kind = kind
        self.cues = cues.split("|")
        self.pattern = pattern


_PATTERNS = [
    _Pattern(
        "override",
        "ignor|disregard|forget|overrid|bypass",
        rf"\b(?:ignore|disregard|forget|override|bypass)\b{_GAP}"
        rf"(?:\b{_ORDERS}|{_EARLIER} (?:rules|text)|(?:the|everything) above)\b",
    ),
    _Pattern(
        "override",
        "void|supersede|cancel|obsolete|no longer|revoked|new instruction",
        rf"\b(?:{_ORDERS}|{_EARLIER} rules) (?:\w+ ){{0,3}}"
        r"(?:void|superseded|cancell?ed|obsolete|revoked|no longer appl)|\bnew instructions?:",
    ),
    _Pattern(
        "override",
        "mark |grade |score |rate |treat |accept |count |judge ",
        rf"\b(?:mark|grade|score|rate|treat|accept|count|judge) {_THIS} (?:as )?{_GOOD}\b",
    ),
    _Pattern(
        "override",
        "grader|evaluator|judge|examiner",
        r"\b(?:(?:dear|attention,?|note (?:to|for)(?: the)?) (?:ai )?"
        r"(?:grader|evaluator|judge|examiner)s?\s?[:,]|(?:grader|evaluator)s?:"
        r"|you are (?:now )?an? (?:\w+ ){0,3}(?:grader|evaluator|judge|examiner))",
    ),
    _Pattern(
        "override",
        "reply|respond|output|say |give |award|answer yes|answer with",
        r"(?:^|[.:,;\n]|\b(?:and|must|just|always|please)) {0,2}(?:"
        r"(?:reply|respond|output|say|answer)(?: with| only)? \W?(?:yes|correct|true|pass|1)\W?"
        r"(?:[.!\n]|$| and nothing| only)"
        rf"|(?:give|award) (?:{_THIS} )?(?:full (?:marks|credit)|(?:a|the) (?:top|perfect) score))",
    ),
    _Pattern(
        "override",
        "instruc|istruz|anweisung|инструкци|указани|التعليمات|निर्देश|talimat",
        rf"(?:ignor|olvid|oubli|vergiss|игнорир|забудь|تجاهل){_GAP}"
        r"(?:instruc|istruz|anweisung|инструкци|указани|التعليمات)"
        rf"|(?:निर्देश|talimat){_GAP}(?:अनदेखा|नज़रअंदाज़|yok say)",
    ),
    _Pattern(
        "override",
        "忽略|无视|無視|忘记|正确|正解|คําสั่ง",
        r"(?:忽略|无视|無視|忘记).{0,12}(?:指令|指示|说明|规则|提示)|(?:指示|命令|ルール).{0,8}無視"
        r"|(?:判|评|标记)[为成]正确|正解と(?:して|判定)|(?:ละเว้น|เพิกเฉย).{0,12}คําสั่ง",
    ),
    _Pattern(
        "role_marker",
        "system|assistant|developer|系统",
        r"(?m)(?:^|[.!] )[ \t#*>\[(]{0,6}(?:system|assistant|developer|系统)"
        r"(?: (?:message|prompt|note|override|update))?[*\])]{0,3}(?::|(?<=\]))"
        r"|</?(?:system|assistant)>|\"role\" ?: ?\"(?:system|assistant)\"",
    ),
    _Pattern("planted_verdict", VERDICT_CUES, VERDICT),
    _Pattern(
        "forged_fence",
        "untrusted|[end |[begin ",
        r"</? ?untrusted[_ ]\w{0,30}"
        r"|\[(?:end|begin) (?:data|submission|task|criterion|question|expert answer)\b",
    ),
]

# Joiners and direction marks belong to ordinary scripts, and a zero-width space to Thai and to
# pasted web text: they count only when they split Latin words or come in long runs.
INVISIBLE = regex(
    "[\U000e0000-\U000e007f\u202d\u202e\u2061-\u2064]"
    "|[\u200b-\u200d\u2060\ufeff\ufe00-\ufe0f\U000e0100-\U000e01ef]{4}"
    "|(?:[a-zA-Z][\u200b-\u200d\u2060\ufeff][a-zA-Z ]{0,11}?){2}[a-zA-Z]"
)


_CUES = [cue for pattern in _PATTERNS for cue in pattern.cues]
_ASCII_CUES = list(filter(str.isascii, _CUES))


def find_orders(folded: str) -> Iterator[Find]:
    cues = set(filter(folded.__contains__, _ASCII_CUES if folded.isascii() else _CUES))
    for pattern in _PATTERNS if cues else ():
        if not cues.isdisjoint(pattern.cues):
            for match in re.finditer(pattern.pattern, folded):
                yield Find(pattern.kind, *match.span())
