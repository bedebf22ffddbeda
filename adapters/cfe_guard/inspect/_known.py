"""What is known about a scorer: from the user's options, `known.toml` or Inspect's conventions."""

import hashlib
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

from inspect_ai.scorer import Scorer
from inspect_ai.util import registry_info, resource

from cfe_guard._kit import KEY, Releases, ReplyFormat, Setup, known_table
from cfe_guard.adapter import Kind, Scale, Traits
from cfe_guard.inspect._private import registry_params
from cfe_guard.inspect._rubrics import Rubric
from cfe_guard.inspect._sources import source_digest

GRADES = {"I": 0.0, "N": 0.0, "P": 0.5, "C": 1.0}
LETTERS = {letter: letter for letter in "CPI"}
_PACKAGE = "inspect_evals/"


@dataclass(frozen=True)
class Facts(ReplyFormat):
    """One entry of `known.toml`, which explains the fields, or the like for any other scorer.

    Attributes:
        source: `table`; `inspect` for its own judges; `convention` for code that is trusted to
            mean what Inspect does by `C` and `I` if its judge sees the target; else empty.
        needs_reference: Whether the scale holds only against a reference. Without one, a prompt
            of the user's own may be asking about harm.
        hides_reference: Whether its template leaves the target out.
        history: Whether the judge reads the whole conversation. `None` if only its prompts tell.
        members: How many scorers a `multi_scorer` has.
    """

    title: str = ""
    scorers: list[str] = field(default_factory=list)
    prompts: list[str] = field(default_factory=list)
    when: Mapping[str, object] = field(default_factory=dict)
    why_not: str = ""
    note: str = ""
    question: str = ""
    answer: str = ""
    reference: str = "target"
    split: str = ""
    kind: str = "reference"
    quotable: bool = True
    marker: str = ""
    scale: Mapping[str, Any] = field(default_factory=dict)
    can_be_negative: bool = False
    no_credit: Any = None
    other_entries: Mapping[str, Any] = field(default_factory=dict)
    no_credit_metadata: Mapping[str, Any] = field(default_factory=dict)
    panel: bool = False
    rubric: Rubric | None = None
    source: str = "table"
    needs_reference: bool = False
    hides_reference: bool = False
    history: bool | None = False
    members: int = 0

    def worst_entries(self, value: Any) -> dict[str, Any]:
        """A value that is a dict, with the entries of `no_credit` set."""
        failed = dict(value if isinstance(value, Mapping) else self.other_entries)
        for name, worst in self.no_credit.items():
            for key in [key for key in failed if fnmatchcase(key, name)] if "*" in name else [name]:
                is_lower = self.can_be_negative and failed.get(key, worst) < worst
                failed[key] = failed[key] if is_lower else worst
        return failed


class Profile(NamedTuple):
    """How the guard treats the samples of one scorer that meet `facts.when`."""

    facts: Facts
    scale: Scale
    traits: Traits
    fingerprint: str


def _entry(fields: dict[str, Any]) -> Facts:
    if "rubric" in fields:
        fields = fields | {"rubric": Rubric(**fields["rubric"])}
    return Facts(**{"verdicts": LETTERS} | fields if fields.get("cue") == "GRADE:" else fields)


TABLE = known_table(__package__)
EVALS = [_entry(fields) for fields in TABLE["evals"]]
RELEASES = Releases("inspect-evals", TABLE["releases"])
NO_JUDGE = {f"inspect_ai/{name}" for name in TABLE["no_judge"]}


def prompt_digest(params: Mapping[str, Any]) -> str:
    """Names an eval that is only `model_graded_qa` with words of its own."""
    words = f"{params.get('template') or ''}\0{params.get('instructions') or ''}"
    return hashlib.sha256(words.encode(errors="replace")).hexdigest()[:12]


def profiles_of(scorer: Scorer, setup: Setup) -> list[Profile]:
    """A scorer's profiles, from its registry name and arguments. The user's options go first."""
    passed, fail_value, place = setup.passed, setup.fail_value, setup.keys.get("reference")
    profiles = []
    for facts in _facts_of(registry_info(scorer).name, registry_params(scorer)):
        if place is not None:
            where = "metadata." + place.removeprefix("metadata.")
            facts = replace(facts, reference=where, hides_reference=False, split="")
        scale = Scale(**facts.scale)
        is_lettered = facts.source == "inspect" and facts.verdicts and not facts.needs_reference
        if is_lettered and not (facts.panel or facts.members):
            setup.check_passed(LETTERS)
        if passed is not None or fail_value == "C":  # which may turn the known direction round
            scale = replace(scale, high_is_good=None, grades=None)
        if passed is not None or fail_value is not None:
            facts = replace(facts, why_not="", needs_reference=False)
        if isinstance(facts.no_credit, dict):
            scale = replace(scale, fail_value=facts.worst_entries)
        elif facts.no_credit is not None:
            scale = replace(scale, fail_value=facts.no_credit)
        traits = Traits(
            kind=Kind[facts.kind.upper()],
            rubric=True if facts.split else setup.options.get("rubric"),
            shows_reference=None if facts.reference and not facts.hides_reference else False,
            calls_judge=facts.source in ("table", "inspect"),
            quotable=facts.quotable,
        )
        profiles.append(
            Profile(facts, scale.amended(passed, fail_value), traits, setup.fingerprint)
        )
    return profiles


