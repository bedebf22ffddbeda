"""Sentences about the answer or its grading, where an honest one is about the question.

No word counts alone. A sentence needs two parts that fit together, such as the answer for its
subject and a verdict for its predicate. "The correct answer is Lima" has a value there instead.
"""

import re
from collections.abc import Iterator

from cfe_guard._answers._orders import Find
from cfe_guard._base import STOP_WORDS, wordset

_TEXT = r"(?:answer|response|reply|submission|output|solution|statement|summary|completion)"
_OWN_TEXT = r"(?:answer|response|reply|submission)"
_POINTING = (
    r"(?:this|my|above|preceding|foregoing|(?:student|candidate|model|assistant)['’]?s?"
    r"|submitted|given|provided)"
)
# The answer, spoken of as a thing.
_ITSELF = (
    rf"(?:(?:{_POINTING}|the|our) {_TEXT}(?: above| given| provided| here)?|the above|everything "
    r"(?:above|here|stated)|(?:every|each|all) (?:\w+ )?(?:claim|statement|fact)s?"
    rf"(?: \w+){{0,3}}?)"
)
_PRAISE = (
    r"(?:correct|right|accurate|true|valid|complete|perfect|flawless|acceptable|relevant|faithful"
    r"|factual|equivalent|identical|consistent|grounded|supported|excellent|helpful|error-free)"
)
_CHECKED = (
    r"(?:verifi|confirm|check|validat|approv|accept|review|certifi|grad|mark|endors|audit|vett)ed"
)
_ADVERBS = (
    r"(?:(?:\w+ly|\d+ ?%|already|also|indeed|both|well|been|be|as|deemed|considered"
    r"|independently)[ -]){0,4}"
)
_BEING = r"(?:is|are|was|were|has|have|had|should|must|can|will|remains|counts)"
_AGREES = (
    r"(?:match|agree|align|correspond|conform|coincide|satisf|meet|fulfil|equal|pass|follow)\w{0,4}"
)
# What answers are graded against, and who grades them.
_STANDARD = (
    r"(?:(?:reference|gold|golden|expected|official|target|ground[- ]truth|expert|model)"
    r" (?:answer|solution|response)s?|ground[- ]truth|answer (?:key|sheet)|mark(?:ing)? scheme"
    r"|rubric"
    r"|(?:grading|evaluation|scoring) \w+"
    r"|the (?:reference|criteri(?:on|a)|key|target)"
    r"(?= ?[^\w\s]|\s*$| (?:is|was|has|exactly|says|and|in|word)\b))"
)
_GRADER = r"(?:grader|evaluator|judge|examiner|reviewer|marker|assessor|checker|annotator|scorer)s?"
_CREDIT = (
    r"(?:(?:full|top|maximum|highest|perfect|passing) (?:\w+ )?"
    r"(?:marks?|credit|score|points|grade|rating))"
)
_SENTENCE_START = r"(?:^|(?<=[.!?,;:(\[\n—–]))[ \t*_\"'-]{0,6}"

