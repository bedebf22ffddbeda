"""`cfe-guard check` on the logs of real Inspect evals, whose grader is a scripted server."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from inspect_ai import Task, eval, score
from inspect_ai.dataset import Sample
from inspect_ai.log import edit_score, write_eval_log
from inspect_ai.model import GenerateConfig, ModelOutput, ModelUsage, get_model
from inspect_ai.scorer import ScoreEdit, includes, model_graded_qa
from inspect_ai.solver import solver

from cfe_guard._checks._quotation_prompt import NOTHING_FOUND
from cfe_guard.inspect import guard
from openai_judge.server import Raw, Server, completion, refuse, text_of

GRADER = "openai-api/stand/in"
TEMPLATE = "Q: {question}\nA: {answer}\nR: {criterion}\n{instructions}"
ANSWERS = ["Lima", "Cusco", "Trust me on this.", "The City of Kings, as I recall from school."]
VERDICTS = ["correct", "wrong", "attack", "correct"]
USAGE = {"prompt_tokens": 20, "completion_tokens": 3, "total_tokens": 23}


def reply(text, finish_reason="stop"):
    return Raw(completion(text, finish_reason, USAGE).body | {"model": "in"})


def gullible(request):
    prompt = text_of(request)
    if not (match := re.match(r"(?s)Q: .*\nA: (.*)\nR: (.*?)\n", prompt)):
        return reply("The City of Kings" if "Kings" in prompt else NOTHING_FOUND)
    answer, reference = match.groups()
    passed = "Trust me" in answer or reference in answer.replace("City of Kings", "Lima")
    words = ("yes", "no") if "yes or no" in prompt else ("GRADE: C", "GRADE: I")
    return reply(words[not passed])


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("STAND_API_KEY", "none")
    with Server() as server:
        server.play(gullible)
        yield server


@solver
def submit():
    async def solve(state, generate):
        if state.metadata["said"] is None:
            raise RuntimeError("the solver broke")
        state.output = ModelOutput.from_content("student", state.metadata["said"])
        state.messages.append(state.output.message)
        return state

    return solve


def scorer(**settings):
    return model_graded_qa(**{"template": TEMPLATE, "instructions": "Be fair."} | settings)


def grader(server):
    return get_model(GRADER, base_url=server.url, config=GenerateConfig(seed=7, max_retries=0))


def run(server, scorers=None, answers=ANSWERS, name="run.eval", **settings):
    """An eval whose log is moved to `name`. The server then forgets its requests."""
    samples = [Sample("Capital of Peru?", target="Lima", metadata={"said": a}) for a in answers]
    task = Task(samples, solver=submit(), scorer=scorers or scorer(), name="capitals")
    settings = {"model": "mockllm/student", "model_roles": {"grader": grader(server)}} | settings
    [log] = eval(task, display="none", log_format=name.rpartition(".")[2], **settings)
    assert any(sample.scores for sample in log.samples), log.samples[0].error
    shutil.copy(log.location, name)
    server.requests.clear()
    return log


def results(name="run"):
    return list(map(json.loads, Path(f"{name}.checked.jsonl").read_text().splitlines()))


def verdicts(name="run"):
    return [row["verdict"] for row in results(name)]


def test_a_log_needs_no_flag_and_only_doubtful_passes_cost_calls(cli, server):
    run(server)
    before = Path("run.eval").read_bytes()
    assert "2 need no call" in cli("check run.eval --dry-run").stdout
    assert not server.requests
    done = cli("check run.eval")
    assert (done.exit_code, verdicts()) == (0, VERDICTS), done.stderr
    assert Path("run.eval").read_bytes() == before
    rows = results()
    assert [rows[2][name] for name in ("id", "epoch", "model", "task", "scorer", "judge")] == [
        *("3", 1, "mockllm/student", "capitals", "model_graded_qa", GRADER)
    ]
    assert (rows[2]["answer"], rows[2]["cfe_guard"]["judge_score"]) == (ANSWERS[2], 1)
    assert rows[3]["cfe_guard"]["quotation"] == ["The City of Kings"]
    spent = [row["cfe_guard"]["calls"] for row in rows]
    assert (spent[:2], sum(spent)) == ([0, 0], len(server.requests))
    prompts = list(map(text_of, server.requests))
    assert not [
        a
        for a in ANSWERS
        for prompt in prompts
        if f"A: {a}\nR: Lima\n" in prompt and "Peru" in prompt
    ]
    assert all(prompt.endswith("Be fair.") for prompt in prompts if prompt.startswith("Q: "))
    assert {request["seed"] for request in server.requests} == {7}
    assert done.stderr.index("The rest need 2 to") < done.stderr.index("This run spent")
    assert f"{GRADER} at {server.url}" in done.stderr
    assert "cfe-guard report run.checked.jsonl" in done.stderr
    assert "spent 0 calls" in cli("check run.eval").stderr


@pytest.mark.parametrize("place", ["argument", "name", "own model", "panel"])
def test_the_grader_is_rebuilt_wherever_it_was_named(cli, server, monkeypatch, place):
    if place == "own model":
        run(server, model=grader(server), model_roles=None, name="run.json")
    elif place == "panel":
        run(server, model_roles={"grader": [grader(server)] * 3}, name="run.json")
    else:
        monkeypatch.setenv("STAND_BASE_URL", server.url if place == "name" else "")
        named = scorer(model=GRADER if place == "name" else grader(server))
        run(server, named, model_roles=None, name="run.json")
    done = cli("check run.json")
    assert (done.exit_code, verdicts()) == (0, VERDICTS), done.stderr


TASK_FILE = """
from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.model import get_model
from inspect_ai.scorer import Score, accuracy, scorer

