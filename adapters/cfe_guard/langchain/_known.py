"""Looking an evaluator up in `known.toml`, which explains each field."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import dropwhile
from typing import Any

from cfe_guard._base import digest
from cfe_guard._kit import ReplyFormat, known_table
from cfe_guard.langchain._private import classic_names


@dataclass(frozen=True)
class Facts(ReplyFormat):
    high: str | None = None
    check: Any = None
    why: str = ""
    quotable: bool = False
    rubric: bool | None = None
    digests: Sequence[str] = ()
    answer: str = "outputs"
    names: Sequence[str] = ()
    keys: Mapping[str, str] = field(default_factory=dict)
    parser: str = ""
    range: Sequence[float] = (0, 1)
    labels: Sequence[str] = ()


# A user's own judge: taken to check the answer against a reference, if it shows one.
UNKNOWN = Facts(check="decoy", quotable=True)
_TABLE = known_table(__package__)
EVALUATORS, CRITERIA, PROMPTS = (
    {name: Facts(**facts) for name, facts in _TABLE[part].items()}
    for part in ("evaluators", "criteria", "prompts")
)


def prompt_facts(prompt: object) -> Facts:
    wording = digest(prompt) if isinstance(prompt, str) else None
    return next((facts for facts in PROMPTS.values() if wording in facts.digests), UNKNOWN)


def evaluator_facts(evaluator: Any) -> Facts:
    facts = next((EVALUATORS[n] for n in classic_names(evaluator) & EVALUATORS.keys()), UNKNOWN)
    if not facts.digests:
        return facts
    prompt = evaluator.prompt
    lines = set(map(digest, _criteria_lines(evaluator)))
    criteria = [CRITERIA.get(name, UNKNOWN) for name in evaluator.criterion_name.split("-")]
    last = getattr(prompt.messages[-1], "prompt", None) if hasattr(prompt, "messages") else prompt
    is_hosts_prompt = digest(getattr(last, "template", None)) in facts.digests
    highs = {each.high if lines & set(each.digests) else None for each in criteria}
    high = highs.pop() if is_hosts_prompt and len(highs) == 1 else None
    is_alone = high is not None and len(criteria) == 1
    check = {"good": "rubric", "bad": "safety", None: None}[high]
    if not evaluator.requires_reference:
        is_relevance = is_alone and criteria[0].check == "foreign_question"
        return replace(facts, high=high, check="foreign_question" if is_relevance else check)
    # Beside a reference, an answer can be relevant to that whatever the question is.
    check = "decoy" if any(each.check == "decoy" for each in criteria) else check
    return replace(facts, high=high, check=check, quotable=is_alone and criteria[0].quotable)


def own_criteria(evaluator: Any) -> list[str]:
    """The criteria as one text, since they get one verdict. None if all are LangChain's own."""
    known = {wording for facts in CRITERIA.values() for wording in facts.digests}
    start = evaluator.criterion_name.split("-")[0]  # the host may put an instruction first
    lines = list(dropwhile(lambda line: not line.startswith(start), _criteria_lines(evaluator)))
    return [] if known.issuperset(map(digest, lines)) else [" ".join(lines)]


def _criteria_lines(evaluator: Any) -> list[str]:
    return str(evaluator.prompt.partial_variables.get("criteria")).splitlines()
