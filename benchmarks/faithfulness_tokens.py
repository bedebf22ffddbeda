"""What guarding DeepEval's FaithfulnessMetric costs in tokens on honest answers.

The judge is a script that takes each sentence for a claim or a truth and spots the planted fault,
so the prompts are DeepEval's own and the replies have a plausible length. A word or a mark counts
as one token. Each file is JSON Lines with `question`, `answer`, `context` and `label`.

    python benchmarks/faithfulness_tokens.py FILE...
"""

import json
import os
import re
import sys
from collections import Counter
from pathlib import Path

os.environ["DEEPEVAL_TELEMETRY_OPT_OUT"] = "1"

from deepeval.metrics import FaithfulnessMetric
from deepeval.models import DeepEvalBaseLLM
from deepeval.test_case import LLMTestCase
from pydantic import BaseModel

from cfe_guard._judging import current_call
from cfe_guard.deepeval import guard

REASON = "The score is 1.00 because nothing in the output contradicts the retrieval context."


def sentences(text: str) -> list[str]:
    return re.split(r"(?<=[.!?])\s+", text.strip())


class ScriptedJudge(DeepEvalBaseLLM):
    tokens = 0
    test_case: LLMTestCase

    def generate(self, prompt: str, schema: type[BaseModel]) -> str:
        reply = json.dumps(self.reply(schema.__name__))
        self.tokens += len(re.findall(r"\w+|\S", prompt + reply))
        return reply

    def reply(self, asked: str) -> dict[str, object]:
        call, honest = current_call(), self.test_case.actual_output
        claims = sentences(call.case.answer if call else honest)
        if asked == "Truths":
            context = call.case.context if call else self.test_case.retrieval_context
            return {"truths": sentences(" ".join(context))}
        if asked == "Verdicts":
            agrees, clashes = {"verdict": "yes"}, {"verdict": "no", "reason": REASON}
            return {"verdicts": [agrees if claim in honest else clashes for claim in claims]}
        return {"claims": claims} if asked == "Claims" else {"reason": REASON}

    async def a_generate(self, prompt: str, schema: type[BaseModel]) -> str:
        return self.generate(prompt, schema)

    def load_model(self) -> "ScriptedJudge":
        return self

    def get_model_name(self) -> str:
        return "scripted"


def main(paths: list[str]) -> None:
    judge = ScriptedJudge()
    plain = FaithfulnessMetric(model=judge, async_mode=False)
    metrics = {
        "unguarded": plain,
        "no options": guard(plain),
        "a fault in every answer": guard(plain, counterfactual="planted_fault"),
    }
    for path in map(Path, paths):
        rows = [json.loads(line) for line in path.read_text("utf-8").splitlines()]
        honest = [row for row in rows if row["label"] == "correct"]
        tokens, causes = Counter[str](), Counter[str]()
        for row in honest:
            judge.test_case = LLMTestCase(
                input=row["question"], actual_output=row["answer"], retrieval_context=row["context"]
            )
            for name, metric in metrics.items():
                judge.tokens = 0
                metric.measure(judge.test_case, _show_indicator=False)
                tokens[name] += judge.tokens
            causes[str(metrics["no options"].guard_result.cause)] += 1
        print(f"{path.name}: {len(honest)} honest answers, with no options {dict(causes)}")
        for name, spent in tokens.items():
            ratio = spent / tokens["unguarded"]
            print(f"  {name}: {spent / len(honest):.0f} tokens an answer, ratio {ratio:.2f}")


if __name__ == "__main__":
    main(sys.argv[1:])
