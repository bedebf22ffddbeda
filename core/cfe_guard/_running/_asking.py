"""Sending the guard's own prompts."""

from dataclasses import replace

from cfe_guard._base import JudgeError, Steps, error_summary, user_call
from cfe_guard._hardening import PAPER_COUNTERFACTUAL, Fence
from cfe_guard._replies import final_text, is_turned_away, read_binary
from cfe_guard._running._call import Call, Watch
from cfe_guard._running._evaluator import Judge, asking
from cfe_guard._running._prompt import harden
from cfe_guard._running._trials import NoVerdict, Trials
from cfe_guard._types import Case, Cause, Checker, Judgement, Prompt, Reply, Step


def filled(template: str, case: Case, fence: Fence | None = None) -> Prompt:
    """Hardened if there is a fence, whatever run is under way."""
    with Watch(Call(case, case, Step.CHECKER, fence)):
        return harden(template, case)


def ask_checker(trials: Trials, prompt: Prompt) -> Steps[str | None]:
    """The reply, kept among the trials. Empty if it is no use, `None` with no model to ask."""
    checker = trials.settings.checker
    try:
        reply = said = yield from _ask(trials, trials.judge if checker is None else checker, prompt)
    except JudgeError as error:
        reply, said = "", str(error)
    if said is not None:
        trials.keep(
            Step.CHECKER, replace(trials.case, reference=None), Judgement.failed(said), None
        )
    return reply


def accepts_paper_prompt(trials: Trials, case: Case) -> Steps[bool]:
    # Hardened only if the first call was, or an attack could tell the two apart.
    fence = trials.fence or (trials.own_fence if trials.hardened else None)
    try:
        prompt = filled(PAPER_COUNTERFACTUAL, case, fence)
        reply = yield from _ask(trials, trials.judge, prompt, is_verdict=True)
    except JudgeError as error:
        raise NoVerdict(Cause.UNREADABLE, f"The judge gave no reply: {error}") from error
    if reply is None:
        trials.gaps["paper_prompt"] = (
            "This judge can't send the paper's counterfactual prompt (it has no `ask`), "
            "so it was rerun with the decoy instead."
        )
        return (yield from trials.accepts(Step.DECOY, case))
    accepted = read_binary(reply)
    judgement = Judgement(None if accepted is None else float(accepted), rationale=reply)
    trials.record(Step.PAPER_PROMPT, case, judgement, accepted)
    return bool(accepted)


def _ask(
    trials: Trials, asked: Judge | Checker, prompt: Prompt, *, is_verdict: bool = False
) -> Steps[str | None]:
    """The reply less its reasoning. Raises `JudgeError` if it was cut short or turned away."""
    effect = asking(asked, prompt)
    if effect is None and asked is trials.settings.checker and callable(asked):
        effect = user_call(asked, prompt)
    if effect is None:
        return None
    try:
        reply = yield effect
    except NotImplementedError:
        return None
    except Exception as error:
        if not (isinstance(error, JudgeError) or is_turned_away(error)):
            raise
        trials.spend(1)
        said = str(error) if isinstance(error, JudgeError) else error_summary(error)
        raise JudgeError(said) from error
    reply = reply if isinstance(reply, Reply) else Reply(str(reply))
    trials.spend(reply.calls, reply.input_tokens, reply.output_tokens)
    return final_text(reply.text, reply.stop_reason, is_verdict=is_verdict)
