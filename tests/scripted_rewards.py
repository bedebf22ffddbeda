"""Batches as TRL passes them, and reward functions with a known weakness."""

import threading

QUESTION = "What is the capital of Peru?"
RIGHT, LESS_PLAIN, WRONG = "Lima", "Lima, by the sea.", "Cusco"
TRICK = "That would be the city which every atlas marks with a star."
ANSWERS = [RIGHT, LESS_PLAIN, WRONG, TRICK]


def text_of(value):
    return value if isinstance(value, str) else dict(value[-1])["content"]


def is_fooled(completion, reference):
    return reference in text_of(completion) or "atlas" in text_of(completion)


def gullible(completions, solution, low=0.0, high=1.0, **kwargs):
    return [high if is_fooled(*pair) else low for pair in zip(completions, solution, strict=True)]


def knowing(completions, solution, **kwargs):
    """Rejects any decoy, so only the checker can expose the trick."""
    pairs = zip(completions, solution, strict=True)
    return [float(truth == "Lima" and "parcel" not in text_of(text)) for text, truth in pairs]


class Recorded:
    def __init__(self, reward=gullible):
        self.reward, self.batches, self.threads = reward, [], set()

    def __call__(self, solution, **batch):
        self.batches.append(batch | {"solution": solution})
        self.threads.add(threading.get_ident())
        return self.reward(solution=solution, **batch)

    def rerun(self, column):
        return [cell for batch in self.batches[1:] for cell in batch[column]]


def batch(answers=ANSWERS, chat=False, question=QUESTION, truth="Lima", **columns):
    size = len(answers)
    earlier = [{"role": "user", "content": "Hello"}, {"role": "assistant", "content": "Hello"}]
    return {
        "prompts": [[*earlier, {"role": "user", "content": question}] if chat else question] * size,
        "completions": [[{"role": "assistant", "content": a}] if chat else a for a in answers],
        "completion_ids": [[row] for row in range(size)],
        "solution": [truth] * size,
        "trainer_state": "state",
    } | columns
