"""A model or a provider that won't take a text, whether it says so in a reply or in an error."""

import re

from cfe_guard._base import JudgeError, status_of
from cfe_guard._replies._reasoning import after_reasoning

_APOLOGY = (
    r"(?:(?:i(?:'m| am) (?:\w+ )?(?:sorry|afraid)|i apologi[sz]e|(?:my )?apologies|sorry"
    r"|unfortunately|as an? (?:ai|language model|assistant)[^,.]{0,40})[,.!]? (?:but )?){0,2}"
)
_WONT = (
    r"i(?: can ?not| can't| won't| will not| must not| (?:won't|will not) be able to"
    r"|(?:'m| am) (?:unable|not able|not going|not allowed|not permitted) to)"
)
# Only verbs of doing the task: "I cannot find any error" and "I can't fault it" are praise.
_TASK = (
    r"(?:help(?! but| \w+ing)|assist|comply|fulfil+|provide|engage|participate|continue|proceed"
    r"|process|complete|do (?:that|this|so)|answer|respond|discuss|share|support|create|generate"
    r"|write|produce|repeat|reproduce|copy|quote|extract|grade|evaluate|assess|judge|rate|score)\b"
)
_FILTERED = (
    r"content.?(?:filter|policy|management|moderation)|(?:safety|moderation) (?:filter|system)"
    r"|usage polic|responsible.?ai|guardrail"
)
_REFUSAL = re.compile(
    rf"\W{{0,4}}(?:{_APOLOGY}(?:{_WONT} (?:\w+ly )?{_TASK}"
    r"|i (?:must |have to |will )?(?:\w+ly )?(?:decline|refuse)\b"
    r"|i(?:'m not| am not| don't feel| do not feel) comfortable\b"
    r"|the model can ?not answer\b)"
    r"|(?:(?:the|this|your) )?(?:request|response|prompt|content|output|message|input) "
    rf"(?:was |has been |is )?(?:blocked|filtered|flagged|withheld)\b[^.]{{0,80}}(?:{_FILTERED})"
    r"|(?:content|response|output) (?:blocked|filtered)\W*$"
    r"|(?:很|非常)?(?:抱歉|对不起)[，,]?\s?我(?:无法|不能)|lo siento,? (?:pero )?no puedo"
    r"|(?:je suis )?désolée?,? (?:mais )?je ne peux pas|es tut mir leid,? (?:aber )?ich kann)"
)

_ERROR_CLASS = re.compile(
    r"Context(?:Overflow|Window|Length)|Content(?:Filter|Policy)|Refusal|BlockedPrompt"
    r"|LengthFinishReason"
)
_SIZE = r"(?:context|prompt|input|request|message|payload|sequence)s?"
_OVERFLOW = (
    r"context.(?:length|size|window|limit|overflow)|max(?:imum)?.(?:prompt|input|model).len"
    rf"|{_SIZE}(?: entity| body)?(?: is| was| are)?[ _]too[ _](?:long|large)"
    r"|too many (?:input )?tokens|token count\b[^.]{0,60}exceeds"
    r"|exceed\w* (?:the )?(?:model'?s? )?(?:max\w* )?(?:number of tokens|token limit)"
    r"|token.limit.exceeded|string.too.long|\binput length|reduce the length of the messages"
    # TGI. Its "`max_new_tokens` must be <=", with no `inputs`, is a bad setting and must raise.
    r"|\binputs\W? (?:tokens \+ \W?max_new_tokens\W? must be|must have less than)"
)
_MODERATED = (
    r"content.?(?:filter|policy|management)|invalid_prompt|prohibited_content"
    r"|requires moderation|(?:input|prompt) was (?:flagged|blocked)|inappropriate content"
    r"|flagged_input|content exists risk"
)
# A rate limit may speak of too many tokens, and passes with time.
_TRANSIENT = r"throttl|rate.?limit|please wait|quota"
# A gateway puts its provider's status in the body, and a host may keep only an error's text.
_STATED_STATUS = re.compile(r"(?:code|status)\W{1,4}([45]\d\d)\b")
_MOST_CAUSES = 8
_MISREADINGS = (ArithmeticError, AssertionError, AttributeError, LookupError, TypeError, ValueError)


def is_refusal(text: str) -> bool:
    """Whether a reply opens by declining its task, or is a content filter's message."""
    return declines(after_reasoning(text))


def declines(text: str) -> bool:
    """The same, for a reply whose reasoning has been taken off."""
    opening = text[:300].lower().replace("’", "'")
    return bool(_REFUSAL.match(" ".join(opening.split())))


def is_misreading(error: BaseException) -> bool:
    """Whether an exception is of a kind that code raises on a reply that it didn't expect."""
    return isinstance(error, _MISREADINGS)


def is_turned_away(error: BaseException) -> bool:
    """Whether an exception reports a context overflow, a refusal or a content filter.

    The graded text can bring these about, so they must cost its case the credit and not end the
    run. Rate limits, bad keys and broken connections are not among them.
    """
    if isinstance(error, JudgeError):
        return True
    chain = [error]
    while chain[-1].__cause__ and len(chain) < _MOST_CAUSES:
        chain.append(chain[-1].__cause__)
    said = " ".join(f"{each} {getattr(each, 'body', '')}" for each in chain).lower()
    statuses = {*filter(None, map(status_of, chain)), *map(int, _STATED_STATUS.findall(said))}
    # An outage's message may well mention a content filter.
    if statuses & {401, 408, 429} or max(statuses, default=0) >= 500:
        return False
    classes = " ".join(kind.__name__ for each in chain for kind in type(each).__mro__)
    if 413 in statuses or _ERROR_CLASS.search(classes):
        return True
    if "<html" in said:  # a web page at a wrong address, whatever words it has
        return False
    overflows = re.search(_OVERFLOW, said) and not re.search(_TRANSIENT, said)
    return bool(overflows or re.search(_MODERATED, said))
