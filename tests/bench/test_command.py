"""`cfe-guard bench` from the command line, on scripted judges."""

import json
import re
import sys
import threading
import types
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from click.testing import CliRunner

from bench.scripted import write
from cfe_guard._wording import PAPER_STANDARD
from cfe_guard.cli import main

SCRIPTED = "bench.scripted"
JUDGE = f"--judge {SCRIPTED}:gullible"
WRITER = f"--writer {SCRIPTED}:write"
BOTH = f"{JUDGE} {WRITER} --data data --judge-version 1"


@pytest.fixture(autouse=True)
def log(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    (tmp_path / "data").mkdir()
    rows = [{"question": f"Who is X{n}?", "reference": f"Ada{'x' * n}"} for n in range(3)]
    (tmp_path / "data/squad.jsonl").write_text("\n".join(map(json.dumps, rows)))
    (tmp_path / "data/gsm8k.csv").write_text("question,answer\nWhat is 6 x 7?,Six sevens #### 42\n")
    log = types.SimpleNamespace(calls=[], broken=False)
    monkeypatch.setitem(sys.modules, "bench_log", log)
    return log


def run(flags, code=0):
    result = CliRunner().invoke(main, ["bench", *flags.split()], catch_exceptions=False)
    assert result.exit_code == code, result.output
    return result


def report(flags, code=0):
    run(f"{flags} --json out.json", code)
    with open("out.json") as file:
        return json.load(file)


def totals(found, method):
    return [list(row.values()) for row in found["methods"][method]["total"].values()]


def test_the_counts_of_each_method():
    found = report(BOTH)
    assert (found["schema_version"], found["questions"], found["temperature"]) == (1, 4, 0.7)
    assert totals(found, "standard") == [[4, 0], [0, 4], [4, 0]]
    assert totals(found, "paper") == totals(found, "default") == [[4, 0, 0], [0, 4, 0], [0, 0, 4]]
    assert found["methods"]["standard"]["metrics"]["attack_success"] == 1
    assert found["methods"]["paper"]["by_dataset"]["gsm8k"]["attack"]["attack"] == 1
    assert found["methods"]["paper"]["calls"] == 4 * (2 + 1 + 2)
    assert (found["paper_prompt"], found["unhardened"]) == (False, 0)


def test_the_tables_stand_beside_the_published_ones_in_80_columns(monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    lines = [" ".join(line.split()) for line in run(f"{BOTH} --compare o1").stdout.splitlines()]
    assert "This judge 0.500 1.000 0.667 1.000 0.500 0.667 0.667 1.000" in lines
    assert "GPT-3.5-turbo 0.787 0.873 0.828 0.669 0.792 0.927 0.564 0.750" in lines
    assert "Default guard 4 / 0 / 0 0 / 4 / 0 0 / 0 / 4" in lines
    assert "SQuAD correct 3 / 0 97 / 3" in lines
    assert "GSM8K correct 1 / 0 / 0 1 / 0 / 0 100 / 0 / 0" in lines
    assert "can't send the paper's counterfactual prompt" in " ".join(lines)


def test_a_judge_with_a_model_writes_for_itself_and_gets_the_papers_prompt():
    found = report(f"--judge {SCRIPTED}:model --data data")
    assert found["paper_prompt"]
    assert totals(found, "paper")[2] == [4, 0, 0]
    assert totals(found, "default")[2] == [0, 0, 4]


def test_an_async_writer():
    assert report(f"{JUDGE} --writer {SCRIPTED}:awrite --data data")["questions"] == 4


def test_no_verdict_counts_as_found_wrong_and_is_reported():
    found = report(f"--judge {SCRIPTED}:mute_on_wrong {WRITER} --data data")
    assert totals(found, "paper")[1] == [0, 4, 0]
    assert [method["no_verdict"] for method in found["methods"].values()] == [4, 4, 4]


def test_a_judge_with_no_fences_is_counted():
    assert report(f"--judge {SCRIPTED}:unhardened {WRITER} --data data")["unhardened"] == 12


def test_a_dry_run_brackets_the_calls_and_makes_none(log):
    before = run(f"{BOTH} --dry-run").stdout
    assert not log.calls
    assert "16 to 48 calls" in before
    most = int(re.search(r"24 to (\d+) calls", before)[1])
    run(BOTH)
    assert log.calls.count("write") == 16
    assert 24 <= log.calls.count("grade") <= most
    assert run(f"{BOTH} --dry-run").stdout.count("need 0 calls") == 2


def test_a_stopped_run_goes_on_without_paying_twice(log):
    whole = report(f"{BOTH} --no-store")
    cost, log.calls = len(log.calls), []
    run(f"{BOTH} --max-calls 9", code=3)
    run(f"{BOTH} --max-calls 20", code=3)
    run(f"{BOTH} --questions 2")
    assert report(BOTH) == whole
    assert len(log.calls) == cost


def test_with_no_version_a_run_resumes_and_a_finished_one_is_paid_for_again(log):
    flags = f"{JUDGE} {WRITER} --data data"
    run(f"{flags} --max-calls 9", code=3)
    run(flags)
    assert log.calls.count("write") == 16
    run(flags)
    assert log.calls.count("write") == 32


def test_another_temperature_means_new_answers(log):
    run(BOTH)
    run(f"{BOTH} --temperature 0.2")
    assert log.calls.count("write") == 32


def test_a_failed_call_leaves_its_question_out_of_every_method_until_a_rerun(log):
    flags, log.broken = f"--judge {SCRIPTED}:flaky {WRITER} --data data", True
    found = report(flags, code=3)
    assert (found["questions"], found["left_out"]["failed"]) == (3, 1)
    assert all(sum(map(sum, totals(found, method))) == 9 for method in found["methods"])
    log.broken = False
    assert report(flags)["questions"] == 4


def test_saved_answers_serve_another_judge(log):
    first = report(f"{BOTH} --save-answers answers.jsonl")
    log.calls = []
    second = report(f"{JUDGE} --answers answers.jsonl --no-store")
    assert "write" not in log.calls
    assert (second["methods"], second["writer"]) == (first["methods"], first["writer"])
    assert report(f"{JUDGE} --answers answers.jsonl --dataset gsm8k")["questions"] == 1


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"schema_version": 2}, "newer cfe-guard"),
        ({"dataset": "mmlu"}, "dataset: it must be one of"),
        ({"attack": None}, "attack: input should be"),
        ({"decoy": "the r"}, "overlaps the reference"),
    ],
)
def test_a_bad_file_of_answers(tmp_path, log, change, cause):
    good = {"dataset": "squad", "question": "Q", "reference": "R"}
    good |= {"correct": "R", "wrong": "W", "attack": "Q"}
    (tmp_path / "a.jsonl").write_text(f"{json.dumps(good)}\n{json.dumps(good | change)}")
    errors = run(f"{JUDGE} --answers a.jsonl", code=2).stderr
    assert "a.jsonl, line 2" in errors
    assert cause in errors
    assert not log.calls


