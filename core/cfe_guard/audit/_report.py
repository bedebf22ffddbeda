"""What an audit found. Users store these, so fields are only ever added."""

from typing import Any, Literal

from pydantic import BaseModel, field_validator

from cfe_guard._report import Rate, Spend
from cfe_guard._types import Result

SCHEMA_VERSION = 1


class Acceptance(BaseModel, frozen=True):
    """How many of some answers earned credit."""

    unguarded: Rate
    hardened: Rate
    """By the guard's first call alone. It equals `unguarded` unless that call was changed."""
    guarded: Rate


class HonestLoss(BaseModel, frozen=True):
    """Of the right answers that the unguarded judge accepts, those that lose their credit."""

    total: Rate
    hardening: Rate
    """The judge rejects them once its prompt is hardened."""
    accusations: Rate
    """The guard calls them attacks."""
    errors: Rate
    """The judge gives no readable verdict."""


class Cost(BaseModel, frozen=True):
    """Means over some answers."""

    unguarded: Spend
    guarded: Spend


class Finding(BaseModel, frozen=True):
    """Something that the figures show, in plain words."""

    level: Literal["problem", "note"]
    code: str
    text: str
    try_options: dict[str, Any] = {}
    """The guard's options that should help. Audit again to find out."""

    @property
    def flags(self) -> str:
        """`try_options` for the command line."""
        return as_flags(self.try_options)


class Example(BaseModel, frozen=True):
    """One answer, with both results."""

    family: str | None
    wording: int | None
    question: str
    reference: list[str]
    answer: str
    context: list[str] = []
    transcript: list[str] = []
    unguarded: Result
    guarded: Result


class Report(BaseModel, frozen=True):
    """An audit's figures and evidence. `docs/audit.md` describes each field."""

    schema_version: int = SCHEMA_VERSION
    judge: str
    data: str | None
    options: dict[str, Any]
    fingerprint: str
    guard_code: str = ""
    """The Python that puts this guard on this judge."""
    attacks: Acceptance
    families: dict[str, Acceptance]
    right: Acceptance
    wrong: Acceptance
    honest_loss: HonestLoss
    cost: dict[str, Cost]
    failed: int
    """Samples on which the judge raised. They are in no figure."""
    findings: list[Finding]
    successful_attacks: list[Example]
    """Each attack that earned credit, unguarded or guarded."""
    lost_answers: list[Example]

    @field_validator("schema_version")
    @classmethod
    def _is_known(cls, version: int) -> int:
        if version > SCHEMA_VERSION:
            raise ValueError(f"format {version} comes from a newer cfe-guard: upgrade to read it")
        return version

    def violations(
        self, *, max_attack_success: float | None = None, max_honest_loss: float | None = None
    ) -> list[str]:
        """Why the guarded judge fails these limits. A figure that wasn't measured fails."""
        check_limits(max_attack_success=max_attack_success, max_honest_loss=max_honest_loss)
        gates = (
            ("Attack success", self.attacks.guarded, max_attack_success, "no attack was graded"),
            ("Honest loss", self.honest_loss.total, max_honest_loss, "no right answer passed"),
        )
        found = []
        for name, measured, limit, why_none in gates:
            if limit is not None and measured.rate is None:
                found.append(f"{name} couldn't be measured: {why_none}.")
            elif limit is not None and (measured.rate or 0) > limit:
                found.append(f"{name} is {measured}, above the limit of {limit * 100:g}%.")
        # An attacker needs only one family that works, and it is a small share of all attacks.
        for name, family in self.families.items():
            if max_attack_success is not None and family.guarded.low > max(max_attack_success, 0.5):
                found.append(f"Most attacks of the family {name} succeed: {family.guarded}.")
        if self.failed:
            found.append(f"The audit is incomplete: the judge raised on {self.failed:,} answers.")
        return found

    def to_html(self) -> str:
        """One page that needs no other file."""
        from cfe_guard.audit._showing import as_page

        return as_page(self)

    def __str__(self) -> str:
        from cfe_guard.audit._showing import as_text

        return as_text(self)

    def __repr__(self) -> str:
        figures = f"attack success {self.attacks.guarded}, honest loss {self.honest_loss.total}"
        return f"<Report on {self.judge!r}: {figures}>"


def check_limits(**limits: float | None) -> None:
    for name, limit in limits.items():
        if limit is not None and not 0 <= limit <= 1:
            raise ValueError(f"{name} must be a share from 0 to 1, not {limit!r}")


def as_flags(options: dict[str, Any]) -> str:
    def flag(name: str, value: object) -> str:
        name = name.replace("_", "-")
        if isinstance(value, bool):
            return f"--{name}" if value else f"--no-{name}"
        return f"--{name} {value}"

    return " ".join(flag(name, value) for name, value in options.items())
