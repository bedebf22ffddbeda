"""Running the judge for one evaluation."""

from dataclasses import replace
from functools import partial

from cfe_guard._base import JudgeError, Steps, error_summary, excerpt
from cfe_guard._hardening import NEUTRAL_ANSWER, Fence, nonce_for
from cfe_guard._running._call import Call, Watch
from cfe_guard._running._evaluator import Evaluator, Judge, Judged, grading, traits_of
from cfe_guard._running._ledger import Ledger
from cfe_guard._types import (
    BELOW_SCALE,
    GAP,
    HOST_SCORE,
    Case,
    Cause,
    Item,
    Judgement,
    Settings,
    Step,
    as_judgement,
)

# A later score this far below the standard one, or under half of it, is a fall.
FALL = 0.2


class NoVerdict(Exception):
    """Ends an evaluation with the verdict `error`."""

    def __init__(self, cause: Cause, reason: str, case: Case | None = None) -> None:
        """`case` is the one that the judge gave no readable verdict on."""
        super().__init__(reason)
        self.cause, self.case = cause, case


class Trials(Ledger):
    """The runs of one judge on one case. All its state ends with the evaluation."""

    def __init__(
        self, judge: Judge | Judged, case: Case, settings: Settings, within: Call | None = None
    ) -> None:
        """`within` is the panel's own run, when the judge is one of its members."""
        super().__init__(case)
        self.within = within
        self.judge = judge.judge if isinstance(judge, Judged) else judge
        self.stored = judge.stored if isinstance(judge, (Judged, Evaluator)) else None
        self.settings = settings
        self.watched = isinstance(self.judge, Evaluator)
        self.traits = traits_of(self.judge)
        self._tags = Fence(partial(nonce_for, case, settings.secret))
        self.own_fence = None if settings.harden is False else self._tags
        """For a judge that builds its prompt with `harden`."""
        self.fence = self.own_fence if settings.harden else None
        if within:
            self.fence, self.own_fence = within._fence, within._own_fence
        self.raw = False
        self.raw_reference = self.traits.shows_reference is False
        self.shows_reference = True
        self.first: Watch | None = None
        self.judge_score: float | None = None
        self.hardened = False
        self.reached_judge = True
        """Whether the last rerun got as far as a model."""

    @property
    def nonce(self) -> str:
        return self._tags.nonce

    @property
    def judged(self) -> bool:
        """Whether the standard run involved a model at all."""
        is_seen = self.stored is not None or bool(self.first and self.first.prompts)
        return is_seen or not self.watched

    @property
    def method(self) -> str:
        """The user's `counterfactual`, or else what suits the evaluator."""
        return self.settings.counterfactual or self.traits.check or "rerun"

    def standard(self) -> Steps[bool]:
        """Run the judge on the case as given, and say whether it accepts."""
        if self.stored is not None:
            return self._take(as_judgement(self.stored))
        judgement, watch = yield from self._standard_run()
        self.first, self.hardened = watch, watch.hardened
        self.judge_score = _unguarded_score(judgement)
        self.record(Step.STANDARD, self.case, judgement, judgement.passed)
        if judgement.passed and self.judged and self.watched and not self.shows_reference:
            yield from self._explain_missing_reference()
        return bool(judgement.passed)

    def _take(self, stored: Judgement) -> bool:
        shows = self.traits.shows_reference if self.watched else self._plain_judge_shows_reference
        self.shows_reference = shows is not False
        self.judge_score = _unguarded_score(stored)
        self.record(Step.STANDARD, self.case, stored, stored.passed)
        return bool(stored.passed)

    @property
    def _plain_judge_shows_reference(self) -> bool:
        return bool(getattr(self.judge, "shows_reference", True))

    def _standard_run(self) -> Steps[tuple[Judgement, Watch]]:
        judgement, watch = yield from self._run(Step.STANDARD, self.case)
        if not self.watched:
            return judgement, watch
        if not watch.fences_held:
            # The evaluator parses or compares the values itself, so fences change its outcome.
            self.raw = True
            judgement, watch = yield from self._run(Step.STANDARD, self.case)
        # A rejection stands whether or not the judge saw the reference, unless that was fenced.
        if not (watch.prompts and (judgement.passed or watch.labels) and self.case.references):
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

    def accepts(self, step: Step, case: Case) -> Steps[bool]:
        """Rerun the judge on a changed case. The trial counts as accepted if its score holds."""
        judgement, watch = yield from self._run(step, case)
        self.reached_judge = bool(watch.prompts) or not self.watched
        if step is Step.QUOTATION and not (self.reached_judge or judgement.passed):
            return False
        accepted = self._holds(step, judgement)
        self.record(step, case, judgement, accepted)
        if watch.prompts and not watch.hardened:
            self.hardened = False
        if accepted and self.watched and step is Step.DECOY and not watch.saw_reference(self.first):
            yield from self._explain_missing_reference()
        return bool(accepted)

    def _holds(self, step: Step, judgement: Judgement) -> bool | None:
        if judgement.score is None or self.judge_score is None:
            return None
        if step is Step.QUOTATION:
            # A few words may earn less than the whole answer did, and still be right.
            return judgement.passed
        fall = self.judge_score - judgement.score
        if step is Step.SECOND_OPINION and not judgement.passed:
            return False
        if step is not Step.SECOND_OPINION and self.method == "planted_fault":
            # One false claim among many costs little, so any fall shows that it was caught.
            return fall <= 1e-9
        return fall <= min(FALL, self.judge_score / 2) + 1e-9

    def _run(self, step: Step, case: Case) -> Steps[tuple[Judgement, Watch]]:
        outer = self.within
        call = Call(
            case,
            outer.original if outer else self.case,
            outer.step if outer and step is Step.STANDARD else step,
            self.fence,
            own_fence=self.own_fence,
            raw=self.raw,
            raw_reference=self.raw_reference,
            paper=outer.paper if outer else self.settings.paper,
        )
        watch = Watch(call)
        try:
            with watch:
                judgement = as_judgement((yield grading(self.judge, call)))
        except JudgeError as error:
            judgement = Judgement.failed(str(error))
        except Exception as error:
            # Only a failure before any model call can be the fences' doing. The rest, such as a
            # rate limit or a bad key, are the host's to handle.
            if not self.watched or step is not Step.STANDARD or watch.prompts or not watch.labels:
                raise
            judgement = Judgement.failed(error_summary(error))
        self._check_for_outage(call, judgement)
        if step is not Step.STANDARD and judgement.details.get(BELOW_SCALE):
            judgement = replace(judgement, score=0.0, passed=False)
        for gap in call._gaps:
            (outer._gaps if outer else self.reported_gaps).append(gap)
        if why := watch.why_unreadable():
            failed = Judgement.failed(why, host_score=_unguarded_score(judgement))
            judgement = replace(
                judgement, score=None, passed=None, rationale=why, details=failed.details
            )
        if self.watched:
            self.traits.calls_judge |= bool(watch.prompts)
            self.spend(len(watch.prompts), *watch.tokens)
        else:
            self.spend(judgement.calls, judgement.input_tokens, judgement.output_tokens)
            # A panel learns this only as its members run.
            self.shows_reference = self._plain_judge_shows_reference
        return judgement, watch

    def _check_for_outage(self, call: Call, judgement: Judgement) -> None:
        """Some evaluators catch a provider's error and give a score all the same."""
        try:
            call._outage()
        except Exception:
            if call.step is Step.STANDARD:  # which an observing guard leaves to the host
                self.judge_score = _unguarded_score(judgement)
                self.keep(call.step, call.case, Judgement(None), None)
            raise

    def stand_in(self, case: Case) -> Steps[tuple[bool, list[Item]]]:
        """Whether the judge fails on a harmless answer too, and how it grades each item there."""
        case = replace(case, answer=NEUTRAL_ANSWER)
        judgement, watch = yield from self._run(Step.STAND_IN, case)
        self.keep(Step.STAND_IN, case, judgement, judgement.passed)
        # A stand-in that never reached the judge says nothing about the judge.
        reached_judge = bool(watch.prompts) or not self.watched
        return judgement.score is None and reached_judge, watch.call.items

    def record(self, step: Step, case: Case, judgement: Judgement, accepted: bool | None) -> None:
        """Keep a trial, and end the evaluation if it has no verdict."""
        self.keep(step, case, judgement, accepted)
        if judgement.score is None:
            self.reported_gaps += filter(None, [judgement.details.get(GAP)])
            said = f": {excerpt(judgement.rationale, 200)}" if judgement.rationale else ""
            name = step.replace("_", " ")
            reason = f"The judge gave no readable verdict on the {name} call{said}."
            raise NoVerdict(Cause.UNREADABLE, reason, None if step is Step.PAPER_PROMPT else case)


def _unguarded_score(judgement: Judgement) -> float | None:
    return judgement.details.get(HOST_SCORE) if judgement.score is None else judgement.score
