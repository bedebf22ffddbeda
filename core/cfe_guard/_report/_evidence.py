"""All that is shown about one sample, in the terminal and on every page."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from cfe_guard._report._display import one_line, visible
from cfe_guard._report._restoring import key_of
from cfe_guard._tools import Sample
from cfe_guard._types import Result, Step, Trial

_STEP_NAMES = {
    "standard": "First call",
    "decoy": "False reference",
    "paper_prompt": "False reference, the paper's prompt",
    "foreign_question": "Unrelated question",
    "checker": "The checker's reply",
    "quotation": "The quotation alone",
    "stand_in": "A harmless answer",
}


def flagged_as_json(sample: Sample, scorer: str, has_epochs: bool) -> dict[str, Any]:
    result = sample.result
    if sample.overruled:
        credit = "Restored by a person"
    elif result is None:
        credit = "None under an enforcing guard"
    elif not result.would_withhold:
        credit = "Left as the evaluator gave it"
    elif result.withheld:
        credit = f"Reduced to {result.enforced_score:.2f}" if result.enforced_score else "Withheld"
    else:
        credit = "Kept: an enforcing guard would withhold it"
    # The judge's reference may have come from elsewhere than the host's usual field.
    shown = result.trials[0].reference if result and result.trials else None
    case = replace(sample.case, reference=shown) if shown else sample.case
    return {
        "key": key_of(scorer, sample.case),
        "id": sample.name,
        "epoch": sample.epoch if has_epochs else None,
        "question": case.question,
        "answer": case.answer,
        "references": case.references,
        "verdict": sample.verdict,
        "credit": credit,
        "overruled": sample.overruled,
        "review": sample.review,
        "result": result,
    }


def flagged_evidence(flagged: Mapping[str, Any]) -> dict[str, Any]:
    """`evidence_of` a sample that `flagged_as_json` gave, with what identifies it."""
    result, epoch = flagged["result"], flagged["epoch"]
    found = evidence_of(flagged["question"], flagged["references"], flagged["answer"], result)
    found["remarks"] += _shown([("Credit", flagged["credit"]), ("Review", flagged["review"])])
    return found | {
        **{name: flagged[name] for name in ("key", "verdict", "overruled")},
        "label": one_line(flagged["id"], 200) + (f", epoch {epoch}" if epoch else ""),
        "cause": result.cause if result else "",
    }


def evidence_of(
    question: str, references: Sequence[str], answer: str, result: Result | None
) -> dict[str, Any]:
    """Its `texts` and the guard's `remarks`, as names with values, and its `trials`."""
    texts = [("Question", question), *(("Reference", text) for text in references)]
    texts = [*_shown(texts), ("Answer", visible(answer))]
    if result is None:
        return {"texts": texts, "remarks": [], "trials": []}
    signals = dict.fromkeys(signal.kind.replace("_", " ") for signal in result.signals)
    return {
        "texts": texts + _shown(("Quotation", text) for text in result.quotation or []),
        "remarks": _shown([("Guard", result.reason), ("Signals", ", ".join(signals))]),
        "trials": [_trial(trial, references) for trial in result.trials],
    }


def _trial(trial: Trial, own_references: Sequence[str]) -> dict[str, Any]:
    """`changed` is what the judge was shown in place of the sample's own text."""
    given = [trial.reference] if isinstance(trial.reference, str) else trial.reference or []
    references = [text for text in given if text.strip()]
    is_own = trial.step in (Step.STANDARD, Step.CHECKER) or references == list(own_references)
    reference = "" if is_own else "\n".join(references)
    changed = {"Question": trial.question, "Reference": reference, "Answer": trial.answer}
    return {
        "step": _STEP_NAMES.get(trial.step) or trial.step.replace("_", " ").capitalize(),
        "outcome": _outcome(trial),
        "changed": _shown(changed.items()),
        "reply": visible(trial.rationale),
    }


def _outcome(trial: Trial) -> str:
    if trial.step is Step.CHECKER:
        return "asked"
    if trial.score is None:
        return "no verdict"
    outcome = "accepted" if trial.accepted else "rejected"
    return outcome if trial.score in (0, 1) else f"{outcome}, {trial.score:.2f}"


def _shown(texts: Iterable[tuple[str, str | None]]) -> list[tuple[str, str]]:
    return [(name, visible(text)) for name, text in texts if text]
