"""Decoys from the source that the user chose."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from cfe_guard._answers import Reading
from cfe_guard._base import Steps, user_call
from cfe_guard._decoys import plausible_decoys, unrelated_decoys, usable_decoys
from cfe_guard._hardening import PLAUSIBLE_DECOY, UNRELATED_DECOY, draws_for
from cfe_guard._replies import is_refusal
from cfe_guard._running import Trials, ask_checker, filled
from cfe_guard._types import Case


def draw(trials: Trials, reading: Reading) -> Steps[list[str]]:
    """Up to `num_decoys` distinct decoys. None, if no false one of the reference's type exists."""
    source, count = trials.settings.decoys, trials.settings.num_decoys
    rng = draws_for(trials.case, trials.settings.secret, "decoys")
    blind = replace(trials.case, answer="")
    offered: Iterable[str] = ()
    if source == "unrelated":
        offered = unrelated_decoys(reading, rng, count)
    elif source in ("model", "model_unrelated"):
        template = PLAUSIBLE_DECOY if source == "model" else UNRELATED_DECOY
        offered = yield from _written(trials, template, blind, count)
    elif callable(source):
        offered = _returned((yield user_call(source, blind)))
    elif source != "plausible":
        offered = rng.sample(source, len(source))
    if decoys := usable_decoys(count, offered, reading.references):
        return decoys
    if source != "plausible":
        trials.gaps.setdefault(
            "decoys", "The decoy source gave nothing usable, so a built-in decoy stood in."
        )
    return plausible_decoys(reading, rng, count)


def _written(trials: Trials, template: str, case: Case, count: int) -> Steps[list[str]]:
    decoys: list[str] = []
    for _ in range(count):
        # Listing earlier decoys with the reference keeps a greedy model from repeating itself.
        prompt = filled(template, replace(case, reference=[*case.references, *decoys]))
        reply = yield from ask_checker(trials, prompt)
        if reply is None:
            trials.gaps["decoys"] = (
                "This judge can't write decoys (it has no `ask`), so a built-in decoy stood in."
            )
            break
        if not is_refusal(reply):
            decoys.append(reply.partition("\n")[0].strip(" \"'“”*"))
    return decoys


def _returned(value: object) -> Sequence[str]:
    decoys = [value] if isinstance(value, str) else value
    if not isinstance(decoys, list | tuple) or not all(isinstance(d, str) for d in decoys):
        raise TypeError(f"The decoys function must return a string or strings, not {value!r:.60}")
    return decoys
