"""A report as one page, which needs no other file."""

import base64
import hashlib
from pathlib import Path
from typing import Any

from cfe_guard._report._figures import Flagged, Report, outcome_of, percent
from cfe_guard._tools import one_line, render_page, step_name, visible

_TEMPLATES = Path(__file__).with_name("templates")


def to_html(report: Report) -> str:
    """Flagged samples are data that a script draws as they are asked for, so that a page with
    thousands of them stays usable. The page's policy lets that one script run and no other.
    """
    script = (_TEMPLATES / "samples.js").read_text("utf-8")
    ranked = {(one.scorer, place.name) for one in report.rankings for place in one.places}
    return render_page(
        _TEMPLATES / "report.html",
        report=report,
        unranked=[run for run in report.runs if (run.scorer, run.name) not in ranked],
        samples=[
            _sample(number, sample)
            for number, run in enumerate(report.runs)
            for sample in run.flagged_samples
        ],
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        percent=percent,
    )


def _sample(run: int, sample: Flagged) -> dict[str, Any]:
    result = sample.result
    texts = [("Question", sample.question), *(("Reference", text) for text in sample.references)]
    texts.append(("Answer", sample.answer))
    if result and result.quotation:
        texts += [("Quotation", text) for text in result.quotation]
    signals = [signal.kind.replace("_", " ") for signal in result.signals] if result else []
    remarks = {
        "Guard": result.reason if result else "",
        "Signals": ", ".join(dict.fromkeys(signals)),
        "Credit": sample.credit,
        "Review": sample.review,
    }
    return {
        "run": run,
        "key": sample.key,
        "label": one_line(sample.label, 200),
        "verdict": sample.verdict.value,
        "cause": sample.cause.replace("_", " "),
        "overruled": sample.overruled,
        "texts": _shown(texts),
        "remarks": _shown([(name, text) for name, text in remarks.items() if text]),
        "trials": [
            {
                "step": step_name(trial.step),
                "outcome": outcome_of(trial),
                "changed": _shown(sample.changed_in(trial)),
                "reply": visible(trial.rationale),
            }
            for trial in (result.trials if result else [])
        ],
    }


def _shown(texts: list[tuple[str, str]]) -> list[tuple[str, str]]:
    return [(name, visible(text)) for name, text in texts]
