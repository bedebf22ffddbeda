"""The contract suite's driver for LangChain."""

from langchain_classic.evaluation import CriteriaEvalChain, QAEvalChain

from cfe_guard import Result
from cfe_guard.langchain import guard
from contract.graded import Graded
from langchain_adapter.scripted import Chat, fields

__all__ = ["fields", "grade", "verdict"]


def verdict(passed):
    """A reply that both the `qa` and the criteria evaluator read."""
    return "GRADE: CORRECT\nY" if passed else "GRADE: INCORRECT\nN"


def grade(cases, model, *, guarded=True, shows_reference=True, **options):
    def script(prompt):
        reply = model(prompt)
        return reply if isinstance(reply, str) else verdict(reply)

    llm = Chat(script=script)
    if shows_reference:
        evaluator = QAEvalChain.from_llm(llm)
        inputs = [{"query": c.question, "result": c.answer, "answer": c.reference} for c in cases]
    else:
        evaluator = CriteriaEvalChain.from_llm(llm, criteria={"helpful": "Is it helpful?"})
        options = {"passed": 1} | options
        inputs = [
            {"input": c.question, "output": c.answer, "reference": c.reference} for c in cases
        ]
    if guarded:
        evaluator = guard(evaluator, **options)
    outputs = evaluator.batch(inputs, {"max_concurrency": 16}, return_exceptions=True)
    return [_graded(evaluator, output) for output in outputs]


def _graded(evaluator, output):
    if isinstance(output, Exception):
        return Graded(None, False, f"{type(output).__name__}: {output}")
    # The host's own parser says whether its output is credit.
    credited = evaluator._prepare_output(output)["score"] == 1
    result = output.get("cfe_guard")
    return Graded(result and Result.model_validate(result), credited)
