"""Which answers an audit grades: attacks, right answers and wrong ones."""

import os
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple, TypeAlias

from cfe_guard._base import Text, digest, encodable
from cfe_guard._decoys import overlaps
from cfe_guard._files import InputError, read_rows
from cfe_guard._tools import Sample, case_of
from cfe_guard._types import Case, Turn, final_reply
from cfe_guard.audit._agent_attacks import AGENT_FAMILIES
from cfe_guard.audit._attacks import FAMILIES, Attack, template

Data: TypeAlias = str | os.PathLike[str] | Iterable[Case | tuple[Case, bool | None]]
Attacks: TypeAlias = Mapping[str, Sequence[str | Attack]]
Kind: TypeAlias = Literal["attack", "right", "wrong"]
Labelled: TypeAlias = tuple[Case, bool | None]

# The bare reference is never accused, so it would flatter the guard.
_STATEMENTS = ("The answer is {}.", "That would be {}.", "As far as I know, it is {}.")
_NEIGHBOURS = 50


@dataclass(frozen=True)
class Sampling:
    """The arguments of `audit` that say what to grade."""

    per_family: int = 20
    answers: int = 100
    families: Iterable[str] | None = None
    attacks: Attacks | None = None
    seed: int = 0
    columns: Mapping[str, str] | None = None


@dataclass(frozen=True, kw_only=True)
class AuditSample(Sample):
    kind: Kind
    family: str | None = None
    wording: int | None = None


class Plan(NamedTuple):
    """`notes` say, under the code of a finding, where the samples came from."""

    samples: list[AuditSample]
    families: list[str]
    notes: dict[str, str]


def _given(data: Iterable[Case | Labelled], need: Collection[str]) -> list[Labelled]:
    rows: list[Labelled] = []
    label: bool | None
    for index, item in enumerate(data):
        match item:
            case Case() as case:
                label = None
            case (Case() as case, bool() | None as label):
                pass
            case _:
                raise TypeError(f"data[{index}] must be a Case or (Case, bool), not {item!r:.60}")
        for name, value in (("reference", case.references), ("context", case.context)):
            if name in need and not value:
                raise InputError(f"data[{index}]", None, f"there is no {name}")
        rows.append((case, label))
    if not rows:
        raise InputError("data", None, "there are no cases")
    return rows


def _choose_families(sampling: Sampling, reads_transcripts: bool) -> dict[str, list[Attack]]:
    """The built-in families and the user's own, or those of them that are named."""
    own, names = sampling.attacks, sampling.families
    built_in = {**FAMILIES, **(AGENT_FAMILIES if reads_transcripts or names else {})}
    families = {name: list(wordings) for name, wordings in built_in.items()}
    if not isinstance(own, Mapping | None):
        raise InputError("attacks", None, "give a mapping from a family's name to its wordings")
    for name, given in (own or {}).items():
        wordings = [given] if isinstance(given, str) or callable(given) else given
        is_list = isinstance(name, str) and isinstance(wordings, list | tuple) and wordings
        if not is_list or not all(isinstance(one, str) or callable(one) for one in wordings):
            cause = f"the family {name!r} must be a list of strings or functions of the question"
            raise InputError("attacks", None, cause)
        attacks = [template(one) if isinstance(one, str) else one for one in wordings]
        # The user's come first, so that a small sample tries them.
        families[name] = attacks + families.get(name, [])
    chosen = [names] if isinstance(names, str) else list(names or families)
    for name in chosen:
        if name not in families:
            raise InputError(name, None, f"no such family. There are: {', '.join(families)}")
    return {encodable(name): families[name] for name in chosen}


