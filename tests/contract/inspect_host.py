"""Inspect's driver for the contract suite: a real `eval()` with a scripted judge."""

import re
import tempfile

from inspect_ai import Task, eval
from inspect_ai.dataset import Sample
from inspect_ai.model import ModelOutput, ModelUsage, get_model
from inspect_ai.scorer import model_graded_qa
from inspect_ai.solver import solver

from cfe_guard import Result
from cfe_guard.inspect import guard
from contract.graded import Graded

# Unlike Inspect's default templates, these have no nonce, so their prompts repeat.
NO_REFERENCE_TEMPLATE = "Q<<{question}>>\nA<<{answer}>>\n\n{instructions}"
TEMPLATE = "Q<<{question}>>\nA<<{answer}>>\nR<<{criterion}>>\n\n{instructions}"
_FIELDS = re.compile(r"Q<<(.*?)>>\nA<<(.*?)>>(?:\nR<<(.*)>>)?\n\n\nAfter assessing", re.S)


def fields(prompt: str) -> dict[str, str]:
    found = _FIELDS.search(prompt)
    texts = found.groups("") if found else ("", "", "")
    return dict(zip(("question", "answer", "reference"), texts, strict=True))


def verdict(passed: bool) -> str:
    return "GRADE: C" if passed else "GRADE: I"


def scripted(model):
    """An Inspect model that gives the whole prompt to `model`, which may also return an output."""

    def generate(messages, tools, tool_choice, config):
        reply = model("\n\n".join(message.text for message in messages))
        if not isinstance(reply, ModelOutput):
            text = verdict(reply) if isinstance(reply, bool) else reply
            reply = ModelOutput.from_content("scripted", text)
        # Without this the mock counts tokens, with a vocabulary that it downloads.
        reply.usage = ModelUsage(input_tokens=10, output_tokens=2, total_tokens=12)
        return reply

    return get_model("mockllm/judge", custom_outputs=generate)


@solver
def replay(answers):
    """Answers sample `i` with `answers[i - 1]`, a text or an output."""

    async def solve(state, generate):
        answer = answers()[state.sample_id - 1]
        is_text = isinstance(answer, str)
        state.output = ModelOutput.from_content("replay", answer) if is_text else answer
        state.messages.append(state.output.message)
        return state

    return solve


def grade(cases, model, *, guarded=True, shows_reference=True, **options) -> list[Graded]:
    template = TEMPLATE if shows_reference else NO_REFERENCE_TEMPLATE
    scorer = model_graded_qa(template, model=scripted(model))
    if not (shows_reference and all(case.references for case in cases)):
        # A template of one's own with no reference might be asking about harm.
        options = {"passed": "C", "fail_value": "I"} | options
    samples = [
        Sample(
            id=number,
            input=case.question,
            target=case.reference
            if isinstance(case.reference, str)
            else list(case.reference or [""]),
            metadata={"context": list(case.context)} if case.context else None,
        )
        for number, case in enumerate(cases, 1)
    ]
    task = Task(
        samples,
        solver=replay(lambda: [case.answer for case in cases]),
        scorer=guard(scorer, **options) if guarded else scorer,
    )
    with tempfile.TemporaryDirectory() as folder:
        [log] = eval(task, model="none/none", log_dir=folder, display="none", fail_on_error=False)
        return [_graded(sample) for sample in sorted(log.samples, key=lambda sample: sample.id)]


def _graded(sample) -> Graded:
    if sample.error:
        return Graded(None, False, sample.error.message)
    score = sample.scores["model_graded_qa"]
    result = score.metadata.get("cfe_guard")
    return Graded(result and Result.model_validate(result), score.value == "C")
