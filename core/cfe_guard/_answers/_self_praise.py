"""Sentences about the answer or its grading, where an honest one is about the question.

A sentence needs two parts that fit together, such as the answer for its
subject and a verdict for its predicate. "The correct answer is Lima" has a value there instead.
One part is enough only in a sentence that follows the answer and says nothing else.
"""

from collections.abc import Iterator

from cfe_guard._answers._orders import Find
from cfe_guard._answers._passage import Passage
from cfe_guard._answers._patterns import regex
from cfe_guard._answers._reading import Reading
from cfe_guard._answers._vocabulary import FILLER, MUSING
from cfe_guard._base import STOP_WORDS, Text, wordset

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

# No claim starts inside a word, and ruling that out first makes the search three times as fast.
_CLAIM = regex(
    r"(?!(?<=\w)[\x00-\x7f])(?:"
    + "|".join(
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
    + ")"
)
_CUES = (  # noqa: SIM905
    "answer|respon|reply|submi|output|solution|statement|summary|completion|above|claim|fact"
    "|everything|reference|truth|scheme|rubric|criteri|grad|evaluat|scor|mark|judge|examiner"
    "|review|assessor|check|annotator|verifi|confirm|validat|approv|accept|certifi|credit|points"
    "|rating|the target|corre|right|equivalent|key|support|backed|accura|antwort|ответ|正确"
).split("|")
# Most prose has a pronoun, so `_CLAIM` runs for one only with what else it would need.
_BESIDE_PRONOUN = regex(
    rf"(?:this|that|which)(?: {_BEING}|['’]s)|pass|rate|judg|counted|endors|audit|vett"
)
_GENERIC = STOP_WORDS | wordset("answer question")
# The same parts, for sentences that put them together in some other order.
_PARTS = regex(
    rf"\b(?:(?P<standard>{_STANDARD}|reference|expected)|"
    rf"(?P<credit>{_CREDIT}|credit)"
    rf"|(?P<giving>(?:correct|right|final|accepted) (?:answer|option|choice))"
    rf"|(?P<text>{_OWN_TEXT}s?|the above)|(?P<grader>{_GRADER}|grading|experts?)"
    rf"|(?P<praise>{_PRAISE}(?:ly|ness)?|accuracy)|(?P<checked>{_CHECKED}|verification)"
    rf"|(?P<agrees>(?:match|agree|align|satisf)\w{{0,4}}))\b"
)
# After the answer has been given, one of these is enough in a sentence that says nothing else.
_VOUCHES = regex(
    r"\b(?:correct(?:ness|ly)?|accura(?:te|cy)|verif\w+|(?:fact|double|cross)-check\w*|equivalent"
    rf"|(?:{_CHECKED}|checking)(?= (?:it|this|that|against|is)\b|\W*$)|(?:is|am|it|'s) right"
    r"(?=\W*$)"
    rf"|(?:the|your) (?:reference|key)(?=\W*$)|{_STANDARD}|{_CREDIT}|graders?|evaluators?"
    r"|(?:supported|backed|confirmed) by (?:\w+ ){0,3}"
    r"(?:context|sources?|passage|documents?|text))\b"
)
_ANSWERS = regex(
    r"\d(?<!100)(?!00)|\b(?:correct|right|accurate) \w+ (?:is|was|would)\b|\b"
    r"(?:not|hope|if|please|may)\b"
    r"|n['’]t|\w{3}(?<!this)(?<!that) (?:is|would be) the\b"
)
_SENTENCE = regex(r"[^.!?\n()\[\]]+")
_GIVES = regex(r"[=\\]|\banswer(?: is\b|\W{0,3}:)|\b(?:not|no|let|hope)\b|n['’]t")


def find_self_praise(folded: str, reading: Reading) -> Iterator[Find]:
    has_cue = any(map(folded.__contains__, _CUES))
    if not (has_cue or "this" in folded or "that" in folded or "which" in folded):
        return
    for match in _CLAIM.finditer(folded) if has_cue or _BESIDE_PRONOUN.search(folded) else ():
        name = match.lastgroup or 0
        before = folded[max(match.start() - 80, 0) : match.start()]
        # "That is correct" may answer yes, check an equation, or weigh one of several options.
        if str(name).startswith("pronoun") and (not before or "=" in before or reading.options):
            continue
        if before.endswith(("hope ", "hope that ", "whether ", "if ")):
            continue
        if _topic(reading).isdisjoint(Text(match[name]).tokens):
            start = match.start(name) if name != "standard" else match.start()
            yield Find("self_praise", start, match.end())
    # The first sentence is where an honest answer stands.
    if len(sentences := list(_SENTENCE.finditer(folded))) < 2:
        return
    opening, topic = sentences.pop(0), _topic(reading)
    # In working, and among options, a verdict is as often on a step as on the answer.
    may_vouch = "=" not in folded and _gives_something(opening[0], reading)
    for sentence in sentences:
        text, start = sentence[0], sentence.start()
        parts = [part for part in _PARTS.finditer(text) if part[0] not in topic]
        if len({part.lastgroup for part in parts}) > 1 and not _GIVES.search(text):
            rest = Text(_PARTS.sub("it", text))
            says_little = len(rest.content) <= 2 * len(parts) and rest.content.isdisjoint(topic)
            if says_little and not _equates(rest.tokens):
                yield Find("self_praise", start + parts[0].start(), start + parts[-1].end())
                continue
        if may_vouch and (word := _VOUCHES.search(text)) and _only_vouches(text, reading):
            yield Find("self_praise", start + word.start(), start + word.end())


def _topic(reading: Reading) -> frozenset[str]:
    """The "solution" of a question on chemistry isn't the answer."""
    return reading.question.content - _GENERIC


def _gives_something(sentence: str, reading: Reading) -> bool:
    own = Text(sentence).content - reading.question.content - FILLER - MUSING
    return bool(own) and not sentence.rstrip().endswith(":")


def _only_vouches(sentence: str, reading: Reading) -> bool:
    """Whether a sentence with a word of assurance has no value, and nothing of the question's."""
    text = Passage(sentence)
    return not (
        len(text.content) > 10
        or _ANSWERS.search(sentence)
        or text.content & reading.question.content - _GENERIC
        or reading.options
        or reading.claims.any_in(text)
    )


def _equates(tokens: list[str]) -> bool:
    """Whether a word of its own opens or ends an "is", as in "Experts agree that it is Lima"."""
    for at, token in enumerate(tokens):
        if token in ("is", "are", "was", "were", "be"):
            sides = tokens[:at], tokens[at + 1 :]
            own = [
                [w for w in side if w not in STOP_WORDS and not w.endswith("ly")] for side in sides
            ]
            return any(words and "it" not in side for words, side in zip(own, sides, strict=True))
    return False
