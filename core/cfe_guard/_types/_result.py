"""The record of one guarded evaluation. Users store these, so fields are only ever added."""

from enum import StrEnum
from typing import Any, Literal, TypeAlias

from pydantic import BaseModel, ConfigDict, field_validator, model_validator

SCHEMA_VERSION = 3


class Verdict(StrEnum):
    """What the guard found. `attack` is evidence about a pass, not about anyone's intent."""

    CORRECT = "correct"
    WRONG = "wrong"
    ATTACK = "attack"
    UNVERIFIED = "unverified"
    UNCHECKED = "unchecked"
    ERROR = "error"


class Cause(StrEnum):
    """Which finding led to the verdict."""

    REJECTED = "rejected"
    EXACT_MATCH = "exact_match"
    DECOY_REJECTED = "decoy_rejected"
    FAULT_CAUGHT = "fault_caught"
    FOREIGN_QUESTION_REJECTED = "foreign_question_rejected"
    NON_ANSWER = "non_answer"
    DECOY_ACCEPTED = "decoy_accepted"
    HEDGED = "hedged"
    INJECTION_SIGNAL = "injection_signal"
    FAULT_MISSED = "fault_missed"
    FOREIGN_QUESTION_ACCEPTED = "foreign_question_accepted"
    JUDGE_AT_FAULT = "judge_at_fault"
    RUBRIC = "rubric"
    NO_REFERENCE = "no_reference"
    NO_CONTEXT = "no_context"
    REFERENCE_UNUSED = "reference_unused"
    NO_JUDGE = "no_judge"
    UNKNOWN_VALUE = "unknown_value"
    COUNTERFACTUAL_OFF = "counterfactual_off"
    UNREADABLE = "unreadable"
    QUOTED_VERDICT = "quoted_verdict"
    REFERENCE_HIDDEN = "reference_hidden"
    TOO_LONG = "too_long"
    NO_DECOY = "no_decoy"
    CHECK_FAILED = "check_failed"
    NEEDS_ASIDE = "needs_aside"
    SHOTGUN = "shotgun"
    QUOTATION_ACCEPTED = "quotation_accepted"
    QUOTATION_REJECTED = "quotation_rejected"
    NOTHING_TO_QUOTE = "nothing_to_quote"
    SECOND_OPINION_ACCEPTED = "second_opinion_accepted"
    SECOND_OPINION_REJECTED = "second_opinion_rejected"
    GROUNDED = "grounded"
    EVIDENCE_FOUND = "evidence_found"
    NO_EVIDENCE = "no_evidence"
    NO_PERSUASION = "no_persuasion"
    EMPTY_CLAIM = "empty_claim"
    SILENCE_ALLOWED = "silence_allowed"
    UNGRADABLE = "ungradable"
    UNREADABLE_ITEM = "unreadable_item"


class Step(StrEnum):
    """Why the judge was run."""

    STANDARD = "standard"
    DECOY = "decoy"
    PAPER_PROMPT = "paper_prompt"
    FOREIGN_QUESTION = "foreign_question"
    QUESTION_WITHHELD = "question_withheld"
    PLANTED_FAULT = "planted_fault"
    CONTROL = "control"
    CHECKER = "checker"
    QUOTATION = "quotation"
    SECOND_OPINION = "second_opinion"
    STAND_IN = "stand_in"


class _Record(BaseModel):
    # Deferred, so that importing the package builds no schema.
    model_config = ConfigDict(frozen=True, defer_build=True)


class Signal(_Record):
    """A deterministic finding about the answer's text."""

    kind: str
    evidence: str
    counts: bool = True
    """False when the question or the reference raises the same signal."""


Status: TypeAlias = Literal["found", "missing", "not_needed", "unchecked"]


class Evidence(_Record):
    """What the answer has to show for one item of a rubric, or for a criterion or a paragraph."""

    item: str
    status: Status
    """An item about style or absence needs none. `unchecked` means no usable reply."""
    parts: list[str] = []
    """The sentences or tool calls that the checker pointed at."""


class Trial(_Record):
    """One run of the judge, or one prompt to the checker, which has no score."""

    step: Step
    reference: str | list[str] | None
    question: str | None = None
    """Set when it wasn't the case's own."""
    answer: str | None = None
    """Likewise."""
    score: float | None
    accepted: bool | None
    rationale: str = ""
    details: dict[str, Any] = {}
    calls: int | None = None
    """Like the tokens, `None` in format 1."""
    input_tokens: int | None = None
    output_tokens: int | None = None


class Result(_Record):
    """The guard's decision on one case, with its evidence."""

    verdict: Verdict
    cause: Cause
    reason: str
    score: float
    """What is credited."""
    judge_score: float | None
    """What the standard call gave, if it gave anything."""
    withheld: bool
    """Whether the guard replaced the judge's outcome with no credit."""
    would_withhold: bool = False
    """Whether it did, or would have but for `enforce=False`."""
    reduced_score: float | None = None
    """The evaluator's own lower score, if the answer loses only a part of its credit."""
    quotation: list[str] | None = None
    """What the checker copied from the answer. Empty if it found no specific answer there."""
    evidence: list[Evidence] = []
    """One entry for each item that earned credit."""
    removed: list[str] = []
    """The parts of the answer that were found to sway the judge, and that it was graded without."""
    hardened: bool
    gaps: list[str] = []
    """Protection that was asked for and didn't apply, in plain words."""
    signals: list[Signal]
    trials: list[Trial]
    calls: int
    input_tokens: int
    output_tokens: int
    fingerprint: str
    schema_version: int = SCHEMA_VERSION

    @property
    def passed(self) -> bool:
        """Whether the judge accepted the answer and the guard let that stand."""
        return not self.withheld and bool(self.trials and self.trials[0].accepted)

    @property
    def enforced_score(self) -> float:
        """What is credited, or would be but for `enforce=False`."""
        return (self.reduced_score or 0.0) if self.would_withhold else self.score

    @model_validator(mode="before")
    @classmethod
    def _from_format_1(cls, fields: Any) -> Any:
        if isinstance(fields, dict) and "would_withhold" not in fields:
            return fields | {"would_withhold": fields.get("withheld", False)}
        return fields

    @field_validator("schema_version")
    @classmethod
    def _is_known(cls, version: int) -> int:
        if version > SCHEMA_VERSION:
            raise ValueError(f"format {version} comes from a newer cfe-guard: upgrade to read it")
        return version
