import sqlite3
import threading
import time
from contextlib import closing

import pytest

from cfe_guard import Case, Guard, Item, Judgement
from cfe_guard._files import InputError
from cfe_guard._judges._budget import BudgetExceeded
from cfe_guard._tools import Job, Runner, Stopped, Subject, Written


def jobs(keys, work=lambda key: None, calls=1, tokens=0):
    def write(key):
        work(key)
        return Written(text=str(key), calls=calls, input_tokens=tokens)

    return [
        Job(key, lambda key=key: write(key), Written, most_calls=calls, lasting=True)
        for key in keys
    ]


def run(jobs, **settings):
    with Runner(**settings) as runner:
        return runner.run(jobs)


def test_outcomes_come_in_order_and_concurrency_is_reached_but_not_passed():
    together, active, peaks = threading.Barrier(3, timeout=10), set(), []

    def work(key):
        active.add(key)
        peaks.append(len(active))
        if key:  # the first job runs alone
            together.wait()
        time.sleep(0.002 * (2 - key % 3))
        active.remove(key)

    outcomes = run(jobs(range(13), work), concurrency=3)
    assert [outcome.text for outcome in outcomes] == [str(key) for key in range(13)]
    assert max(peaks) == 3


def test_equal_jobs_are_paid_for_once(tmp_path):
    paid = []
    assert len(run(jobs([1, 2, 2, 1], paid.append), store=tmp_path / "s")) == 4
    with Runner(store=tmp_path / "s") as runner:
        said = runner.estimate(jobs([1, 2, 3, 3], calls=4))
    assert "3 are saved or repeats. The rest need 1 to 4 calls" in said
    run(jobs([3, 2, 1], paid.append), store=tmp_path / "s")
    assert paid == [1, 2, 3]


@pytest.mark.parametrize("cap", [{"max_calls": 10}, {"max_tokens": 350}])
def test_a_cap_is_never_passed_and_a_rerun_goes_on(tmp_path, cap):
    paid, settings = [], {"store": tmp_path / "s", "concurrency": 8, **cap}
    with pytest.raises(Stopped, match="allowed are spent"):
        run(jobs(range(6), paid.append, calls=3, tokens=100), **settings)
    assert sorted(paid) == [0, 1, 2]
    assert len(run(jobs(range(6), paid.append, calls=3, tokens=100), **settings)) == 6
    assert sorted(paid) == list(range(6))


def test_a_token_cap_that_cannot_work_says_so():
    with pytest.raises(Stopped, match="doesn't report its tokens"):
        run(jobs(range(3)), max_tokens=1000)


def raising(error, keys):
    def work(key):
        if key in keys:
            raise error

    return work


def test_a_failure_is_reported_without_its_message_and_tried_again(tmp_path):
    work = raising(OSError("bad key sk-0123456789"), {1})
    outcomes = run(jobs(range(3), work), store=tmp_path / "s")
    assert outcomes[1].message.startswith("OSError, from test_runner.py, line ")
    paid = []
    run(jobs(range(3), paid.append), store=tmp_path / "s")
    assert paid == [1]


@pytest.mark.parametrize(
    ("error", "first", "message"),
    [
        (OSError("401"), 0, "3 times in a row: OSError"),
        (OSError("503"), 5, "20 times in a row"),
        (BudgetExceeded("cap"), 5, "BudgetExceeded"),
    ],
)
def test_a_judge_that_keeps_failing_stops_the_run(error, first, message):
    with pytest.raises(Stopped, match=message):
        run(jobs(range(100), raising(error, range(first, 100))))


def test_jobs_under_way_are_saved_when_the_caller_is_interrupted(tmp_path):
    paid = []

    def interrupted(started):
        yield from started
        while len(paid) < 4:
            time.sleep(0.001)
        raise KeyboardInterrupt

    slow = jobs(range(4), lambda key: (paid.append(key), time.sleep(0.05)))
    with pytest.raises(KeyboardInterrupt):
        run(slow, store=tmp_path / "s", track=interrupted)
    run(jobs(range(4), paid.append), store=tmp_path / "s")
    assert sorted(paid) == [0, 1, 2, 3]


@pytest.mark.parametrize(
    ("script", "message"),
    [
        (None, "not a database"),
        ("CREATE TABLE accounts (name)", "another program"),
        ("PRAGMA user_version = 99", "newer cfe-guard"),
    ],
)
def test_a_file_that_is_not_a_store_is_left_alone(tmp_path, script, message):
    path = tmp_path / "file"
    if script:
        with closing(sqlite3.connect(path)) as db:
            db.execute(script)
    else:
        path.write_text("my notes " * 50)
    before = path.read_bytes()
    with pytest.raises(InputError, match=message):
        Runner(store=path)
    assert path.read_bytes() == before


def zero_a_page(data):
    middle = len(data) // 8192 * 4096
    return data[:middle] + bytes(4096) + data[middle + 4096 :]


@pytest.mark.parametrize("damage", [zero_a_page, lambda data: data[: len(data) * 3 // 4]])
def test_a_damaged_store_is_set_aside_and_its_readable_results_are_kept(tmp_path, damage):
    keys, path, paid = [f"{n:0500}" for n in range(200)], tmp_path / "s", []
    run(jobs(keys), store=path)
    path.write_bytes(damaged := damage(path.read_bytes()))
    with pytest.warns(UserWarning, match="is damaged"):
        outcomes = run(jobs(keys, paid.append), store=path)
    assert [outcome.text for outcome in outcomes] == keys
    assert len(paid) < 100
    assert [old.read_bytes() for old in tmp_path.glob("s.damaged-??????")] == [damaged]


def test_a_damaged_row_is_paid_for_again(tmp_path):
    path, paid = tmp_path / "s", []
    run(jobs(["first", "second"]), store=path)
    path.write_bytes(path.read_bytes().replace(b'"first"', b"\xff" * 7))
    with pytest.warns(UserWarning, match="are damaged"):
        run(jobs(["first", "second"], paid.append), store=path)
    assert paid == ["first"]


def test_a_cap_below_the_worst_case_lets_a_cheap_answer_through():
    case = Case(question="Capital of Peru?", answer="It is Lima, on the coast.", reference="Lima")
    job = Subject.of(lambda case: case.reference in case.answer).grading(Guard(), case)
    [result] = run([job], max_calls=6)
    assert (job.most_calls > 6, result.verdict) == (True, "correct")


def test_a_costly_answer_is_stopped_at_the_cap_and_not_saved(tmp_path):
    paid = []

    def judge(case):
        paid.append(case)
        return Judgement.from_items([Item(f"Names drug {n}", True, 1) for n in range(20)])

    guard = Guard(checker=lambda prompt: paid.append(prompt) or "?", enforce=False)
    answer = "\n".join(
        f"Sentence number {n} is about something else entirely." for n in range(2000)
    )
    job = Subject.of(judge).grading(guard, Case(question="Which drugs?", answer=answer))
    with pytest.raises(Stopped, match="ran out"):
        run([job], max_calls=7, store=tmp_path / "s")
    assert len(paid) == 7
    assert run([job], store=tmp_path / "s")[0].calls > 7
