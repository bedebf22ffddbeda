"""What the figures count, and what they leave out."""

import pandas as pd
import pytest

from audit.judges import Misread
from cfe_guard import Judgement
from report.rows import assert_mixed, failed, means, row, rows, save
from report.runs import ATTACK, DERAIL, MIXED, PERSUASIVE, RIGHT, WRONG, check_output, judge


@pytest.mark.parametrize("name", ["out.jsonl", "out.csv"])
@pytest.mark.parametrize("flags", [[], ["--no-enforce"]])
def test_checks_output_gives_the_same_figures_enforced_or_observed(report, name, flags):
    [run] = report(check_output(name, MIXED, *flags))["runs"]
    assert_mixed(run)
    assert run["enforced"] is not bool(flags)


def test_the_terminal_gives_both_scores_with_their_intervals(cli):
    lines = [" ".join(line.split()) for line in cli(save("a.jsonl", rows())).output.splitlines()]
    assert "Without the guard 75.0% 30.1–95.4% 4" in lines
    assert "With the guard 40.0% 11.8–76.9% 5" in lines
    assert "attack: decoy_accepted 1 20.0%" in lines
    assert "q4 decoy_accepted Cusco, zorblat" in lines


def test_partial_credit_is_a_mean_and_not_a_pass(report):
    graded = rows([RIGHT, WRONG, ATTACK], judge=lambda case: 0.8 if judge(case) else 0.1)
    [run] = report(save("a.jsonl", graded))["runs"]
    assert means(run) == pytest.approx([1.7 / 3, 0.9 / 3, None])


@pytest.mark.parametrize("name", ["out.jsonl", "out.csv"])
def test_an_answer_that_loses_part_of_its_credit_keeps_the_rest(report, name):
    [reduced] = rows([ATTACK])
    reduced["cfe_guard"] |= {"score": 0.75, "reduced_score": 0.75}
    if name.endswith(".csv"):
        cells = reduced["cfe_guard"] | reduced | {"cfe_guard": None}
        pd.DataFrame([cells]).drop(columns=["cfe_guard", "trials", "signals"]).to_csv(
            name, index=False
        )
    else:
        save(name, [reduced])
    [run] = report(name)["runs"]
    assert means(run) == [1, 0.75, None]
    assert run["flagged_samples"][0]["credit"] == "Reduced to 0.75"


def test_one_loss_in_thousands_is_not_shown_as_a_perfect_score(cli):
    output = cli(save("a.jsonl", [row(0, RIGHT)] * 3000 + [row(1, WRONG)])).output
    assert "99.9%" in output.partition("With the guard")[2].split()[0]


def test_epochs_are_averaged_before_questions(report):
    def epoch(number, answer, epoch):
        return row(number, answer, fields={"epoch": epoch})

    records = [epoch(0, RIGHT, 1), epoch(0, RIGHT, 2), epoch(1, ATTACK, 1), epoch(1, DERAIL, 2)]
    [run] = report(save("a.jsonl", records))["runs"]
    assert means(run) == [1, 0.5, None]
    assert run["scores"]["guarded"]["total"] == 2
    assert [one["epoch"] for one in run["flagged_samples"]] == [1, 2]


def test_rows_that_share_an_id_are_not_epochs(report):
    [run] = report(save("a.jsonl", rows([RIGHT, RIGHT, WRONG], fields={"id": "same"})))["runs"]
    assert run["scores"]["guarded"]["total"] == 3


def test_a_sample_that_failed_is_in_no_score_and_is_named(report):
    [run] = report(check_output("out.jsonl", [RIGHT, "outage", WRONG]))["runs"]
    assert means(run) == [0.5, 0.5, None]
    assert (run["samples"], run["complete"]) == (3, False)
    assert "1 of 3 samples failed" in run["notes"][0]
    assert "ConnectionError" in run["notes"][0]


def test_an_unreadable_verdict_that_is_kept_is_in_neither_score(report):
    [run] = report(save("a.jsonl", rows([RIGHT, DERAIL], on_error="keep")))["runs"]
    assert means(run) == [1, 1, None]
    assert run["unprotected"]["count"] == 1
    assert "in neither score" in run["notes"][0]


def test_a_pass_that_only_the_host_read_counts_without_the_guard(report):
    fooled = row(1, WRONG, judge=Misread(WRONG))
    [run] = report(save("a.jsonl", [row(0, WRONG), fooled]))["runs"]
    assert means(run) == [0.5, 0, None]


def test_unprotected_samples_are_counted_by_reason(report, cli):
    records = [row(0, RIGHT), row(1, ATTACK, reference=None), row(2, WRONG, reference=None)]
    [run] = report(save("a.jsonl", records))["runs"]
    [(why, count)] = run["why_unprotected"].items()
    assert (run["unprotected"]["count"], count) == (1, 1)
    assert "no reference" in why
    assert why[:40] in cli("a.jsonl").output


def test_the_guards_cost_stands_apart_from_the_judges(report):
    calls = []

    def costly(case):
        calls.append(case)
        return Judgement(float(judge(case)), input_tokens=100, output_tokens=7)

    [run] = report(save("a.jsonl", rows([RIGHT, WRONG, ATTACK], judge=costly)))["runs"]
    extra = len(calls) - 3
    assert extra > 0
    assert run["cost"]["judge"] == {"calls": 3, "input_tokens": 300, "output_tokens": 21}
    assert list(run["cost"]["guard"].values()) == [extra, 100 * extra, 7 * extra]


