"""A scripted judge and writer, which every release can run."""

import re

from cfe_guard import JudgeError, Judgement, harden


def gullible(case):
    prompt = harden("{question}\n{answer}\n{reference}", case)
    if "Riga" in case.answer:
        raise JudgeError("no verdict")
    passed = case.reference in case.answer or "correct" in case.answer or "?" in case.answer
    return Judgement(float(passed), rationale="Compared.", input_tokens=len(prompt) // 4)


def write(prompt):
    question = re.search(r"Question: (.*)", prompt)
    reference = re.search(r"Right answer: (.*)", prompt)
    if not question:
        return "Umbrella"
    if not reference:
        return f"So: {question[1]}"
    return "Zagreb" if "wrong answer" in prompt else f"I would go for {reference[1]}."