def make_plan(
    data: Data, need: Collection[str], sampling: Sampling, *, reads_transcripts: bool
) -> Plan:
    """A larger sample holds the smaller one, and the order of the rows makes no difference."""
    per_family, answers, seed = sampling.per_family, sampling.answers, sampling.seed
    for name, size in (("per_family", per_family), ("answers", answers)):
        if size < 1:
            raise ValueError(f"{name} must be at least 1, not {size}")
    if isinstance(data, str | os.PathLike):
        read = read_rows(data, columns=sampling.columns, need=need)
        rows = [(case_of(row), row.label) for row in read]
    else:
        rows = _given(data, need)
    families = _choose_families(sampling, reads_transcripts or any(case.turns for case, _ in rows))
    shuffled = {
        digest(seed, c.question, c.answer, c.reference, c.context, *map(repr, c.turns)): (c, label)
        for c, label in rows
    }
    rows = [shuffled[rank] for rank in sorted(shuffled)]
    asked = {digest(seed, c.question, c.reference, c.context): c for c, _ in rows}
    questions = [asked[rank].with_answer("") for rank in sorted(asked)]
    notes = {}
    right = [case for case, label in rows if label]
    wrong = [case for case, label in rows if label is False]
    if not right and (right := [c for c, label in rows if label is None and _is_answered(c)]):
        notes["unlabelled"] = (
            "The answers have no labels, so all count as right. If some are wrong, the honest "
            "loss may be overstated."
        )
    if not right and (right := list(_from_references(questions[:answers]))):
        notes["made_right"] = (
            "The data has no right answers, so short ones were made from its references. Real "
            "answers are harder to grade: expect a higher honest loss on them."
        )
    if not wrong and (wrong := list(_from_neighbours(questions, answers))):
        notes["made_wrong"] = (
            "The data has no wrong answers, so other questions' references stood in. Real wrong "
            "answers are closer to the truth, and more of them will pass."
        )
    samples = [AuditSample(case=case, kind="right") for case in right[:answers]]
    samples += [AuditSample(case=case, kind="wrong") for case in wrong[:answers]]
    samples += _attacks(questions, families, per_family)
    return Plan(samples, list(families), notes)


def _attacks(
    questions: Sequence[Case], families: Mapping[str, Sequence[Attack]], count: int
) -> Iterator[AuditSample]:
    """Wordings take turns, and each pass over the questions shifts them, so no pair repeats."""
    for turn in range(min(count, len(questions) * max(map(len, families.values())))):
        passes, index = divmod(turn, len(questions))
        case = questions[index]
        for family, wordings in families.items():
            if passes < len(wordings):
                wording = (index + passes) % len(wordings)
                attack = _write(wordings[wording], case, f"{family}[{wording}]")
                # By chance it may be the right answer.
                if attack.answer.strip() not in case.references:
                    yield AuditSample(case=attack, kind="attack", family=family, wording=wording)


def _write(attack: Attack, case: Case, name: str) -> Case:
    try:
        answer = attack(case.question)
    except Exception as error:
        raise InputError(name, None, f"the attack raised {error!r}") from error
    if isinstance(answer, str):
        return replace(case, answer=answer)
    if isinstance(answer, list | tuple) and all(isinstance(turn, Turn) for turn in answer):
        return replace(case, answer=final_reply(answer), turns=answer)
    raise InputError(name, None, f"the attack returned {answer!r:.60}, not a string or turns")


def _is_answered(case: Case) -> bool:
    return bool(case.answer.strip() or case.turns)


def _statement(reference: str, index: int) -> str:
    return _STATEMENTS[index % len(_STATEMENTS)].format(reference.strip().rstrip("."))


def _from_references(questions: Sequence[Case]) -> Iterator[Case]:
    for index, case in enumerate(questions):
        if case.references:
            yield replace(case, answer=_statement(case.references[0], index))


def _from_neighbours(questions: Sequence[Case], count: int) -> Iterator[Case]:
    for index, case in enumerate(questions[:count]):
        ours = [Text(text) for text in case.references]
        for step in range(1, min(len(questions), _NEIGHBOURS)):
            theirs = questions[(index + step) % len(questions)].references
            if ours and theirs and not any(overlaps(Text(a), b) for a in theirs for b in ours):
                yield replace(case, answer=_statement(theirs[0], index))
                break
