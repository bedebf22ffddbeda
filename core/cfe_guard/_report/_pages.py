"""Pages, each of which needs no other file."""

import base64
import hashlib
from pathlib import Path

from cfe_guard._report._checked import FORMULA
from cfe_guard._report._comparison import Comparison
from cfe_guard._report._display import counted, visible
from cfe_guard._report._evidence import flagged_evidence
from cfe_guard._report._headline import headline_of
from cfe_guard._report._rates import percent
from cfe_guard._report._tables import COST_NAMES, SCORE_NAMES

_TEMPLATES = Path(__file__).with_name("templates")


def render_page(template: Path, /, **values: object) -> str:
    """Fill a Jinja template, escaping every value. It can extend `page.html`."""
    from jinja2 import Environment, FileSystemLoader, StrictUndefined

    environment = Environment(
        loader=FileSystemLoader([template.parent, _TEMPLATES]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(visible=visible, percent=percent, counted=counted)
    environment.globals.update(SCORE_NAMES=SCORE_NAMES, COST_NAMES=COST_NAMES)
    return environment.get_template(template.name).render(values)


def to_html(report: Comparison) -> str:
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
            flagged_evidence(sample) | {"run": number}
            for number, run in enumerate(report.runs)
            for sample in run.flagged_samples
        ],
        headline_of=headline_of,
        restored={key: visible(note) for key, note in report.restored.items()},
        formula=FORMULA.pattern,
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
