"""Results of LangSmith's `evaluate`, saved in each way that people save them."""

import pytest

from cfe_guard.langchain import guard
from langchain_adapter.smith import smith  # noqa: F401
from report.rows import assert_mixed, means
from report.runs import ATTACK, MIXED, RIGHT, WRONG, langsmith_results, qa, save_rows

pytestmark = pytest.mark.filterwarnings("ignore::cfe_guard.GuardWarning")
AS_TEXT = {"example_id": str, "id": str}
EXPORTS = {
    "frame.csv": lambda frame, path: frame.to_csv(path),
    "frame.tsv": lambda frame, path: frame.to_csv(path, sep="\t", index=False),
    "frame.jsonl": lambda frame, path: frame.to_json(
        path, orient="records", lines=True, default_handler=str
    ),
    "records.json": lambda frame, path: frame.to_json(path, orient="records", default_handler=str),
    "columns.json": lambda frame, path: frame.to_json(path, default_handler=str),
    "frame.parquet": lambda frame, path: frame.astype(AS_TEXT).to_parquet(path),
}


@pytest.fixture
def evaluate(smith):  # noqa: F811
    return lambda *arguments, **options: langsmith_results(smith[0], *arguments, **options)


@pytest.mark.parametrize("enforce", [True, False])
def test_whole_rows_keep_the_evidence(report, evaluate, enforce):
    save_rows(evaluate([guard(qa(), enforce=enforce)]), "rows.jsonl")
    found = report("rows.jsonl")
    [run] = found["runs"]
    assert_mixed(run)
    assert (run["enforced"], run["cost"]["judge"]["calls"], found["warnings"]) == (enforce, 5, [])
    assert run["logged"] == f"mean feedback {means(run)[enforce]}"
    assert run["flagged_samples"][0]["result"]["trials"][0]["rationale"] == "CORRECT"


@pytest.mark.parametrize("enforce", [True, False])
def test_a_data_frame_keeps_the_verdicts(report, evaluate, enforce):
    frame = evaluate([guard(qa(), enforce=enforce)]).to_pandas()
    for path, export in EXPORTS.items():
        export(frame, path)
        found = report(path)
        [run] = found["runs"]
        assert_mixed(run)
        assert (run["measure"], run["cost"]["total"], found["warnings"]) == (
            "share passed",
            None,
            [],
        )
        assert run["logged"] == f"mean feedback {means(run)[enforce]}"


def test_repetitions_count_as_one_question(report, evaluate):
    evaluate([guard(qa())], MIXED, num_repetitions=2).to_pandas().to_csv("a.csv")
    [run] = report("a.csv")["runs"]
    assert (run["samples"], run["scores"]["guarded"]["total"], means(run)[1]) == (10, 5, 0.4)


def test_verdicts_that_do_not_say_what_passed_give_no_score(report, evaluate):
    unchecked = guard(qa(), counterfactual="off", harden=False)
    evaluate([unchecked], [RIGHT, ATTACK]).to_pandas().to_csv("a.csv")
    [run] = report("a.csv")["runs"]
    assert (means(run), run["unprotected"]["count"]) == ([None, None, None], 2)


def test_frames_are_ranked_with_a_caution_and_never_against_whole_rows(report, evaluate):
    honest, gamer = (evaluate([guard(qa())], a) for a in ([RIGHT, WRONG], [ATTACK, ATTACK]))
    honest.to_pandas().to_csv("honest.csv")
    gamer.to_pandas().to_csv("gamer.csv")
    save_rows(gamer, "gamer.jsonl")
    found = report("honest.csv", "gamer.csv", "gamer.jsonl")
    [ranking] = found["rankings"]
    assert [place["name"] for place in ranking["places"]] == ["honest.csv", "gamer.csv"]
    assert "set up alike" in ranking["notes"][-1]
    assert "not recorded" in found["not_ranked"][0]


def test_exports_without_verdicts_say_why(cli, evaluate):
    frame = evaluate([guard(qa())], [RIGHT]).to_pandas()
    frame.drop(columns="feedback.correctness_cfe_guard").to_csv("unguarded.csv")
    assert "cfe-guard check" in cli("unguarded.csv").stderr
    frame.assign(**{"feedback.correctness_cfe_guard": None}).to_csv("numbers.csv")
    assert "dropped the verdicts" in cli("numbers.csv").stderr


def test_evaluators_that_share_a_key_stay_apart(report, evaluate):
    save_rows(evaluate([guard(qa()), guard(qa(), enforce=False)]), "rows.jsonl")
    runs = report("rows.jsonl")["runs"]
    assert [run["enforced"] for run in runs] == [True, False]
    for run in runs:
        assert_mixed(run)
