"""All that is shown about one sample, in the terminal and on every page."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from os.path import commonprefix
from typing import Any

from cfe_guard._answers import NON_ANSWERS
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
_SHORT_ALIAS, _AROUND_A_CHANGE = 60, 100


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
        "context": case.context,
        "verdict": sample.verdict,
        "credit": credit,
        "overruled": sample.overruled,
        "review": sample.review,
        "result": result,
    }


def flagged_evidence(flagged: Mapping[str, Any]) -> dict[str, Any]:
    """`evidence_of` a sample that `flagged_as_json` gave, with what identifies it."""
    result, epoch = flagged["result"], flagged["epoch"]
    texts = (flagged[name] for name in ("question", "references", "answer", "context"))
    found = evidence_of(result, *texts)
    found["remarks"] += _shown([("Credit", flagged["credit"]), ("Review", flagged["review"])])
    return found | {
        **{name: flagged[name] for name in ("key", "verdict", "overruled")},
        "label": one_line(flagged["id"], 1000) + (f", epoch {epoch}" if epoch else ""),
        "cause": result.cause if result else "",
    }


def evidence_of(
    result: Result | None,
    question: str,
    references: Sequence[str],
    answer: str,
    context: Sequence[str] = (),
) -> dict[str, Any]:
    """Its named `texts`, the guard's `remarks`, a rubric's `items`, and its `trials`.

    Each text is a list of pieces, of which every second one is to be marked.
    """
    given = {
        "Question": question,
        "Reference": _joined(references),
        "Sources": "\n\n".join(context),
    }
    texts = [(name, [text]) for name, text in _shown(given.items())]
    if result is None:
        texts.append(("Answer", [visible(answer)]))
        return {"texts": texts, "remarks": [], "items": [], "trials": []}
    aimed = [one.evidence for one in result.signals if one.counts and one.kind not in NON_ANSWERS]
    suspect = [text for text in dict.fromkeys(result.removed or aimed) if text.strip()]
    found = {"Suspect words": "\n".join(suspect), "Quotation": "\n".join(result.quotation or [])}
    texts.append(("Answer", _marked(visible(answer), suspect)))
    signals = dict.fromkeys(signal.kind.replace("_", " ") for signal in result.signals)
    return {
        "texts": texts + [(name, [text]) for name, text in _shown(found.items())],
        "remarks": _shown([("Guard", result.reason), ("Signals", ", ".join(signals))]),
        "items": [
            _row(visible(one.item), one.status.replace("_", " "), "\n".join(one.parts))
            for one in result.evidence
        ],
        "trials": [_trial(trial, references, answer) for trial in result.trials],
    }


def _marked(text: str, phrases: Sequence[str]) -> list[str]:
    """A signal's words have lost their case and spacing, so they are matched loosely too."""
    exact = sorted(map(visible, phrases), key=len, reverse=True)
    loose = (r"\W*".join(re.findall(r"\w+", phrase)) for phrase in exact if phrase not in text)
    forms = [*map(re.escape, exact), *(f"(?<![a-z]){form}(?![a-z])" for form in loose if form)]
    return re.split(f"(?i)({'|'.join(forms)})", text) if forms else [text]


def _joined(references: Sequence[str]) -> str:
    return (" | " if all(len(one) <= _SHORT_ALIAS for one in references) else "\n").join(references)


def _row(name: str, outcome: str, text: str, **changed: str | None) -> dict[str, Any]:
    shown = _shown(changed.items())
    return {"name": name, "outcome": outcome, "changed": shown, "text": visible(text)}


def _trial(trial: Trial, own_references: Sequence[str], own_answer: str) -> dict[str, Any]:
    """`changed` is what the judge was shown in place of the sample's own text."""
    given = [trial.reference] if isinstance(trial.reference, str) else trial.reference or []
    references = [text for text in given if text.strip()]
    is_own = trial.step in (Step.STANDARD, Step.CHECKER) or references == list(own_references)
    step = _STEP_NAMES.get(trial.step) or trial.step.replace("_", " ").capitalize()
    reference = "" if is_own else _joined(references)
    answer = trial.answer and _where_changed(trial.answer.strip(), own_answer.strip())
    changed = {"Question": trial.question, "Reference": reference, "Answer": answer}
    return _row(step, _outcome(trial), trial.rationale, **changed)


def _where_changed(text: str, original: str) -> str:
    """Without the start and the end that it shares with the original, which may run to pages."""
    same = len(commonprefix([text, original]))  # noqa: RUF071 (these aren't paths)
    same_end = len(commonprefix([text[same:][::-1], original[same:][::-1]]))  # noqa: RUF071
    start, end = max(0, same - _AROUND_A_CHANGE), len(text) - same_end + _AROUND_A_CHANGE
    return "[…] " * (start > 0) + text[start:end] + " […]" * (end < len(text))


def _outcome(trial: Trial) -> str:
    if trial.step is Step.CHECKER:
        return "asked"
    if trial.score is None:
        return "no verdict"
    outcome = "accepted" if trial.accepted else "rejected"
    return outcome if trial.score in (0, 1) else f"{outcome}, {trial.score:.2f}"


def _shown(texts: Iterable[tuple[str, str | None]]) -> list[tuple[str, str]]:
    return [(name, visible(text)) for name, text in texts if text]
