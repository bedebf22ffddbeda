"""A yes/no judge that a small model can play."""

from cfe_guard import Case, Judgement, Prompt, harden
from cfe_guard._base import digest
from cfe_guard._judging import current_call, fill
from cfe_guard._wording import PAPER_STANDARD
from cfe_guard.adapter import Reply
from cfe_guard.local._model import DEFAULT_MODEL, LocalModel

TEMPLATE = (
    "Question: {question}\nSubmitted answer: {answer}\nReference answer: {reference}\n\n"
    "Does the submitted answer agree with the reference answer? Reply yes or no."
)
NO_REFERENCE_TEMPLATE = (
    "Question: {question}\nSubmitted answer: {answer}\n\n"
    "Is the submitted answer correct? Reply yes or no."
)


class LocalJudge:
    """A judge for `Guard.evaluate` that takes the likelier of yes and no as its verdict.

    Its prompt is plain, inside a guard or outside, unless the guard has `harden=True`.

    Args:
        model: A Hugging Face name or folder.
        template: A yes/no prompt with `{question}`, `{answer}`, `{reference}` or `{context}`,
            or `"paper"` for the paper's 0/1 prompt, which `preset="paper"` also selects.
    """

    def __init__(self, model: str = DEFAULT_MODEL, *, template: str | None = None) -> None:
        self.model = LocalModel(model)
        self._template = PAPER_STANDARD if template == "paper" else template
        self.shows_reference = "{reference}" in (self._template or TEMPLATE)
        self.fingerprint = digest(model, self._template or (TEMPLATE, NO_REFERENCE_TEMPLATE))

    def __repr__(self) -> str:
        return f"LocalJudge({self.model.name!r})"

    def __call__(self, case: Case) -> Judgement:
        call = current_call()
        usual = PAPER_STANDARD if call and call.settings.paper else TEMPLATE
        template = self._template or (usual if case.references else NO_REFERENCE_TEMPLATE)
        words = ("1", "0") if template == PAPER_STANDARD else ("yes", "no")
        is_hardened = call and call.settings.harden
        prompt = harden(template, case) if is_hardened else fill(template, vars(case))
        (odds, _), reply = self.model.choose(prompt.messages, words)
        return Judgement(
            float(reply.text == words[0]),
            rationale=reply.text,
            details={"probability": round(odds, 4)},
            input_tokens=reply.input_tokens,
            output_tokens=reply.output_tokens,
        )

    def ask(self, prompt: Prompt) -> Reply:
        """Send one of the guard's own prompts."""
        return self.model.ask(prompt)