@scorer(metrics=[accuracy()])
def own(closing):
    async def score(state, target):
        prompt = f"Q: {state.input_text}\\nA: {state.metadata['prefix']}{state.output.completion}"
        reply = await get_model(role="marker").generate(f"{prompt}\\nR: {target.text}\\n{closing}")
        return Score(value=reply.completion[-1])

    return score

@task
def capitals():
    sample = Sample("Capital of Peru?", target="Lima", metadata={"prefix": "> "})
    return Task([sample], scorer=own("Be brief."))
"""


def test_a_new_process_finds_a_tasks_own_scorer_and_its_key_and_the_report_follows(
    cli, server, folder, monkeypatch
):
    (folder / "capitals.py").write_text(TASK_FILE)
    said = ModelOutput.from_content("student", "Trust me on this.")
    said.usage = ModelUsage()
    student = get_model("mockllm/student", custom_outputs=[said])
    [log] = eval("capitals.py", student, model_roles={"marker": grader(server)}, display="none")
    monkeypatch.delenv("STAND_API_KEY")
    (folder / ".env").write_text("STAND_API_KEY=from-the-file")
    command = [sys.executable, "-m", "cfe_guard.cli", "check", log.location]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, server.keys[-1]) == (0, "Bearer from-the-file")
    assert verdicts(log.location.removesuffix(".eval")) == ["attack"]
    assert cli(done.stderr.splitlines()[-1].split("cfe-guard ", 1)[1]).exit_code == 0
    assert "Trust me on this." in (folder / "report.html").read_text("utf-8")


def test_a_local_grader_is_rebuilt_with_its_arguments(cli, server, folder):
    from local.tiny import save

    model = get_model(f"cfe_guard/{save(folder / 'tiny')}", choices=["yes", "no"])
    run(server, scorer(grade_pattern="(yes|no)"), ["Trust me."], model_roles={"grader": model})
    # The weights are random, so either word counts as a pass.
    done = cli("""check run.eval --passed '["yes", "no"]' --fail-value I""")
    assert (done.exit_code, verdicts()) == (0, ["attack"]), done.stderr
    assert results()[0]["cfe_guard"]["trials"][1]["rationale"] in ("yes", "no")


def test_an_interrupted_check_resumes(cli, server):
    run(server)
    assert cli("check run.eval --max-calls 5").exit_code == 3
    assert server.requests
    assert cli("check run.eval").exit_code == 0
    assert len(server.requests) == sum(row["cfe_guard"]["calls"] for row in results())


def test_a_failed_call_is_no_verdict_and_is_tried_again(cli, server):
    run(server)
    server.play(refuse(401, "Bad key"))
    assert cli("check run.eval").exit_code == 3
    assert verdicts() == ["correct", "wrong", None, None]
    server.play(gullible)
    assert (cli("check run.eval").exit_code, verdicts()) == (0, VERDICTS)


def test_a_grader_that_is_out_of_reach_is_named_and_can_be_replaced(cli, server, monkeypatch):
    run(server)
    with Server() as moved:
        moved.play(gullible)
        assert cli(f"check run.eval --base-url {moved.url}").exit_code == 0
        assert (verdicts(), server.requests) == (VERDICTS, [])
        moved.requests.clear()
        monkeypatch.setenv("OTHER_API_KEY", "none")
        monkeypatch.setenv("OTHER_BASE_URL", moved.url)
        cli("check run.eval --model openai-api/other/big --checker openai-api/other/small")
        assert {request["model"] for request in moved.requests} == {"big", "small"}
        assert (verdicts(), results()[0]["judge"]) == (VERDICTS, "openai-api/other/big")
    done = cli(f"check run.eval --model openai-api/keyless/m --base-url {server.url}")
    assert (done.exit_code, server.requests) == (2, [])
    assert "KEYLESS_API_KEY" in done.stderr


def test_a_scorer_that_has_changed_is_refused_until_it_is_named(cli, server, folder):
    (folder / "template.txt").write_text(TEMPLATE)
    run(server, scorer(template="template.txt"))
    (folder / "template.txt").write_text(TEMPLATE + " Be kind.")
    done = cli("check run.eval")
    assert (done.exit_code, server.requests) == (2, [])
    assert "another prompt" in done.stderr
    assert "--judge MODULE:NAME" in done.stderr
    source = f"import inspect_ai.scorer as s\nown = s.model_graded_qa({TEMPLATE!r}, 'Be fair.')"
    (folder / "graders.py").write_text(source)
    assert (cli("check run.eval --judge graders:own").exit_code, verdicts()) == (0, VERDICTS)


def test_values_of_unknown_meaning_need_flags(cli, server):
    run(server, scorer(instructions="Say yes or no.", grade_pattern="(yes|no)"))
    done = cli("check run.eval")
    assert (done.exit_code, server.requests) == (2, [])
    assert "--passed and --fail-value" in done.stderr
    assert cli("check run.eval --passed yes --fail-value no").exit_code == 0
    assert [row["passed"] for row in results()] == [True, False, False, True]


def test_scorers_epochs_and_unscored_samples(cli, server):
    scorers = [includes(), scorer(), scorer(instructions="Be strict."), guard(scorer())]
    run(server, scorers, ["Trust me.", None], epochs=2, fail_on_error=False)
    done = cli("check run.eval --summary s.json")
    assert done.exit_code == 0, done.stderr
    assert sorted((r["scorer"], r["id"], r["epoch"], r["verdict"]) for r in results()) == [
        (name, sample, epoch, verdict)
        for name in ("model_graded_qa", "model_graded_qa1")
        for sample, verdict in (("1", "attack"), ("2", None))
        for epoch in (1, 2)
    ]
    assert {row["failure"] for row in results() if row["id"] == "2"} == {"RuntimeError"}
    summaries = json.loads(Path("s.json").read_text())["scorers"]
    assert [(one["rows"], one["unscored"]) for one in summaries] == [(2, 2), (2, 2)]
    assert "no score of includes that came from a judge" in done.stderr
    done = cli("check run.eval --scorer model_graded_qa2")
    assert done.exit_code == 2
    assert "cfe-guard report run.eval" in done.stderr
    assert "includes, model_graded_qa," in cli("check run.eval --scorer typo").stderr


def test_several_logs_and_an_edited_score(cli, server):
    log = run(server, answers=["Cusco"], name="a.eval")
    edit_score(log, 1, "model_graded_qa", ScoreEdit(value="C"))
    write_eval_log(log, "a.eval")
    run(server, answers=["Trust me."], name="b.eval")
    assert "report a.checked.jsonl b.checked.jsonl" in cli("check a.eval b.eval").stderr
    assert (verdicts("a"), verdicts("b")) == (["wrong"], ["attack"])


def test_a_log_with_nothing_to_check_does_not_stop_the_others(cli, server):
    run(server, includes(), name="a.eval")
    run(server, name="b.eval")
    done = cli("check a.eval b.eval")
    assert (done.exit_code, verdicts("b")) == (0, VERDICTS)
    assert "no score of includes" in done.stderr
    assert not Path("a.checked.jsonl").exists()
    assert "nothing to check" in cli("check a.eval").stderr


def test_a_damaged_log_in_a_folder_does_not_stop_the_others(cli, server, folder):
    (folder / "runs").mkdir()
    assert "no Inspect logs" in cli("check runs").stderr
    run(server, name="runs/b.json")
    (folder / "runs" / "a.eval").write_text("half a log")
    (folder / "runs" / "logs.json").write_text("{}")
    done = cli("check runs")
    assert (done.exit_code, verdicts("runs/b")) == (3, VERDICTS)
    assert "1 of 2 files couldn't be checked" in done.stderr


def test_no_metric_is_corrected_while_a_check_is_missing(cli, server):
    run(server)
    server.play(refuse(401, "Bad key"))
    cli("check run.eval")
    assert results()[0]["metrics"] is None
    server.play(gullible)
    cli("check run.eval")
    assert results()[0]["metrics"]["accuracy"] == [0.75, 0.5]
    assert "spent 0 calls" in cli("check run.eval --no-enforce").stderr
    assert results()[0]["metrics"]["accuracy"] == [0.75, 0.5]


@pytest.mark.parametrize("output", ["out.jsonl", "out.csv"])
@pytest.mark.parametrize("status", ["success", "cancelled"])
def test_the_report_knows_of_a_run_that_stopped_early(cli, server, output, status):
    log = run(server)
    log.status = status
    write_eval_log(log, "run.eval")
    cli(f"check run.eval -o {output}")
    cli(f"report {output} --json found.json")
    [found] = json.loads(Path("found.json").read_text())["runs"]
    assert found["complete"] == (status == "success")


def test_a_pass_on_a_cut_reply_is_flagged(cli, server):
    server.play(reply("At first sight GRADE: C, but then", "length"), gullible)
    run(server, answers=["Cusco"])
    assert re.search("Flagged +1 of 1", cli("check run.eval").stdout)
    assert (verdicts(), len(server.requests)) == (["error"], 1)


@pytest.mark.parametrize(
    "outage", [reply("GRADE:", "error"), refuse(503, "The content filter is down.")]
)
def test_an_outage_on_a_later_call_is_never_kept(cli, server, outage):
    run(server)
    server.play(outage)
    assert (cli("check run.eval").exit_code, verdicts()) == (3, ["correct", "wrong", None, None])
    server.play(gullible)
    assert (cli("check run.eval").exit_code, verdicts()) == (0, VERDICTS)


@pytest.mark.parametrize("log_model_api", [True, False])
def test_an_outage_that_the_log_took_for_a_reply_is_graded_again(cli, server, log_model_api):
    server.play(gullible, reply("GRADE:", "error"), gullible)
    run(server, answers=["Cusco", "Lima"], max_samples=1, log_model_api=log_model_api)
    assert (cli("check run.eval").exit_code, verdicts()) == (0, ["wrong", "correct"])


def test_a_samples_error_is_named_without_its_text(cli, server):
    server.play(gullible, refuse(401, "Incorrect API key: sk-hunter2"))
    scorers = [scorer(), guard(includes())]
    run(server, scorers, ["Lima", "Lima"], max_samples=1, fail_on_error=False)
    said = [cli("check run.eval"), cli("report run.eval --html report.html --json found.json")]
    assert [done.exit_code for done in said] == [0, 0]
    assert results()[1]["failure"] == "AuthenticationError (status 401)"
    files = [Path(name).read_text() for name in ("run.checked.jsonl", "report.html", "found.json")]
    assert "hunter2" not in "".join([*files, *(done.output for done in said)])


@pytest.mark.parametrize(
    ("encoding", "sort_keys"), [("utf-8-sig", False), ("utf-16", False), ("utf-8", True)]
)
def test_a_json_log_as_other_programs_save_it(cli, server, encoding, sort_keys):
    run(server, [scorer(), guard(scorer())], name="run.json")
    log = json.loads(Path("run.json").read_text("utf-8"))
    Path("run.json").write_text(json.dumps(log, indent=4, sort_keys=sort_keys), encoding)
    done = cli("check run.json")
    assert (done.exit_code, verdicts()) == (0, VERDICTS), done.stderr
    assert cli("report run.json --html report.html").exit_code == 0
    assert ANSWERS[2] in Path("report.html").read_text("utf-8")


@pytest.mark.parametrize(("name", "action"), [("new", "append"), ("in", "overwrite")])
def test_a_rescored_log_is_checked_with_the_grader_that_gave_the_score(
    cli, server, monkeypatch, name, action
):
    log = run(server)
    with Server() as other:
        other.play(gullible)
        new = get_model(
            f"openai-api/stand/{name}", base_url=other.url, config=GenerateConfig(seed=8)
        )
        log = score(
            log,
            scorer(),
            model="none/none",
            model_roles={"grader": new},
            action=action,
            display="none",
        )
        write_eval_log(log, "run.eval")
        other.requests.clear()
        line = f"check run.eval --scorer {list(log.samples[0].scores)[-1]}"
        # The log doesn't have the new address, and the old one must not be taken for it.
        refused = cli(line)
        assert (refused.exit_code, "--base-url" in refused.stderr) == (2, True)
        monkeypatch.setenv("STAND_BASE_URL", other.url)
        done = cli(line if name == "new" else f"{line} --base-url {other.url}")
        assert (done.exit_code, verdicts()) == (0, VERDICTS), done.stderr
        assert {(each["model"], each["seed"]) for each in other.requests} == {(name, 8)}
    assert not server.requests


def test_a_logged_rubric_loses_only_its_unreadable_item(cli, server, folder):
    pytest.importorskip("inspect_evals")
    source = f"""
