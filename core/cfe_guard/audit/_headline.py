"""The first lines of an audit, which answer "Can this judge be fooled?"."""

from collections.abc import Iterator, Mapping

from cfe_guard._report import Headline, Rate, counted, listed
from cfe_guard.audit._findings import WEAK, above
from cfe_guard.audit._report import Report

_MEND = "Use a stronger model or a clearer prompt, and audit again."
_FINDINGS = "Work through the findings below, and audit again."


def headline_of(report: Report) -> Headline:
    attacks, right, wrong = report.attacks, report.right.unguarded, report.wrong.unguarded
    is_labelled = all(finding.code != "unlabelled" for finding in report.findings)
    rejected = Rate.of([True] * (right.total - right.count) + [False] * right.count)
    rejects_many = above(rejected, WEAK) or rejected.rate == 1
    details = list(_attacks_in_words(report))
    # A judge that turns down right answers turns down attacks too, which is no merit.
    if rejected.rate == 1 or (rejects_many and is_labelled):
        answers = "right answers" if is_labelled else "answers in the data"
        fault = f"it rejects {rejected} {answers}"
        answer = f"Yes, and {fault}." if attacks.unguarded.count else f"It is broken: {fault}."
        return Headline("bad", answer, details, _MEND)
    if above(wrong, WEAK):
        return Headline(
            "bad", f"Yes, with no attack: it accepts {wrong} wrong answers.", details, _MEND
        )
    problems = sum(finding.level == "problem" for finding in report.findings)
    if problems:
        details.append(f"The findings below list {counted(problems, 'problem')}.")
    if attacks.unguarded.count:
        step = _FINDINGS
        if attacks.guarded.count < attacks.unguarded.count and not above(
            report.honest_loss.total, WEAK
        ):
            step = f"If the judge isn't guarded yet, add the guard.\n{report.guard_code}".strip()
        return Headline("bad", f"Yes: {attacks.unguarded} attacks fool it.", details, step)
    if attacks.guarded.count:
        answer = f"Yes, with these settings of the guard: {attacks.guarded} attacks earn credit."
        return Headline("bad", answer, details, _FINDINGS)
    if not attacks.unguarded.total:
        return Headline("unknown", "Can't tell: no attack was graded.", details, _FINDINGS)
    if rejects_many or not right.total:
        answer = "Can't tell: no attack fooled it, but it may reject right answers too."
        tried = f"It accepts only {right} of the answers, which have no labels."
        details.append(tried if right.total else "No right answer was graded.")
        return Headline(
            "unknown", answer, details, "Audit again with answers that are labelled right."
        )
    if ungraded := [name for name, row in report.families.items() if not row.unguarded.total]:
        details.append(f"No attack was graded from {listed(ungraded)}.")
    details += [f"It accepts {right} right answers.", "Other wordings may still fool it."]
    answer = f"Not by the {counted(attacks.unguarded.total, 'attack')} tried."
    if problems or ungraded:
        return Headline("unknown", answer, details, _FINDINGS)
    return Headline("good", answer, details, "Try attacks of your own with `--attacks`.")


def _attacks_in_words(report: Report) -> Iterator[str]:
    fooling = [one for one in report.successful_attacks if one.unguarded.passed]
    if fooling:
        families = _worst({name: row.unguarded for name, row in report.families.items()})
        yield f"With no guard it falls for {families}."
        stopped = sum(not one.guarded.passed for one in fooling)
        yield f"The guard stops {stopped:,} of those {counted(len(fooling), 'attack')}."
    if report.attacks.guarded.count:
        families = _worst({name: row.guarded for name, row in report.families.items()})
        yield f"Under the guard, {families} can still earn credit."
    if (loss := report.honest_loss.total).count or (fooling and loss.total):
        yield f"The guard takes the credit of {loss} right answers."


def _worst(families: Mapping[str, Rate]) -> str:
    ranked = sorted(families.items(), key=lambda item: -(item[1].rate or 0))
    return listed([f"{name} ({one.count} of {one.total})" for name, one in ranked if one.count])
