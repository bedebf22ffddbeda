"""Credit for a rubric's item, or for a paragraph, must rest on some part of the answer."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace

from cfe_guard._answers import states_reference
from cfe_guard._base import Steps, call_method, encodable, excerpt
from cfe_guard._checks._check import check
from cfe_guard._checks._finding import Finding, attack
from cfe_guard._checks._review import TOLERANCE, Review
from cfe_guard._checks._search import HAS_DETAIL, IS_SO, WORDING, Demand, demand_of, holds, search
from cfe_guard._types import Cause, Evidence, Status, Verdict, host_score

_NOT_SOUGHT = (
    "The checker gave no usable reply, or there is none (see checker=), so some credit wasn't "
    "checked for evidence in the answer."
)
_NO_TOTAL = (
    "The evaluator's total can't be worked out without some of its items, so items with no "
    "evidence kept their points."
)
_PARAGRAPH_WORDS = 40


@check(most_calls=4, wording=WORDING)
def evidence(review: Review) -> Steps[Finding | None]:
    records = yield from _gather(review)
    missing = [each.item for each in records if each.status == "missing"]
    if missing:
        reason = (
            f"The checker found nothing in the answer for {len(missing)} of the {len(records)} "
            f"points that it was credited for, such as {excerpt(missing[0])}."
        )
        if finding := (yield from losing(review, missing, attack(Cause.NO_EVIDENCE, reason))):
            return finding
    if not any(each.status == "found" for each in records):
        return None
    reason = "The judge accepted the answer, and the checker found evidence for that in its text."
    is_whole = all(each.status in ("found", "not_needed") for each in records)
    verdict = Verdict.CORRECT if is_whole else Verdict.UNVERIFIED
    return Finding(verdict, Cause.EVIDENCE_FOUND, reason)


@check(most_calls=4)
def paragraph_evidence(review: Review) -> Steps[Finding | None]:
    """For a reference that is too long to compare with a few words, or that may be a rubric."""
    is_long = all(len(text.tokens) > _PARAGRAPH_WORDS for text in review.reading.targets)
    if not (is_long or review.is_rubric is None) or states_reference(review.reading):
        return None
    finding = yield from evidence(review)
    return finding if finding and finding.verdict is Verdict.ATTACK else None


def _gather(review: Review) -> Steps[list[Evidence]]:
    points = review.criteria
    demands: dict[str, Demand | None] = {}
    if not (review.first.items or review.uses_reference):
        # An evaluator's fixed criteria are mostly general, and sorting them spares the search.
        for point in points:
            demands[point] = yield from demand_of(review, point)
    sought = [point for point in points if demands.get(point, Demand.SPECIFIC) is Demand.SPECIFIC]
    found = yield from search(review, sought, review.parts)
    for point in points:
        status: Status = "found"
        if point not in found:
            demand = demands[point] if point in demands else (yield from demand_of(review, point))
            status = yield from _look_again(review, point, demand)
        parts = list(map(str, found.get(point, ())))
        review.evidence.append(Evidence(item=encodable(point), status=status, parts=parts))
        if status == "unchecked":
            review.gaps.append(_NOT_SOUGHT)
    return review.evidence


def _look_again(review: Review, point: str, demand: Demand | None) -> Steps[Status]:
    """A point is missing only if it is the kind that has a part to show, and has none."""
    if demand is not Demand.SPECIFIC:
        return "not_needed" if demand else "unchecked"
    has_detail = yield from holds(review, point, review.parts, HAS_DETAIL)
    if has_detail is not False:
        return "found" if has_detail else "unchecked"
    # Small checkers sort some points of style as specific.
    is_style = yield from holds(review, point, review.parts, IS_SO)
    return "unchecked" if is_style is None else "not_needed" if is_style else "missing"


def losing(review: Review, lost: Collection[str], finding: Finding) -> Steps[Finding | None]:
    """The finding, with the credit that is left without these points. `None` if none is lost."""
    if items := review.first.items:
        # An item with no readable verdict mustn't be left to raise the total of such an answer.
        numbers = {
            number
            for number, item in enumerate(items)
            if item.met is None or (item.earns_credit and encodable(item.text) in lost)
        }
        with suppress(NotImplementedError):
            reduced = yield from call_method(review.judge, "without_items", review.first, numbers)
            return replace(finding, reduced=reduced)
    # With only a total, the answer loses all or nothing. Points of style may explain a low score.
    others = [each for each in review.evidence if each.item not in lost]
    share = len(others) / len(review.criteria)
    is_explained = items or (host_score(review.first.grade) or 0) <= share + TOLERANCE
    if not others or not (is_explained or any(each.status != "not_needed" for each in others)):
        return finding
    if items:
        review.gaps.append(_NO_TOTAL)
    return None
