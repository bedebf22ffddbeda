"""Every use of the host beyond its public interface. `test_private.py` pins each one."""

import copy
from typing import Literal, cast

from pydantic_ai.models import Model
from pydantic_ai.models.wrapper import WrapperModel
from pydantic_ai.settings import ModelSettings

from cfe_guard._kit import without_limits
from pydantic_evals.evaluators import LLMJudge, llm_as_a_judge


def model_of(judge: LLMJudge) -> Model:
    """Its own model, or else the host's default."""
    return llm_as_a_judge._resolve_judge_model(judge.model)


def output_names(judge: LLMJudge) -> dict[Literal["score", "pass"], str]:
    """The name under which the judge reports each of its results."""
    names: dict[Literal["score", "pass"], str] = {}
    if judge.score is not False:
        names["score"] = judge._output_name(judge.score, "score")
    if judge.assertion is not False:
        names["pass"] = judge._output_name(judge.assertion, "pass")
    return names


def without_own_limits(model: Model) -> Model:
    """A model merges its own settings into every request, so a request can't unset them."""
    model = copy.copy(model)
    if isinstance(model, WrapperModel):
        model.wrapped = without_own_limits(model.wrapped)
    else:
        model._settings = cast(ModelSettings, without_limits(model.settings or {}))
    return model
