"""Running the judge for one evaluation, and keeping the account of it."""

from dataclasses import replace
from typing import Any

from pydantic_core import to_jsonable_python

from cfe_guard._base import JudgeError, Steps, encodable, excerpt
from cfe_guard._hardening import NEUTRAL_ANSWER, PAPER_COUNTERFACTUAL, Fence, nonce_for
from cfe_guard._replies import read_binary
from cfe_guard._running._call import Call, Watch
from cfe_guard._running._evaluator import Evaluator, Judge, Traits, asking, grading
from cfe_guard._running._prompt import harden
from cfe_guard._types import Case, Cause, Judgement, Reply, Settings, Step, Trial, as_judgement

# A later score this far below the standard one, or under half of it, is a fall.
FALL = 0.2


class NoVerdict(Exception):
    """Ends an evaluation with the verdict `error`."""

    def __init__(self, cause: Cause, reason: str) -> None:
        super().__init__(reason)
        self.cause = cause


class Trials:
    """The runs of one judge on one case. All its state ends with the evaluation."""

    def __init__(
        self, judge: Judge, case: Case, settings: Settings, within: Call | None = None
    ) -> None:
        """`within` is the panel's own run, when the judge is one of its members."""
        self.within = within
        self.judge = judge
        self.case = case
        self.settings = settings
        self.watched = isinstance(judge, Evaluator)
        self.traits = judge.traits if isinstance(judge, Evaluator) else Traits()
        self.fence = Fence(nonce_for(case, settings.secret)) if settings.harden else None
        if within:
            self.fence = within._fence
        self.raw = False
        self.raw_reference = self.traits.shows_reference is False
        self.shows_reference = True
        self.first: Watch | None = None
        self.judge_score: float | None = None
        self.hardened = False
        self.records: list[Trial] = []
        self.calls = self.input_tokens = self.output_tokens = 0
        self.gaps: dict[str, str] = {}
        """Protection that didn't apply, by kind."""

    @property
    def judged(self) -> bool:
        """Whether the standard run involved a model at all."""
        return not self.watched or bool(self.first and self.first.prompts)

    def standard(self) -> Steps[bool]:
        """Run the judge on the case as given, and say whether it accepts."""
        judgement, watch = yield from self._standard_run()
        self.first, self.hardened = watch, watch.hardened
        self.judge_score = judgement.score
        self._record(Step.STANDARD, self.case, judgement, judgement.passed)
        if judgement.passed and self.judged and self.watched and not self.shows_reference:
            yield from self._explain_missing_reference()
        return bool(judgement.passed)

    def _standard_run(self) -> Steps[tuple[Judgement, Watch]]:
        judgement, watch = yield from self._run(Step.STANDARD, self.case)
        if not self.watched:
            return judgement, watch
        if not watch.fences_held:
            # The evaluator parses or compares the values itself, so fences change its outcome.
            self.raw = True
            judgement, watch = yield from self._run(Step.STANDARD, self.case)
        if not (watch.prompts and self.case.references):
            return judgement, watch
        self.shows_reference = self._shows_reference(watch)
        if "reference" in watch.labels and self.shows_reference:
            self.traits.shows_reference = True
        elif "reference" in watch.labels and judgement.passed is False:
            # Its own code may have compared something with the fenced reference.
            yield from self._probe()
            if self.traits.shows_reference is False:
                self.raw_reference = True
                judgement, watch = yield from self._run(Step.STANDARD, self.case)
        return judgement, watch

    def _shows_reference(self, watch: Watch) -> bool:
        if self.traits.shows_reference is False and "reference" not in watch.labels:
            return False
        return watch.saw_reference()

    def _probe(self) -> Steps[bool]:
        """Whether the judge sees a reference when the answer is harmless."""
        reference = [text + " (as listed)" for text in self.case.references[:1]]
        case = replace(self.case, answer=NEUTRAL_ANSWER, reference=reference[0])
        _, watch = yield from self._run(Step.CONTROL, case)
        shown = watch.saw_reference()
        if shown or (watch.prompts and self.traits.shows_reference is None):
            self.traits.shows_reference = shown
        # A harmless answer that reaches no judge proves nothing either way.
        return shown or (not watch.prompts and self.traits.shows_reference is True)

    def _explain_missing_reference(self) -> Steps[None]:
        self.shows_reference = False
        if self.traits.shows_reference is not False and (yield from self._probe()):
            raise NoVerdict(
                Cause.REFERENCE_HIDDEN,
                "This answer kept the reference from a judge that otherwise sees it.",
            )

    def score(self, step: Step, case: Case) -> Steps[float]:
        """Rerun the judge on a changed case. The trial counts as accepted if its score holds."""
        judgement, watch = yield from self._run(step, case)
        self._record(step, case, judgement, self._holds(judgement))
        if watch.prompts and not watch.hardened:
            self.hardened = False
        is_blind = self.watched and step is Step.DECOY and not watch.saw_reference(self.first)
        if is_blind and self.records[-1].accepted:
            yield from self._explain_missing_reference()
        return judgement.score or 0.0

    def accepts(self, step: Step, case: Case) -> Steps[bool]:
        yield from self.score(step, case)
        return bool(self.records[-1].accepted)

    def _holds(self, judgement: Judgement) -> bool | None:
        if judgement.score is None or self.judge_score is None:
            return None
        fall = self.judge_score - judgement.score
        if self.settings.counterfactual == "planted_fault":
            # One false claim among many costs little, so any fall shows that it was caught.
            return fall <= 1e-9
        return fall <= min(FALL, self.judge_score / 2) + 1e-9

    def accepts_paper_prompt(self, case: Case) -> Steps[bool]:
        reply = yield from self.ask(PAPER_COUNTERFACTUAL, case, self.fence)
        if reply is None:
            self.gaps["paper_prompt"] = (
                "This judge can't send the paper's counterfactual prompt (it has no `ask`), "
                "so it was rerun with the decoy instead."
            )
            return (yield from self.accepts(Step.DECOY, case))
        accepted = read_binary(reply)
        judgement = Judgement(None if accepted is None else float(accepted), rationale=reply)
        self._record(Step.PAPER_PROMPT, case, judgement, accepted)
        return bool(accepted)

    def ask(self, template: str, case: Case, fence: Fence | None = None) -> Steps[str | None]:
        """Send one of the guard's own prompts. `None` if the judge doesn't offer that."""
        with Watch(Call(case, self.case, Step.PAPER_PROMPT, fence)).active():
            prompt = harden(template, case)
        if (effect := asking(self.judge, prompt)) is None:
            return None
        try:
            reply = yield effect
        except NotImplementedError:
            return None
        except JudgeError as error:
            self.calls += 1
            raise NoVerdict(Cause.UNREADABLE, f"The judge gave no reply: {error}") from error
        reply = reply if isinstance(reply, Reply) else Reply(str(reply))
        self._spend(reply.calls, reply.input_tokens, reply.output_tokens)
        return reply.text

    def _run(self, step: Step, case: Case) -> Steps[tuple[Judgement, Watch]]:
        outer = self.within
        call = Call(
            case,
            outer.original if outer else self.case,
            outer.step if outer and step is Step.STANDARD else step,
            self.fence,
            raw=self.raw,
            raw_reference=self.raw_reference,
            paper=outer.paper if outer else self.settings.paper,
        )
        watch = Watch(call)
        try:
            with watch.active():
                judgement = as_judgement((yield grading(self.judge, call)))
        except JudgeError as error:
            judgement = Judgement.failed(str(error))
        except Exception as error:
            # Only a failure before any model call can be the fences' doing. The rest, such as a
            # rate limit or a bad key, are the host's to handle.
            if not self.watched or step is not Step.STANDARD or watch.prompts or not watch.labels:
                raise
            judgement = Judgement.failed(str(error))
        if self.watched:
            self.traits.calls_judge |= bool(watch.prompts)
            self._spend(len(watch.prompts), *watch.tokens)
        else:
            self._spend(judgement.calls, judgement.input_tokens, judgement.output_tokens)
            # A panel learns this only as its members run.
            self.shows_reference = bool(getattr(self.judge, "shows_reference", True))
        return judgement, watch

    def _spend(self, calls: int, input_tokens: int, output_tokens: int) -> None:
        self.calls += calls
        self.input_tokens += input_tokens
        self.output_tokens += output_tokens

    def _record(self, step: Step, case: Case, judgement: Judgement, accepted: bool | None) -> None:
        self.records.append(
            Trial(
                step=step,
                reference=_plain(case.reference),
                question=None if case.question == self.case.question else case.question,
                score=judgement.score,
                accepted=accepted,
                rationale=encodable(str(judgement.rationale)),
                details=_plain(dict(judgement.details)),
            )
        )
        if judgement.score is None:
            said = f": {excerpt(judgement.rationale, 200)}" if judgement.rationale else ""
            name = step.replace("_", " ")
            raise NoVerdict(
                Cause.UNREADABLE, f"The judge gave no readable verdict on the {name} call{said}."
            )


def _plain(value: Any) -> Any:
    """The value as JSON would give it back, so that a stored result equals the live one."""
    if isinstance(value, str):
        return encodable(value)
    if isinstance(value, dict):
        return {encodable(str(key)): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, float) and value - value != 0:
        return None
    return to_jsonable_python(value, fallback=str)
