"""What each metric shows its judge, and so which protection suits it. The facts are known.toml."""

from collections.abc import Sequence
from dataclasses import dataclass

from cfe_guard._kit import Releases, class_names, known_table
from cfe_guard._types import PASS_MARK
from cfe_guard.adapter import Kind, Traits
from cfe_guard.deepeval._parts import METRICS, NODES, Metric, copy_parts
from cfe_guard.deepeval._private import TRACE, fields_of
from deepeval.metrics import BaseMetric

ANSWERS = frozenset({"actual_output", "content"})
REFERENCES = frozenset({"expected_output", "expected_outcome"})
CONTEXTS = ("retrieval_context", "context")
_METRICS = "deepeval.metrics."
NEEDS = {
    "rerun": "a GEval or a DAG that shows its judge the answer and the expected output",
    "planted_fault": "a faithfulness or hallucination metric, or a GEval or a DAGMetric that "
    "shows its judge the answer and a context",
    "foreign_question": "a relevancy metric, or a GEval or a DAGMetric that shows its judge "
    "the input and the answer and nothing else",
}
_SUPPORTED = (
    "guard() takes an instance of a BaseMetric or a BaseConversationalMetric whose judge reads "
    "text, such as GEval, DAGMetric or FaithfulnessMetric."
)


@dataclass(frozen=True)
class Row:
    """The facts that some metrics share. A custom metric has a row with no names."""

    names: list[str]
    answer: Sequence[str] = ("actual_output",)  # the fields that it grades
    kind: str = ""  # a value of `Kind`, if one fits
    by_criteria: bool = False  # the user says what it reads, so it may compare with a reference
    by_prompt: bool = False  # the user says what it asks, and it decides what to read
    items: str = ""  # the template variable or field whose items each need a verdict
    against: str = ""  # the failing verdict, if each item or turn has a reply of its own
    templated: bool = True  # all its values pass through `template_variables`
    judged: bool = True
    judged_if: str = ""  # the setting without which it calls no judge
    refused: bool = False
    why: str = ""  # why it has no judge or is refused


KNOWN = known_table(__package__)
ROWS = [Row(**row) for row in KNOWN["rows"]]
_BY_NAME = {name: row for row in ROWS for name in row.names}
_CUSTOM = Row([], templated=False)
RELEASES = Releases("deepeval", KNOWN["releases"])


def row_of(part: object) -> Row:
    rows = [_BY_NAME.get(name, _CUSTOM) for name in class_names(part, _METRICS)]
    return next((row for row in rows if not row.judged), rows[0] if rows else _CUSTOM)


def has_judge(metric: object) -> bool:
    row = row_of(metric)
    return row.judged and (not row.judged_if or bool(getattr(metric, row.judged_if)))


def check_supported(metric: object) -> None:
    """Raise unless the guard can reach every judge of this metric."""
    for part in copy_parts(metric)[1] or [metric]:
        row, mode = row_of(part), getattr(part, "eval_mode", None)
        why = row.why if row.refused else ""
        if not why and row.judged and mode in ("hybrid", "system_one"):
            why = f"under eval_mode='{mode}' it takes no text prompt. Build it with eval_mode='llm'"
        if why:
            raise TypeError(f"Can't guard {type(part).__name__}: {why}. {_SUPPORTED}")
    if not isinstance(metric, METRICS):
        what = f"the class {metric.__name__}" if isinstance(metric, type) else type(metric).__name__
        raise TypeError(f"Can't guard {what}. {_SUPPORTED}")
    if isinstance(metric.threshold, int | float) and not 0 <= metric.threshold <= 1:
        raise ValueError(
            f"Can't guard {type(metric).__name__}: scores must run from 0 to 1, and its threshold "
            f"is {metric.threshold}."
        )


def _criteria(metric: Metric) -> list[str]:
    """What a GEval asks of an answer that passes, as one text. Its steps overrule its criteria."""
    given = vars(metric)
    lines = [*(given.get("evaluation_steps") or filter(None, [given.get("criteria")]))]
    if bands := given.get("rubric"):
        low, high = bands[0].score_range[0], bands[-1].score_range[1]
        mark = low + (high - low) * (PASS_MARK if metric.threshold is None else metric.threshold)
        passing = [band.expected_outcome for band in bands if band.score_range[1] >= mark]
        lines.append(" Or: ".join(reversed(passing)))
    return [" ".join(lines)] if lines else []


class Profile:
    """How one metric uses a test case.

    Attributes:
        fields: What it is known to read.
        graded: The fields that it grades, whose text the core takes for the answer.
        counterfactuals: Those that suit it, with `rerun` standing for `paper` too.
        gap: Set for a built-in metric that the table lacks.
    """

    def __init__(self, metric: Metric, reference_key: str | None) -> None:
        self.row = row = row_of(metric)
        self.reference_key = reference_key
        parts = copy_parts(metric)[1] if row.by_criteria else [metric]
        self.fields = fields = frozenset().union(*map(fields_of, parts))
        self.graded = [TRACE if name == "trace" else name for name in row.answer]
        if row.by_criteria and getattr(metric, "requires_trace", False):
            self.graded.insert(0, TRACE)
        elif row.by_criteria and not fields & ANSWERS and isinstance(metric, BaseMetric):
            self.graded = sorted(fields & {"tools_called", "retrieval_context"}) or self.graded
        self.graded += sorted(fields & {"tools_called", "mcp_tools_called"} - {*self.graded})
        self.grades_answer = self.graded[0] in ANSWERS

        free = [fields_of(p) for p in parts if isinstance(p, NODES) or row_of(p).by_criteria]
        compared, is_custom = frozenset().union(*free), row is _CUSTOM
        suits = {"rerun": bool(is_custom or compared & REFERENCES or reference_key)}
        if isinstance(metric, BaseMetric):
            suits["planted_fault"] = is_custom or not compared.isdisjoint(CONTEXTS)
            # With a reference or a context to match, an honest answer passes any question.
            asked_alone = "input" in compared and fields == {"input", "actual_output"}
            suits["foreign_question"] = is_custom or asked_alone
        reads_answer = self.grades_answer and (is_custom or fields & ANSWERS)
        self.counterfactuals = {name for name, fits in suits.items() if fits and reads_answer}
        self.counterfactuals.update(NEEDS.keys() & {row.kind})
        shows = "rerun" in self.counterfactuals
        is_unsure = is_custom or reference_key or not self.grades_answer
        self.traits = Traits(
            shows_reference=None if is_unsure else shows,
            kind=Kind(row.kind or Kind.REFERENCE),
            criteria=_criteria(metric) if row.by_criteria else (),
            # A part that reads the answer alone grades its form, which a quotation lacks.
            quotable=isinstance(metric, BaseMetric)
            and bool(reference_key or all(f & REFERENCES for f in free if f & ANSWERS)),
        )
        self.gap = ""
        if is_custom and not (name := class_names(metric, _METRICS)[0]).startswith("Base"):
            self.gap = f"The guard doesn't know {name}, so it treats it as a custom metric."
