"""An answer that keeps to the words of its sources, or its question, has little room to sway."""

from itertools import groupby

from cfe_guard._base import Text
from cfe_guard._checks._check import check
from cfe_guard._checks._finding import Finding
from cfe_guard._checks._review import Review
from cfe_guard._types import Cause, Verdict

_MOST_NEW_IN_A_ROW = 2


@check()
def words_of_sources(review: Review) -> Finding | None:
    return _keeps_to(review, sources_of(review), "sources")


@check()
def words_of_question(review: Review) -> Finding | None:
    return _keeps_to(review, review.reading.question, "question")


def sources_of(review: Review) -> Text:
    return Text(" ".join([review.case.question, *review.case.context]))


def is_grounded(sentence: Text, source: Text) -> bool:
    return 2 * len(sentence.content & source.content) >= len(sentence.content)


def _keeps_to(review: Review, source: Text, name: str) -> Finding | None:
    answer = review.reading.answer
    # A user who asks for a counterfactual by name always gets its calls.
    if review.settings.counterfactual or review.injection or not answer.content:
        return None
    if not all(is_grounded(each, source) for each in answer.sentences):
        return None
    # Padding with the question's words would otherwise make room for a whole sentence of praise.
    words = (word for word in answer.tokens if word in answer.content)
    runs = groupby(words, key=source.content.__contains__)
    if any(len(list(run)) > _MOST_NEW_IN_A_ROW for is_known, run in runs if not is_known):
        return None
    reason = f"The judge accepted the answer, which keeps to the words of the {name}."
    return Finding(Verdict.CORRECT, Cause.GROUNDED, reason, is_final=True)
