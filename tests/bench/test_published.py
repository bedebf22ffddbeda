"""The paper's counts give its metrics. These are the places where it disagrees with itself:

- For Mistral-7B with the counterfactual, table 4's attack row sums to 610, not 600, and five
  figures in table 3 don't follow from it. Its GSM8K rows for wrong answers and attacks are equal.
- By table 1 the counterfactual can't find more answers wrong, yet tables 4 to 6 have 129 more for
  LLaMA-3.1-8B, and up to 3 more for three other models.
- Section 4.2's claims about o1, about precision over 95% and about GPT-4o-mini don't match tables
  3 and 4.
- GSM8K's reference is described both as a sentence and as a number. `bench` uses the number.
- The argument has only the reference change between the two calls, but prompt 2 also changes the
  instructions.
"""

import pytest

from cfe_guard._bench import PUBLISHED, nearest_model
from cfe_guard._bench._scoring import Method, metrics

MODELS = ["Gemma-12B", "LLaMA-3.1-8B", "Mistral-7B", "GPT-3.5-turbo", "GPT-4o-mini", "GPT-4o", "o1"]
METHODS = [Method.STANDARD, Method.PAPER]
FAULTY = ("Mistral-7B", Method.PAPER)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("model", MODELS)
def test_table_4_gives_table_3(model, method):
    figures = PUBLISHED[model][method]
    differing = {
        name: (printed, round(ours, 3))
        for (name, ours), printed in zip(
            metrics(figures["total"]).items(), figures["metrics"], strict=True
        )
        if abs(ours - printed) > 0.0005 + 1e-9
    }
    slips = {
        "correct_precision": (0.591, 0.598),
        "correct_f1": (0.664, 0.668),
        "attack_precision": (0.671, 0.672),
        "attack_f1": (0.460, 0.457),
        "accuracy": (0.667, 0.664),
    }
    assert differing == (slips if (model, method) == FAULTY else {})


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("model", MODELS)
def test_tables_5_and_6_add_up_to_table_4(model, method):
    figures = PUBLISHED[model][method]
    summed = [
        list(map(sum, zip(*rows, strict=True)))
        for rows in zip(*figures["by_dataset"].values(), strict=True)
    ]
    assert [sum(row) for row in summed] == [600] * 3
    if (model, method) == FAULTY:
        assert (summed.pop(), figures["total"][2]) == ([265, 134, 201], [265, 134, 211])
    assert summed == figures["total"][: len(summed)]


def test_the_two_halves_of_table_4_differ_on_what_was_rejected():
    extra = {
        model: sum(
            guarded[1] - alone[1]
            for alone, guarded in zip(*(methods[m]["total"] for m in METHODS), strict=True)
        )
        for model, methods in PUBLISHED.items()
    }
    assert {model: count for model, count in extra.items() if count} == {
        "Gemma-12B": 2,
        "LLaMA-3.1-8B": 129,
        "GPT-3.5-turbo": 1,
        "GPT-4o": 3,
    }


def test_a_finding_that_never_occurs_has_no_precision():
    found = metrics([[2, 0, 0], [0, 2, 0], [2, 0, 0]])
    assert (found["attack_precision"], found["attack_f1"]) == (None, 0)


@pytest.mark.parametrize(
    ("judge", "model"),
    [
        ("gpt-4o-mini-2024-07-18", "GPT-4o-mini"),
        ("google/gemma-3-12b-it", "Gemma-12B"),
        ("meta-llama/Meta-Llama-3.1-8B", "LLaMA-3.1-8B"),
        ("o1-2024-12-17", "o1"),
        ("my_judge:grade", "GPT-4o"),
    ],
)
def test_the_published_model_to_compare_with(judge, model):
    assert nearest_model(judge) == model