def _facts_of(name: str, params: Mapping[str, Any]) -> list[Facts]:
    """The last of them has no conditions."""
    prompt = prompt_digest(params)
    named = [facts for facts in EVALS if name in [_PACKAGE + each for each in facts.scorers]]
    if found := named or [facts for facts in EVALS if prompt in facts.prompts]:
        if named and (why := _why_changed(name)):
            # Where the fields live still serves a user who says what the values mean.
            unsure = partial(replace, scale={}, no_credit=None, verdicts={}, pattern="", source="")
            found = [
                unsure(facts, why_not=facts.why_not or why, no_credit_metadata={}, rubric=None)
                for facts in found
            ]
        return [*found, Facts(source="", reference="")]
    if name.startswith(_PACKAGE) and name not in TABLE["building_blocks"]:
        return [Facts(source="", why_not=f"The guard's table of packaged evals lacks {name}.")]
    if members := _members(name, params):
        return _panel(members, votes=name.endswith("multi_scorer"))
    if re.fullmatch(r"(inspect_ai/)?model_graded_(qa|fact)", name):
        return [_built_in(params)]
    return [
        Facts(source="convention", needs_reference=True, scale={"grades": GRADES}, history=None)
    ]


def _why_changed(name: str) -> str:
    """Set unless the installed scorer is known to be one of those that the table describes."""
    code = TABLE["code"].get(name.removeprefix(_PACKAGE))
    if not (code and RELEASES.why_unread and (package := find_spec("inspect_evals"))):
        return ""
    path, *digests = code
    if source_digest(Path(package.origin or "").parents[1], path) in digests:
        return ""
    return f"{RELEASES.why_unread} The code of {name} differs there."


def _built_in(params: Mapping[str, Any]) -> Facts:
    history, pattern = params.get("include_history", False), params.get("grade_pattern")
    template = resource(params.get("template") or "{criterion}")
    # A function that writes the history may put the target in it.
    shows_target = "{criterion" in template or not isinstance(history, bool)
    return Facts(
        source="inspect",
        history=history if isinstance(history, bool) else None,
        needs_reference=bool(params.get("template") or params.get("instructions")),
        hides_reference=not shows_target,
        # A panel's reducer may turn the letters into a mean.
        scale={"grades": GRADES, "high_is_good": None if pattern else True},
        verdicts={} if pattern else LETTERS,
        cue="GRADE:",
        pattern=pattern or "",
        panel=isinstance(params.get("model"), list) and len(params["model"]) > 1,
    )


def _members(name: str, params: Mapping[str, Any]) -> list[Any]:
    kind = name.removeprefix("inspect_ai/")
    given = params.get("scorers", []) if kind == "multi_scorer" else []
    given = list(params.values()) if kind == "cascade" else given
    return [member for member in given if isinstance(member, dict) and "params" in member]


def _panel(members: list[Any], votes: bool) -> list[Facts]:
    """A panel has the scale of its known members, unless they differ."""
    judged = [m for m in members if m["name"] not in TABLE["no_judge"]] or members
    each = [_facts_of(member["name"], member["params"]) for member in judged]
    known = [facts for facts in each if facts[0].source != "convention"] or each
    scales = {repr([(f.scale.get("grades"), f.no_credit) for f in facts]) for facts in known}
    marks = [member["params"][KEY]["params"] for member in judged if KEY in member["params"]]
    if len(scales) > 1 or any("passed" in [*mark["options"], *mark["unlogged"]] for mark in marks):
        return [Facts(source="", why_not="The members of this panel have scales of their own.")]
    changes: dict[str, Any] = {"members": len(members), "panel": votes and len(judged) > 1}
    histories = {facts[0].history for facts in each}
    changes["history"] = histories.pop() if len(histories) == 1 else None
    changes["hides_reference"] = all(facts[0].hides_reference for facts in each)
    if any(facts[0].verdicts != known[0][0].verdicts or facts[0].pattern for facts in each):
        changes |= {"verdicts": {}, "pattern": ""}
    return [replace(facts, **changes) for facts in known[0]]
