"""Several runs side by side."""

from pathlib import Path

import pytest

from report.rows import failed, means, row, rows, save
from report.runs import ATTACK, RIGHT, WRONG

HONEST, GAMING = [RIGHT, RIGHT, WRONG, WRONG], [RIGHT, ATTACK, ATTACK, ATTACK]


def of(model, answers, fields=None, **options):
    return save(
        f"{model}.jsonl", rows(answers, fields={"model": model} | (fields or {}), **options)
    )


def ranks(ranking):
    return [(place["name"], place["ranks"]) for place in ranking["places"]]


def test_the_guard_can_change_who_wins(report, cli):
    files = of("gamer", GAMING, enforce=False), of("honest", HONEST)
    [ranking] = report(*files)["rankings"]
    assert ranks(ranking) == [("honest", [2, 1]), ("gamer", [1, 2])]
    assert ranking["changed"]
    [gap] = ranking["gaps"]
    assert (gap["unguarded"]["points"], gap["guarded"]["points"]) == (-50, 25)
    assert "Against gamer, honest trails by 50.0 points" in cli(*files).output


def test_a_ranking_that_holds_says_so_and_ties_share_a_rank(report):
    [ranking] = report(of("a", HONEST), of("b", HONEST[::-1]), of("c", [WRONG] * 4))["rankings"]
    assert ranks(ranking) == [("a", [1, 1]), ("b", [1, 1]), ("c", [3, 3])]
    assert not ranking["changed"]
    assert "a and b tie for first" in ranking["summary"]


@pytest.mark.parametrize(
    ("other", "why"),
    [
        (lambda: of("b", GAMING, num_decoys=2), "fingerprints differ"),
        (lambda: of("b", GAMING[:3]), "questions differ (they share 3 of 4)"),
        (lambda: of("b", GAMING, reference="Lima, Peru"), "questions differ (they share 0 of 8)"),
        (lambda: of("b", GAMING, {"scorer": "style"}), "scorers differ"),
    ],
)
def test_runs_that_do_not_compare_are_not_ranked(report, other, why):
    found = report(of("a", HONEST), other())
    assert found["rankings"] == []
    [reason] = found["not_ranked"]
    assert why in reason


def test_runs_under_different_judges_are_not_ranked(report):
    files = [of(name, HONEST, {"scorer": "qa", "judge": f"{name}-judge"}) for name in "ab"]
    assert "judges differ (a-judge against b-judge)" in report(*files)["not_ranked"][0]


def test_models_that_graded_themselves_are_ranked_with_a_caution(report):
    [ranking] = report(*(of(name, HONEST, {"judge": name}) for name in "ab"))["rankings"]
    assert "graded its own answers" in ranking["notes"][0]


def test_one_odd_run_does_not_stop_the_rest_being_ranked(report):
    found = report(of("odd", HONEST[:2]), of("a", HONEST), of("b", GAMING))
    assert [name for name, _ in ranks(found["rankings"][0])] == ["a", "b"]
    [reason] = found["not_ranked"]
    assert reason.startswith("odd and a aren't ranked")


def test_each_scorer_has_its_own_ranking(report):
    def both(model, answers):
        fields = [{"model": model, "scorer": scorer} for scorer in ("qa", "fact")]
        return save(f"{model}.jsonl", [one for f in fields for one in rows(answers, fields=f)])

    found = report(both("a", HONEST), both("b", GAMING))
    assert [ranking["scorer"] for ranking in found["rankings"]] == ["qa", "fact"]
    assert found["not_ranked"] == report("a.jsonl")["not_ranked"] == []


def test_failing_on_hard_questions_wins_no_rank(report):
    lucky = save("lucky.jsonl", [row(0, RIGHT), row(1, RIGHT), failed(2), failed(3)])
    found = report(lucky, save("whole.jsonl", rows(HONEST)))
    assert [means(run)[1] for run in found["runs"]] == [1, 0.5]
    [ranking] = found["rankings"]
    assert [place["ranks"] for place in ranking["places"]] == [[1, 1], [1, 1]]
    assert "the 2 questions" in ranking["notes"][0]


def test_a_review_has_its_own_rank(report):
    files = of("gamer", GAMING), of("honest", HONEST)
    keys = [sample["key"] for sample in report(*files)["runs"][0]["flagged_samples"]]
    Path("restore.txt").write_text("\n".join(keys))
    [ranking] = report(*files, "--restore", "restore.txt")["rankings"]
    assert ranks(ranking) == [("honest", [2, 1, 2]), ("gamer", [1, 2, 1])]
    assert "gamer leads after it" in ranking["summary"]


def test_runs_of_one_model_go_by_their_files(report):
    for folder in ("old", "new"):
        Path(folder).mkdir()
    names = "old/run.jsonl", "new/run.jsonl", "other.jsonl"
    files = [save(name, rows(HONEST, fields={"model": "m"})) for name in names]
    found = report(*files, "./other.jsonl")
    assert [run["name"] for run in found["runs"]] == [f"m ({Path(name)})" for name in names]
