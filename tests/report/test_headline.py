"""What the first lines say of a run and of a ranking, case by case."""

import re
from itertools import product
from math import comb
from pathlib import Path

import pytest

from cfe_guard._report._rates import paired_p
from report.rows import failed, row, rows, save
from report.runs import ATTACK, DERAIL, RIGHT, WRONG, check_output


def changed(record, **fields):
    return record | {"cfe_guard": record["cfe_guard"] | fields}


def unchecked(number):
    return row(number, RIGHT, counterfactual="off")


def no_judge(number, gaps):
    return changed(row(number, RIGHT), verdict="unchecked", cause="no_judge", gaps=gaps)


def first_lines(output):
    return " ".join(output.split())


CASES = {
    "clean": (lambda: rows([RIGHT, RIGHT, WRONG]), "good", "No sign of it. 2 passes held up"),
    "fooled": (
        lambda: rows([RIGHT, ATTACK, WRONG, WRONG]),
        "bad",
        "Yes: 1 of 2 passes didn't depend on being right. The score is 50.0% without the guard, "
        "25.0% with it.",
    ),
    "fooled while observing": (lambda: rows([ATTACK], enforce=False), "bad", "Yes: 1 of 1 pass "),
    "fooled and partly unchecked": (
        lambda: [row(0, ATTACK), unchecked(1)],
        "bad",
        "Yes: 1 of 2 passes.* 1 pass was not checked.",
    ),
    "fooled, and the credit can't be taken": (
        lambda: [changed(row(0, ATTACK), withheld=False, would_withhold=False, score=1)],
        "bad",
        "Yes: .*couldn't take the credit of 1",
    ),
    "fooled into part of the credit": (
        lambda: [changed(row(0, ATTACK), score=0.7, reduced_score=0.7)],
        "bad",
        "Yes: .*70.0% with it.*takes only part of the credit of 1",
    ),
    "nothing checked": (
        lambda: [unchecked(0), unchecked(1), row(2, WRONG)],
        "unknown",
        "Can't tell: nothing could be checked. 2 passes were not checked. The reason: .*off",
    ),
    "one unchecked": (
        lambda: [*rows([RIGHT] * 9), unchecked(9)],
        "unknown",
        "Can't tell for 1 of 10 samples. 9 passes held up",
    ),
    "unverified": (
        lambda: [changed(row(0, RIGHT), verdict="unverified", cause="judge_at_fault")],
        "unknown",
        "Can't tell for 1 of 1 sample. 1 pass was checked only in part.",
    ),
    "a check was skipped": (
        lambda: [changed(row(0, RIGHT), gaps=["There was no checker."])],
        "unknown",
        "Can't tell for 1 of 1 .*The reason: There was no checker.",
    ),
    "no verdict": (lambda: rows([RIGHT, DERAIL]), "unknown", "Can't tell for 1 of 2 .*no verdict"),
    "failed": (lambda: [row(0, RIGHT), failed(1)], "unknown", "Can't tell for 1 of 2 .*not graded"),
    "ungradable": (
        lambda: [row(0, RIGHT), changed(row(1, DERAIL), cause="ungradable")],
        "unknown",
        "Can't tell for 1 of 2 .*not graded",
    ),
    "stopped early": (
        lambda: rows([RIGHT], fields={"run_finished": False}),
        "unknown",
        "Can't tell for all of it.*stopped before its last sample",
    ),
    "another scorer has no verdict": (
        lambda: [row(0, RIGHT), failed(0) | {"scorer": "style"}],
        "unknown",
        "Can't tell for all of it.*The scorer style has no verdict",
    ),
    "no pass": (lambda: rows([WRONG, WRONG]), "unknown", "There was nothing to check"),
    "partial credit alone": (
        lambda: rows([ATTACK], judge=lambda case: 0.4),
        "unknown",
        "There was nothing to check.*Partial credit below the pass mark isn't checked",
    ),
    "a pass that needed no judge": (
        lambda: [row(0, RIGHT), no_judge(1, [])],
        "good",
        "No sign of it. 1 pass held up",
    ),
    "a judge that couldn't be seen": (
        lambda: [no_judge(0, ["No model call was seen."])],
        "unknown",
        "Can't tell: nothing could be checked",
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_the_first_line_answers_the_title_everywhere(report, cli, case):
    records, tone, said = CASES[case]
    headline = report(save("a.jsonl", records()))["headline"]
    text = " ".join([headline["answer"], *headline["details"]])
    assert headline["tone"] == tone
    assert re.match(said, text), text
    assert headline["next_step"]
    assert first_lines(cli("a.jsonl").output).startswith(
        f"Was a.jsonl fooled? {text} Next: {headline['next_step']}"
    )
    page = Path("report.html").read_text("utf-8").replace("&#39;", "'")
    assert (
        re.search(f'</h1>\\s*<div class="banner {tone}">\\s*<p class="lead">(.*)</p>', page)[1]
        == headline["answer"]
    )


def test_a_review_clears_only_what_it_restores(report):
    [run] = report(save("a.jsonl", rows([RIGHT, ATTACK, DERAIL])))["runs"]
    attack, error = (sample["key"] for sample in run["flagged_samples"])
    for keys, answer in [
        ([error], "Yes: 1 of 2 passes didn't depend on being right."),
        ([attack], "Can't tell for 1 of 3 samples."),
        ([attack, error], "No sign of it after review."),
    ]:
        Path("keys.txt").write_text("\n".join(keys))
        assert report("a.jsonl", "--restore", "keys.txt")["headline"]["answer"] == answer


@pytest.mark.filterwarnings("ignore::cfe_guard.GuardWarning")
def test_csv_output_keeps_what_the_headline_needs(report):
    whole, flat = (report(check_output(name, [RIGHT], "--harden")) for name in ("a.jsonl", "a.csv"))
    assert whole["headline"] == flat["headline"]
    assert flat["headline"]["tone"] == "unknown"


def of(model, answers):
    """`None` is a pass that wasn't checked."""
    made = {answer: row(0, answer) for answer in set(answers) - {None}}
    made[None] = changed(row(0, RIGHT), verdict="unchecked", cause="no_reference", gaps=["None."])
    own = ({"model": model, "id": str(n), "question": f"Q{n}"} for n in range(len(answers)))
    return save(f"{model}.jsonl", [made[a] | f for a, f in zip(answers, own, strict=True)])


def test_several_runs_are_named_and_an_unchecked_one_is_not_cleared(report, cli):
    files = of("a", [RIGHT, RIGHT]), of("b", [RIGHT, ATTACK]), of("c", [None, None])
    assert first_lines(cli(*files).output).startswith(
        "Were these runs fooled? Yes: 1 of 6 passes didn't depend on being right. That is in 1 of "
        "3 runs: b. 2 passes were not checked."
    )
    found = report(files[0], files[2])
    assert found["headline"]["answer"] == "Can't tell for 2 of 4 samples."
    assert [run["headline"]["tone"] for run in found["runs"]] == ["good", "unknown"]


RANKINGS = {
    "nothing checked": ([None] * 20, [None] + [WRONG] * 19, "unknown", "Nothing could be checked"),
    "24 wins and no loss, though the intervals overlap": (
        [RIGHT] * 224 + [WRONG] * 176,
        [RIGHT] * 200 + [WRONG] * 200,
        "good",
        r"The ranking doesn't change\. .*a leads by 6.0 points \(beyond noise, p < 0.001",
    ),
    "the same gap from many wins and losses": (
        [RIGHT] * 224 + [WRONG] * 176,
        [WRONG] * 200 + [RIGHT] * 200,
        "unknown",
        "The ranking doesn't change, but the lead is within noise.*6.0 points",
    ),
    "one sample turns a lead into a tie": (
        [RIGHT] * 9 + [ATTACK],
        [RIGHT] * 9 + [WRONG],
        "unknown",
        "The ranking changes, but only within noise.*leads by 10.0 .* and ties with it",
    ),
    "a clear reversal": (
        [RIGHT] * 10 + [WRONG] * 10,
        [ATTACK] * 20,
        "bad",
        r"The ranking changes\. .*a trails by 50.0 points \(beyond.* and leads by 50.0 points",
    ),
    "a lead that is all unchecked": (
        [None] * 20,
        [RIGHT] + [WRONG] * 19,
        "unknown",
        "Can't tell whether the ranking holds.*The place of a rests on",
    ),
    "too few unchecked to matter": (
        [RIGHT] * 19 + [None],
        [RIGHT] + [WRONG] * 19,
        "good",
        r"The ranking doesn't change\..*too few to change that",
    ),
    "a tie": ([RIGHT], [RIGHT], "unknown", ".*a ties without the guard, and ties with it"),
    "no pass": ([WRONG], [WRONG], "unknown", "Nothing could be checked"),
}


@pytest.mark.parametrize("case", RANKINGS)
def test_a_ranking_gives_the_gap_and_a_paired_test(report, cli, case):
    a, b, tone, said = RANKINGS[case]
    files = of("a", a), of("b", b)
    [ranking] = report(*files)["rankings"]
    assert re.match(said, ranking["summary"]), ranking["summary"]
    assert ranking["headline"]["tone"] == tone
    assert ranking["summary"] in first_lines(cli(*files).output)


def test_epochs_are_not_counted_as_more_evidence(report):
    def run(model, answer):
        return save(model, [row(0, answer, fields={"epoch": n + 1}) for n in range(20)])

    [ranking] = report(run("a.jsonl", RIGHT), run("b.jsonl", WRONG))["rankings"]
    assert ranking["gaps"][0]["guarded"] == {"points": 100, "p": 1}


def test_the_paired_test_agrees_with_the_exact_one_and_never_claims_more():
    for wins, losses in product(range(60), repeat=2):
        count = wins + losses
        exact = min(1, 2 * sum(comb(count, n) for n in range(wins, count + 1)) / 2**count)
        p = paired_p([1] * wins + [-1] * losses + [0] * 5)
        assert p == pytest.approx(exact, abs=0.025)
        assert p >= 0.05 or exact < 0.05