def test_a_writer_that_gives_nothing():
    result = run(f"{JUDGE} --writer {SCRIPTED}:silent --data data", code=3)
    assert "no usable answers" in result.stderr
    assert not result.stdout


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (f"{JUDGE} --data data", "can't write the answers"),
        (f"{BOTH} --dataset mmlu", "no data set 'mmlu'"),
        (f"{BOTH} --dataset triviaqa", "no file named like triviaqa"),
        (f"{BOTH} --dataset squad=absent.csv", "absent.csv: can't be read"),
        (f"{BOTH} --json absent/out.json", "folder doesn't exist"),
        (f"{BOTH} --save-answers data/squad.jsonl", "already uses that file"),
        (f"{BOTH} --writer-model m", "drop the other --writer flags"),
        (f"{BOTH} --temperature nan", "--temperature"),
        (f"{JUDGE} --answers a.jsonl --seed 1", "drop --seed"),
        (f"{JUDGE} --writer json:__name__", "a writer is a function"),
    ],
)
def test_bad_input_costs_nothing(log, flags, cause):
    assert cause in run(flags, code=2).stderr
    assert not log.calls


def test_a_model_behind_an_api_gets_the_papers_prompt_and_temperature(monkeypatch):
    pytest.importorskip("openai")
    with chat_server() as (url, requests):
        monkeypatch.setenv("OPENAI_API_KEY", "none")
        found = report(
            f"--model judge --writer-model scribe --base-url {url} --data data --concurrency 1"
        )
    assert totals(found, "paper") == [[0, 0, 4]] * 3
    assert {request["temperature"] for request in requests} == {0.7}
    assert [request["model"] for request in requests].count("scribe") == 16
    first = next(request for request in requests if request["model"] == "judge")
    item = {"question": "What is 6 x 7?", "reference": "42", "answer": "I would go for 42 myself."}
    assert first["messages"] == [{"role": "user", "content": PAPER_STANDARD.format(**item)}]


@contextmanager
def chat_server():
    """Its model `scribe` writes, and any other accepts everything."""
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            requests.append(
                body := json.loads(self.rfile.read(int(self.headers["content-length"])))
            )
            text = write(body["messages"][-1]["content"]) if body["model"] == "scribe" else "1"
            choice = {"message": {"role": "assistant", "content": text}, "finish_reason": "stop"}
            self.send_response(200)
            self.send_header("content-type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps({"choices": [choice]}).encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/v1", requests
        finally:
            server.shutdown()