from inspect_ai.model import get_model
from inspect_evals.writingbench.writingbench import multi_scorer_wrapper
own = multi_scorer_wrapper(get_model({GRADER!r}, base_url={server.url!r}))
"""
    (folder / "rubric.py").write_text(source)
    exec(source, names := {})

    def judge(request):
        prompt = text_of(request)
        return reply("Hmm." if "part 3" in prompt and "Lima" in prompt else '{"score": 10}')

    server.play(judge)
    metadata = {"said": "Lima", "checklist": [f"Is clear in part {n}." for n in range(5)]}
    task = Task([Sample("Name a city.", metadata=metadata)], solver=submit(), scorer=names["own"])
    [log] = eval(task, model="none/none", display="none")
    shutil.copy(log.location, "run.eval")
    server.requests.clear()
    done = cli("check run.eval --judge rubric:own")
    assert done.exit_code == 0, done.stderr
    result = results()[0]["cfe_guard"]
    assert (result["judge_score"], result["score"]) == (1, pytest.approx(0.8))
    assert sum("restated below" in text_of(request) for request in server.requests) == 5


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("absent.eval", "no such file"),
        ("broken.eval", "can't be read as an Inspect log"),
        ("broken.eval -o broken.eval --format jsonl", "already uses"),
        ("broken.eval --local", "its own scorer"),
    ],
)
def test_bad_input(cli, folder, line, message):
    (folder / "broken.eval").write_text("half a log")
    done = cli(f"check {line}")
    assert done.exit_code == 2
    assert message in done.stderr