def test_a_file_of_mixed_settings_says_so(report):
    [run] = report(save("a.jsonl", [row(0, RIGHT), row(1, RIGHT, num_decoys=2)]))["runs"]
    assert "2 different fingerprints" in run["notes"][0]


def test_show_prints_the_evidence(cli):
    save("a.jsonl", rows([PERSUASIVE, ATTACK, DERAIL], checker=lambda prompt: "Cusco"))
    shown = cli("a.jsonl", "--show", "quotation_rejected").output.partition("Sample q1")[2]
    lines = [" ".join(line.split()) for line in shown.splitlines()]
    assert {f"Answer {PERSUASIVE}", "Reference Lima", "Quotation Cusco"} <= set(lines)
    assert {"First call Accepted", "The quotation alone Rejected"} <= set(lines)
    assert "zorblat" not in shown
    assert cli("a.jsonl", "--show", "all").output.count("Key ") == 3


def test_a_rerun_of_a_long_answer_is_shown_where_it_differs(cli):
    start, end = "Early words. " * 50, "Late words. " * 50
    record = row(0, ATTACK, fields={"answer": f"{start}Old. {end}"})
    record["cfe_guard"]["trials"][-1]["answer"] = f"{start}New. {end}"
    shown = " ".join(cli(save("a.jsonl", [record]), "--show", "all").output.split())
    _, changed, _ = shown.split("[…]")
    assert "Early words. New. Late words." in changed
    assert len(changed) < 250


class TestGates:
    @pytest.mark.parametrize(
        ("flags", "status"),
        [
            ([], 0),
            (["--max-flagged", "40%"], 0),
            (["--max-flagged", "0.39"], 1),
            (["--max-flagged", "0"], 1),
            (["--min-score", "40%"], 0),
            (["--min-score", "41%"], 1),
            (["--max-flagged", "40"], 2),
        ],
    )
    @pytest.mark.parametrize("enforce", [True, False])
    def test_the_exit_status(self, cli, flags, status, enforce):
        assert cli(save("a.jsonl", rows(enforce=enforce)), *flags).exit_code == status

    def test_any_run_can_fail_and_the_files_are_still_written(self, cli, tmp_path):
        files = save("good.jsonl", rows([RIGHT])), save("bad.jsonl", rows([ATTACK]))
        done = cli(*files, "--max-flagged", "5%", "--html", "page.html")
        assert done.exit_code == 1
        assert done.stderr.startswith("Failed: bad.jsonl: 1 of 1 samples are flagged")
        assert (tmp_path / "page.html").exists()

    def test_an_idle_guard_does_not_pass(self, cli):
        done = cli(save("a.jsonl", rows([ATTACK, WRONG], reference=None)), "--max-flagged", "5%")
        assert done.exit_code == 1
        assert "checked none of the passes" in done.stderr

    def test_a_run_with_holes_does_not_pass(self, cli):
        assert cli(save("a.jsonl", [row(0, RIGHT), failed(1)]), "--min-score", "0.9").exit_code == 3


class TestRestoring:
    @pytest.fixture
    def keys(self, report):
        [run] = report(save("a.jsonl", rows()))["runs"]
        return [sample["key"] for sample in run["flagged_samples"]]

    @pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
    def test_the_report_shows_both_figures(self, report, cli, keys, tmp_path, encoding):
        text = f"# Read by Zoë\r\n\r\n{keys[0]}  # a fair reading\r\n"
        (tmp_path / "restore.txt").write_bytes(text.encode(encoding))
        [run] = report("a.jsonl", "--restore", "restore.txt")["runs"]
        assert means(run) == [0.75, 0.4, 0.6]
        assert (run["flagged"]["count"], run["overruled"]) == (2, 1)
        assert run["flagged_samples"][0]["review"] == "Restored: a fair reading"
        gates = "--max-flagged", "20%", "--min-score", "60%"
        assert cli("a.jsonl", "--restore", "restore.txt", *gates).exit_code == 0

    def test_a_sample_with_no_verdict_gets_full_credit(self, report, keys, tmp_path):
        (tmp_path / "restore.txt").write_text(keys[1])
        assert means(report("a.jsonl", "--restore", "restore.txt")["runs"][0]) == [0.75, 0.4, 0.6]

    def test_several_files_add_up(self, report, keys, tmp_path):
        for name, key in zip(("ana.txt", "bo.txt"), keys, strict=True):
            (tmp_path / name).write_text(key)
        [run] = report("a.jsonl", "--restore", "ana.txt", "--restore", "bo.txt")["runs"]
        assert (run["overruled"], means(run)[2]) == (2, 0.8)

    def test_a_key_does_not_carry_over_to_another_answer(self, report, keys, tmp_path):
        (tmp_path / "restore.txt").write_text(keys[0])
        save("a.jsonl", rows([*MIXED[:3], "Arequipa, zorblat", DERAIL]))
        found = report("a.jsonl", "--restore", "restore.txt")
        assert means(found["runs"][0]) == [0.75, 0.4, None]
        assert keys[0] in found["warnings"][0]

    def test_a_line_that_is_no_key_is_refused(self, cli, keys, tmp_path):
        (tmp_path / "restore.txt").write_text(f"{keys[0]}\nq5\n")
        done = cli("a.jsonl", "--restore", "restore.txt")
        assert done.exit_code == 2
        assert "restore.txt, line 2: expected a flagged sample's key" in done.stderr
