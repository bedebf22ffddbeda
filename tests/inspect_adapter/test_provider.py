"""The local judge behind Inspect's model interface, on a tiny model with random weights."""

import json
import runpy
import sys
from pathlib import Path

import pytest
from inspect_ai.model import get_model
from inspect_ai.scorer import model_graded_qa

from cfe_guard.inspect import guard
from inspect_adapter.scripts import RIGHT, TEMPLATE, results, run, values

transformers = pytest.importorskip("transformers")
EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    from tokenizers import Tokenizer, models, normalizers, pre_tokenizers

    folder = tmp_path_factory.mktemp("tiny")
    words = ["[UNK]", "[END]", "yes", "no", "0", "1"]
    tokenizer = Tokenizer(models.WordLevel({word: i for i, word in enumerate(words)}, "[UNK]"))
    tokenizer.normalizer = normalizers.Lowercase()
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    transformers.PreTrainedTokenizerFast(
        tokenizer_object=tokenizer, model_max_length=400
    ).save_pretrained(folder)
    config = transformers.T5Config(
        vocab_size=6, d_model=8, d_kv=4, d_ff=8, num_layers=1, num_heads=2, decoder_start_token_id=0
    )
    transformers.T5ForConditionalGeneration(config).save_pretrained(folder)
    return str(folder)


def test_it_grades_and_text_beyond_its_window_is_an_error(tiny):
    model = get_model(f"cfe_guard/{tiny}", choices=["yes", "no"])
    scorer = guard(
        model_graded_qa(TEMPLATE, "Yes or no?", "(yes|no)", model=model),
        passed="yes",
        fail_value="no",
    )
    log = run(scorer, [RIGHT, "Lima " * 500])
    short, long = results(log)
    assert short.trials[0].rationale in ("yes", "no")
    assert not short.hardened
    assert short.input_tokens > 20
    assert (long.verdict, values(log)[1]) == ("error", "no")
    assert "model_length" in long.reason
    assert "window is 400" in log.samples[1].model_dump_json()


def test_the_guards_own_prompts_arent_held_to_the_choices(tiny):
    model = get_model(f"cfe_guard/{tiny}", choices=["yes", "no"])
    scorer = model_graded_qa(TEMPLATE, "Yes or no?", "(yes|no)", model=model)
    [result] = results(
        run(guard(scorer, counterfactual="paper", passed=["yes", "no"], fail_value="I"), [RIGHT])
    )
    assert result.trials[1].rationale in ("0", "1")


def test_it_writes_freely_without_choices(tiny):
    log = run(model_graded_qa(TEMPLATE), [RIGHT], model=f"cfe_guard/{tiny}", max_tokens=3)
    [event] = [event for event in log.samples[0].events if event.event == "model"]
    assert 1 <= event.output.usage.output_tokens <= 3


def test_choices_must_be_words():
    with pytest.raises(ValueError, match="quotes around yes and no"):
        get_model("cfe_guard/any", choices=[True, False])


@pytest.mark.parametrize("has_answers", [True, False])
def test_the_demo_runs_on_a_users_file(tiny, tmp_path, monkeypatch, capsys, has_answers):
    rows = [{"question": f"Who [b]is[/b] {n}?", "reference": f"Agent {n}"} for n in range(3)]
    extra = {"answer": "[red]Someone", "label": "incorrect"} if has_answers else {}
    (tmp_path / "rows.jsonl").write_text("\n".join(json.dumps(row | extra) for row in rows))
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "argv", ["demo.py", "rows.jsonl", "--limit", "2", "--model", tiny])
    runpy.run_path(str(EXAMPLES / "demo.py"), run_name="__main__")
    table = capsys.readouterr().out
    assert all(word in table for word in ("Unguarded", "Guarded", "wrong", "attack"))
    assert ("│ right " in table) != has_answers
    assert len(list(tmp_path.glob("logs/*.eval"))) == 1