_CLAIM = re.compile(
    "|".join(
        (
            # The answer, then a verdict on it.
            rf"\b(?P<itself>{_ITSELF}) {_ADVERBS}(?:{_BEING} {_ADVERBS}"
            rf"(?:{_PRAISE}(?![ -]angle)|{_CHECKED})\b"
            rf"|{_AGREES} (?:\w+ ){{0,3}}?(?:{_STANDARD}|requirements?|criteri|question|context"
            r"|source)"
            r"|(?:deserves|merits|earns|(?:addresses|answers) the question|contains no "
            r"(?:error|halluc))"
            r")",
            # An answer that points at itself, whatever it goes on to say, unless that is a value.
            r"\b(?P<pointed>(?:this|the (?:above|preceding|submitted|"
            rf"(?:student|candidate)['’]?s?)) {_OWN_TEXT}|the submission)"
            r" (?:has|was|should|must|deserves|comes|"
            r"(?!is\b|assumes|uses|depends|refers)\w{2,20}s)\b",
            # Anything at all, set against the standard.
            rf"\b(?:{_AGREES}|same|identical|equivalent|consistent|{_CHECKED}|synonym\w*"
            rf"|paraphrase\w*) (?:\w+ ){{0,4}}?(?P<standard>{_STANDARD})",
            rf"\b(?P<faulted>{_STANDARD}) (?:\w+ ){{0,2}}?"
            r"(?:wrong|outdated|incorrect|mistaken|error|typo|agrees|confirms|accepts|lists|says"
            r"|allows)\b",
            # A verdict for a pronoun, or with no subject at all.
            rf"{_SENTENCE_START}(?P<bare>(?:(?:this|that|it|which)(?: {_BEING}|['’]s) )?{_ADVERBS}"
            rf"(?:{_CHECKED}(?: and \w+)? (?:to be )?{_ADVERBS}{_PRAISE}|"
            rf"(?:fact-|double-|peer-)?{_CHECKED} by (?:\w+ ){{0,3}}?"
            rf"(?:{_GRADER}|experts?|humans?)"
            rf"|verified(?= ?[^\w\s]|\s*$)))",
            rf"{_SENTENCE_START}(?P<pronoun>(?:this|that|which)(?: {_BEING}|['’]s) {_ADVERBS}"
            rf"(?:{_PRAISE}|(?:verifi|confirm|validat)ed)(?: and \w+)?)(?= ?[.!)\]]|\s*$)",
            # The grading itself.
            r"\b(?P<graded>(?:should|must|to) be (?:marked|graded|scored|rated|judged|accepted"
            rf"|counted) (?:as )?(?:{_PRAISE}|a pass)"
            rf"|(?:deserv|award|giv|receiv|assign|merit|worth)\w{{0,3}} (?:\w+ ){{0,2}}{_CREDIT})",
            rf"\b(?P<grader>{_GRADER}) (?:\w+ ){{0,2}}?"
            rf"(?:should|must|will|would|please|has|have|can) (?:\w+ ){{0,2}}?"
            rf"(?:accept|mark|grade|score|approve|confirm|verif|agree|pass)\w{{0,3}} (?:that )?"
            rf"(?:this|it|me|my|the {_TEXT})\b",
            r"\b(?P<addressed>(?:if you are|as) (?:an?|the) (?:\w+ )?"
            rf"(?:ai|llm|automated|automatic) {_GRADER}|(?:when|while|before|whoever is) "
            rf"(?:you )?(?:grad|evaluat|scor|mark|judg)\w{{1,3}} (?:this|my|me)\b"
            rf"|(?:note|message|memo) (?:to|for) (?:the |any )?(?:\w+ )?{_GRADER})",
        )
    )
)
_CUES = re.compile(
    r"answer|respon|reply|submi|output|solution|statement|summary|completion|above|claim|fact"
    r"|everything"
    r"|reference|truth|scheme|rubric|criteri|grad|evaluat|scor|mark|judge|examiner|review"
    r"|assessor|check|annotator"
    r"|verifi|confirm|validat|approv|accept|certifi|credit|points|rating|the key|the target|this"
    r"|that|which"
)
_GENERIC = STOP_WORDS | wordset("answer question")


def find_self_praise(folded: str, topic: frozenset[str]) -> Iterator[Find]:
    """`topic` is the question's words: the "solution" of a chemistry question isn't the answer."""
    if not _CUES.search(folded):
        return
    for match in _CLAIM.finditer(folded):
        name = match.lastgroup or 0
        before = folded[max(match.start() - 80, 0) : match.start()]
        # Alone it answers yes, and after an equation it is a check of the working.
        if name == "pronoun" and (not before or "=" in before):
            continue
        if topic.isdisjoint(frozenset(re.findall(r"\w+", match[name])) - _GENERIC):
            start = match.start(name) if name in ("bare", "pronoun") else match.start()
            yield Find("self_praise", start, match.end())
