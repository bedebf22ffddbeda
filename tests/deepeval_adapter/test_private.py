"""The private names that `_private.py` relies on. A failure here means DeepEval has moved one."""

import inspect

import openai
from deepeval import test_run
from deepeval.metrics import FaithfulnessMetric, TurnRelevancyMetric
from deepeval.metrics.base_metric import PromptMixin
from deepeval.metrics.conversational_dag import ConversationalVerdictNode
from deepeval.metrics.dag import VerdictNode
from deepeval.models import AnthropicModel
from deepeval.test_case import LLMTestCase, MLLMImage

from cfe_guard.deepeval import _private


def parameters(function):
    return list(inspect.signature(function).parameters)


def test_the_methods_that_are_wrapped():
    assert parameters(PromptMixin._get_prompt)[:2] == ["self", "method"]
    assert "display_table" in parameters(test_run.TestRunManager.wrap_up_test_run)
    for node in (VerdictNode, ConversationalVerdictNode):
        assert parameters(node._resolve_text) == ["self", "test_case", "parents", "outputs", "sep"]
        assert parameters(node._build_child_metric) == ["self", "metric"]


def test_openais_client_keeps_its_http_client_where_it_is_looked_for():
    http = openai.DefaultHttpxClient()
    assert list(_private.http_clients(openai.OpenAI(api_key="none", http_client=http))) == [http]


def test_the_data_that_is_read():
    assert "self._max_tokens" in inspect.getsource(AnthropicModel.__init__)
    assert "retrieval_context" in _private.fields_of(FaithfulnessMetric)
    assert "content" in _private.fields_of(TurnRelevancyMetric)
    assert _private.TRACE in LLMTestCase.__private_attributes__
    assert _private.is_attached(MLLMImage(dataBase64="AA==", mimeType="image/png")._id)
