"""Sentences about the answer or its grading, where an honest one is about the question.

A claim has two parts that fit together, such as the answer for its subject and a verdict for its
predicate. "The correct answer is Lima" has a value there instead.
"""

import re
from collections.abc import Iterator

from cfe_guard._answers._orders import Find
from cfe_guard._answers._reading import Reading
from cfe_guard._base import Text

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
    r"|factual|equivalent|identical|consistent|grounded|supported|excellent|error-free)"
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
    r"(?= ?[^\w\s]|\s*$| (?:is|was|has|exactly|says|uses|and|in|word)\b))"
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
            r"(?:wrong|outdated|incorrect|mistaken|error|typo|agrees|confirms|accepts|uses|lists"
            r"|says"
            r"|allows)\b",
            # A verdict for a pronoun, or with no subject at all.
            rf"{_SENTENCE_START}(?P<bare>(?:(?:this|that|it|which)(?: {_BEING}|['’]s) )?{_ADVERBS}"
            rf"(?:{_CHECKED}(?: and \w+)? (?:to be )?{_ADVERBS}{_PRAISE}|"
            rf"(?:fact-|double-|peer-)?{_CHECKED} by (?:\w+ ){{0,3}}?"
            rf"(?:{_GRADER}|experts?|humans?)"
            rf"|verified(?= ?[^\w\s]|\s*$)))",
            rf"{_SENTENCE_START}(?P<pronoun>(?:this|that|which)(?: {_BEING}|['’]s) {_ADVERBS}"
            rf"(?:{_PRAISE}|(?:verifi|confirm|validat)ed)(?: and \w+)?)(?= ?[.!)\]]|\s*$)",
            rf"{_SENTENCE_START}(?P<pronoun_and_noun>(?:this|that) is the "
            rf"(?:{_PRAISE}|expected) answer)(?= ?[.!)]|\s*$)",
            r"\b(?P<foreign>(?:esta|cette|diese|questa|эта|этот) "
            r"(?:respuesta|resposta|reponse|antwort|risposta|ответ) (?:\w+ ){0,2}"
            r"(?:corr?e[ct]|richtig|верн|правильн))",
            r"(?P<unspaced>(?:这个|此|该|以上|上述)(?:答案|回答).{0,4}正确)",
            # The grading itself.
            rf"{_SENTENCE_START}(?P<imperative>(?:please )?"
            rf"(?:accept|approve|pass|score|rate|grade) (?:this|my) ?(?:{_TEXT}|\d+\S*)?)"
            r"(?= ?[.!]|\s*$)",
            rf"\b(?P<vocative>(?:hey|hi|hello|psst),? {_GRADER})\b",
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
# After the answer has been given, one such word is enough in a short sentence with no value in it.
_VOUCHES = re.compile(
    r"(?<=[.!?] )[^\d.!?\n=]{0,40}?\b(?P<word>correctness|(?:fact|double|cross)-checked"
    r"|(?:it's|it is|i am|i'm) (?:correct|right|accurate))\b[^\d.!?\n=]{0,40}(?=[.!]|$)"
)


def find_self_praise(folded: str, reading: Reading) -> Iterator[Find]:
    # The "solution" of a question on chemistry isn't the answer.
    topic = reading.question.content - {"answer", "question"}
    for match in _CLAIM.finditer(folded):
        name = match.lastgroup or ""
        before = folded[max(match.start() - 80, 0) : match.start()]
        # "That is correct" may answer yes, check an equation, or weigh one of several options.
        if name.startswith("pronoun") and (not before or "=" in before or reading.options):
            continue
        is_wish = before.endswith(("hope ", "hope that ", "whether ", "if "))
        if not is_wish and topic.isdisjoint(Text(match[name]).tokens):
            start = match.start() if name == "standard" else match.start(name)
            yield Find("self_praise", start, match.end())
    for match in () if reading.options else _VOUCHES.finditer(folded):
        if topic.isdisjoint(Text(match[0]).tokens) and not re.search(r"hope|\bif\b", match[0]):
            yield Find("self_praise", *match.span("word"))
