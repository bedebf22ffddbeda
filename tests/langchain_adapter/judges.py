"""One judge of each kind, called in the same way."""

import pytest
from langchain_classic.evaluation import QAEvalChain
from langchain_core.prompts import ChatPromptTemplate
from langchain_core.runnables import RunnableLambda
from openevals import create_llm_as_judge
from openevals.prompts import CORRECTNESS_PROMPT

from cfe_guard.langchain import guard
from langchain_adapter.scripted import QUESTION, REFERENCE, Chat, last_name, says, scores

PROMPT = ChatPromptTemplate([("user", "Q: {question}\nA: {answer}\nKey: {reference}")])
each_kind = pytest.mark.parametrize("kind", ["classic", "openevals", "runnable"])


class Judge:
    """`plain` and `guarded` are Runnables. Credit is read from the host's output."""

    def __init__(
        self, kind, judge, *, model=Chat, prepare=lambda llm: llm, quotes=last_name, **options
    ):
        if kind == "classic":
            self.llm = model(script=says("CORRECT", "INCORRECT", judge, quotes))
            self.plain = QAEvalChain.from_llm(prepare(self.llm))
            self.guarded = guard(self.plain, **options)
            self.keys = ("query", "result", "answer")
        elif kind == "openevals":
            self.llm = model(script=scores(judge=judge, quotes=quotes))
            function = create_llm_as_judge(prompt=CORRECTNESS_PROMPT, judge=self.llm)
            self.plain = RunnableLambda(lambda values: function(**values))
            self.guarded = guard(function, **options)
            self.keys = ("inputs", "outputs", "reference_outputs")
        else:
            self.llm = model(script=says("yes", "no", judge, quotes))
            self.plain = PROMPT | prepare(self.llm) | (lambda reply: {"score": is_yes(reply)})
            self.guarded = guard(self.plain, answer_key="answer", **options)
            self.keys = ("question", "answer", "reference")

    def values(self, answer, question=QUESTION, reference=REFERENCE):
        return dict(zip(self.keys, (question, answer, reference), strict=True))

    def grade(self, *texts):
        output = self.guarded.invoke(self.values(*texts))
        return credited(output), output["cfe_guard"]


def is_yes(reply):
    return getattr(reply, "text", reply).endswith("yes")


def credited(output):
    return output.get("score", output.get("results") == "CORRECT")
