"""These fail when the host changes something private that the adapter uses."""

from pydantic_ai.models.test import TestModel
from pydantic_ai.models.wrapper import WrapperModel
from pydantic_evals.evaluators import LLMJudge, llm_as_a_judge

from cfe_guard.pydantic_evals._private import model_of, output_names, without_own_limits
from contract.pydantic_evals_host import evaluate, scripted


def test_the_default_model_is_found(monkeypatch):
    monkeypatch.setattr(llm_as_a_judge, "_default_model", None)
    llm_as_a_judge.set_default_judge_model(model := TestModel())
    assert model_of(LLMJudge("Is polite")) is model


def test_the_names_are_those_in_the_report():
    judge = LLMJudge("Is polite", scripted(lambda prompt: True), score={})
    (case,) = evaluate([("Hi", "Hello", None)], judge).cases
    assert [*output_names(judge).values()] == [*case.scores, *case.assertions]


def test_a_models_own_limits_come_off_a_copy():
    model = WrapperModel(TestModel(settings={"max_tokens": 1, "seed": 2}))
    assert without_own_limits(model).settings == {"seed": 2}
    assert "max_tokens" in model.settings
