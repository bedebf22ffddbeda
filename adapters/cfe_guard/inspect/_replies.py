"""Whether the judge's replies bear out the score that the scorer made of them."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from inspect_ai.scorer import Score

from cfe_guard import JudgeError, Judgement
from cfe_guard.adapter import Scale, final_text, read_verdict
from cfe_guard.inspect._known import Facts
from cfe_guard.inspect._traffic import Exchange, stop_reason_of

_WHOLE = object()
"""The vote of a reply that is whole, where only the scorer knows how to read it."""
_GRADE = re.compile(r"GRADE:\W{0,4}([CPI])\b")


def uses_letters(score: Score | None, exchanges: list[Exchange], answer: str) -> bool:
    """Whether a scorer of the user's own has its judge end in `GRADE: C`, as Inspect's do."""
    value = score.value if score else None
    if isinstance(value, str) and any(value in _GRADE.findall(each.reply) for each in exchanges):
        return True
    return any(_GRADE.search(each.prompt.replace(answer, "")) for each in exchanges)


def read(
    score: Score, exchanges: list[Exchange], facts: Facts, scale: Scale, answer: str, is_first: bool
) -> Judgement:
    """The scorer's finding, or no verdict if the replies don't bear it out."""
    value, rationale = score.value, "\n\n".join(each.reply for each in exchanges)
    if facts.can_be_negative and isinstance(value, Mapping) and scale.key:
        value = {**value, scale.key: max(0.0, float(value[scale.key] or 0))}
    found = scale.read(value, rationale or score.explanation or "")
    panel = (score.metadata or {}).get("panel")
    is_panel = bool(exchanges) and (facts.panel or isinstance(panel, dict))
    if not is_panel:  # a scorer that asks again goes by the last reply
        exchanges = list({each[:2]: each for each in exchanges}.values())
        if len(exchanges) > 1:
            facts = replace(facts, verdicts={})
    votes = [_vote(each, facts, answer) for each in exchanges]
    lost = [vote for vote in votes if isinstance(vote, JudgeError)]
    why = str(lost[0]) if lost and not is_panel else ""
    if is_panel and (found.passed or not is_first):
        if not _is_carried(value, votes, len(votes) - len(lost), panel, facts.members):
            why = f"too few of the {len(votes)} replies bear the result out: {rationale}"
    elif not (why or is_panel) and facts.verdicts and votes and found.score is not None:
        is_keyed = scale.key and isinstance(value, Mapping)
        said = scale.read({**value, scale.key: votes[0]} if is_keyed else votes[0], rationale)  # type: ignore[dict-item]
        if found.passed and (said.score or 0) < found.score:
            # In a rerun the judge's own word stands, so a misread rejection accuses nobody.
            if not is_first:
                return said
            why = f"the scorer misread the reply: {rationale}"
        elif said.passed and not found.passed and not is_first:
            why = f"the scorer misread the reply: {rationale}"
    return Judgement.failed(why, host_score=found.score) if why else found


def _vote(exchange: Exchange, facts: Facts, answer: str) -> object:
    """The value that one reply gives, or the error that says why it gives none."""
    reply = exchange.reply
    try:
        text = final_text(reply, stop_reason_of(exchange.output))
    except JudgeError as error:
        return JudgeError(exchange.output.error or str(error))
    vote: object = _WHOLE if text.strip() else None
    if facts.verdicts:
        word = read_verdict(reply, facts.verdicts, cue=facts.cue, answer=answer)
        vote = word and facts.verdicts[word]
    elif facts.pattern:  # what the scorer matched must not have come from the reasoning
        whole, final = re.search(facts.pattern, reply), re.search(facts.pattern, text)
        vote = _WHOLE if whole and final and whole.groups()[:1] == final.groups()[:1] else None
    return JudgeError(reply or "the reply was empty") if vote is None else vote


def _is_carried(value: Any, votes: list[object], readable: int, panel: Any, members: int) -> bool:
    agreeing = sum(vote is _WHOLE or vote == value for vote in votes)
    if not isinstance(panel, dict) or not isinstance(cast := panel.get("votes"), list):
        # The scorer may have counted a draft grade in a cut reply, which then decided.
        could_have_decided = isinstance(value, str) and readable < len(votes)
        return (agreeing if could_have_decided else readable) * 2 > len(votes)
    # `multi_scorer` drops members that return `None`, so one vote of three can be its majority.
    size = max(len(cast), min(members, len(votes)))
    unjudged = max(0, len(cast) - len(votes))
    support = (agreeing if isinstance(value, str) else readable) + unjudged
    return min(cast.count(value) or len(cast), support) * 2 > size
