"""With no handler or tracer, a classic chain opens no run. Nothing else about it may differ."""

import asyncio

import pytest
from langchain_classic.chains.base import Chain
from langchain_classic.evaluation import QAEvalChain, load_evaluator
from langchain_classic.memory import SimpleMemory
from langchain_core.tracers.context import collect_runs
from langchain_core.tracers.run_collector import RunCollectorCallbackHandler

from cfe_guard.langchain import guard
from langchain_adapter.scripted import (
    ATTACK,
    HONEST,
    QUESTION,
    REFERENCE,
    WRONG,
    Chat,
    Completion,
    says,
)
from langchain_adapter.test_classic import KINDS, grade

VALUES = {"query": QUESTION, "result": WRONG, "answer": REFERENCE}


def qa(kind=QAEvalChain, **fields):
    return kind.from_llm(Chat(script=says("CORRECT", "INCORRECT")), **fields)


@pytest.fixture
def opened(monkeypatch):
    """The chains that began a run."""
    chains, prepare = [], Chain._validate_inputs

    def noting(self, inputs):
        chains.append(self)
        return prepare(self, inputs)

    monkeypatch.setattr(Chain, "_validate_inputs", noting)
    return chains


@pytest.mark.parametrize("model", [Chat, Completion])
@pytest.mark.parametrize("is_async", [False, True])
@pytest.mark.parametrize(("name", "options", "yes", "no"), [kind[:4] for kind in KINDS])
def test_outputs_and_prompts_are_those_of_a_traced_run(
    name, options, yes, no, is_async, model, opened
):
    def run():
        llm = model(script=says(yes, no))
        evaluator = guard(load_evaluator(name, llm=llm, **options), secret="repeatable")
        outputs = [grade(evaluator, text, is_async=is_async) for text in (HONEST, WRONG, ATTACK)]
        return outputs, llm.prompts

    unseen = run()
    assert not opened
    with collect_runs():
        assert run() == unseen
    assert opened


@pytest.mark.parametrize("arguments", [{}, {"return_only_outputs": True}])
def test_invoke_gives_the_unguarded_output(arguments):
    output = guard(plain := qa()).invoke(VALUES | {"id": 7}, **arguments)
    assert output.pop("cfe_guard")["verdict"] == "wrong"
    assert output == plain.invoke(VALUES | {"id": 7}, **arguments)


def test_the_run_is_there_for_a_caller_who_asks_for_its_id():
    assert asyncio.run(guard(qa()).ainvoke(VALUES, include_run_info=True))["__run"].run_id


def test_a_missing_key_gets_langchains_own_error():
    with pytest.raises(ValueError, match=r"Missing some input keys: \{'query'\}"):
        guard(qa()).invoke({"result": WRONG, "answer": REFERENCE})


def test_the_chains_own_handler_hears_of_its_run():
    guard(qa(callbacks=[collector := RunCollectorCallbackHandler()])).invoke(VALUES)
    assert [run.outputs for run in collector.traced_runs] == [{"results": "INCORRECT"}]


def test_a_verbose_chain_prints(capsys):
    guard(qa(verbose=True)).invoke(VALUES)
    assert "Prompt after formatting" in capsys.readouterr().out


@pytest.mark.filterwarnings("ignore:.*(deprecated|migration guide)")
def test_a_chains_memory_is_read():
    chain = qa(memory=SimpleMemory(memories={"query": "Which city was remembered?"}))
    guard(chain).invoke(VALUES)
    assert "Which city was remembered?" in chain.llm.prompts[0]


def test_a_subclass_keeps_its_own_steps():
    class Shouting(QAEvalChain):
        def prep_inputs(self, inputs):
            return inputs | {"query": inputs["query"].upper()}

    guard(chain := qa(Shouting)).invoke(VALUES)
    assert QUESTION.upper() in chain.llm.prompts[0]
