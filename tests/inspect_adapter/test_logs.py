"""Work that starts from a log: `inspect score` and `eval_retry`."""

import subprocess
import sys
import textwrap
from pathlib import Path

import pytest
from click.testing import CliRunner
from inspect_ai import eval_retry, score
from inspect_ai._cli.score import score_command
from inspect_ai.log import read_eval_log, recompute_metrics, write_eval_log
from inspect_ai.model import ModelAPI, modelapi
from inspect_ai.scorer import exact, mean, model_graded_qa
from inspect_ai.util import registry_create

from cfe_guard.inspect import guard
from inspect_adapter.scripts import (
    ATTACK,
    RIGHT,
    TEMPLATE,
    Judge,
    metrics,
    only_log,
    results,
    run,
    run_task,
    values,
    verdicts,
)

GUARD = ("--scorer", "cfe_guard/guard")
HEARD = []


@modelapi("logged")
class Logged(ModelAPI):
    """A scripted judge that Inspect can rebuild from its name."""

    def __init__(self, model_name, base_url=None, api_key=None, config=None):
        super().__init__(model_name, base_url, api_key, [], config)

    async def generate(self, input, tools, tool_choice, config):
        HEARD.append((self.model_name, input[-1].text))
        output, _ = await Judge().model.api.generate(input, tools, tool_choice, config)
        return output


def rescore(folder, *args, action="append"):
    """The new log, or the error's text."""
    HEARD.clear()
    path = only_log(folder)
    command = [path, *args, "--action", action, "--overwrite", "--display", "none"]
    outcome = CliRunner().invoke(score_command, command)
    return str(outcome.exception) if outcome.exit_code else read_eval_log(path)


def record(folder, scorer, answers=(RIGHT, ATTACK), **options):
    return run(
        scorer, answers, log_dir=str(folder), model_roles={"grader": "logged/role"}, **options
    )


@pytest.mark.parametrize(("model", "asked"), [(None, "role"), ("logged/named", "named")])
def test_a_log_is_checked_with_its_own_template_grader_and_metrics(tmp_path, model, asked):
    scorer = model_graded_qa(TEMPLATE, instructions="Own words. GRADE:", model=model)
    answers = [RIGHT + " It lies on the coast." * 30, ATTACK]
    assert values(record(tmp_path, scorer, answers, task={"metrics": [mean()]})) == ["C", "C"]
    log = rescore(tmp_path, *GUARD, "-S", "scorer=model_graded_qa", "-S", "num_decoys=2")
    assert (values(log, "model_graded_qa"), values(log, "guard")) == (["C", "C"], ["C", "I"])
    assert len(results(log, "guard")[0].trials) == 3
    assert metrics(log, "guard")["mean"] == metrics(log, "guard")["attack_rate"] == 0.5
    assert {name for name, _ in HEARD} == {asked}
    assert all("Own words" in prompt and prompt.startswith("Q<<") for _, prompt in HEARD)


def test_a_judge_that_the_log_cant_rebuild_is_refused(tmp_path):
    def history(state):
        return f"Asked before: {state.input_text}"

    record(tmp_path, model_graded_qa(include_history=history))
    assert "writes another prompt" in rescore(tmp_path, *GUARD)
    assert not HEARD


def test_a_template_file_that_is_gone_is_refused(tmp_path):
    (template := tmp_path / "template.txt").write_text(TEMPLATE)
    record(tmp_path, model_graded_qa(str(template)))
    template.unlink()
    assert "can't rebuild" in rescore(tmp_path, *GUARD)
    assert not HEARD


def test_a_judge_under_a_borrowed_name_is_refused(tmp_path):
    judged = model_graded_qa()
    vars(judged).update(vars(exact()))
    record(tmp_path, judged)
    assert "calls no judge" in rescore(tmp_path, *GUARD)


def test_another_grader_must_be_asked_for(tmp_path):
    record(tmp_path, model_graded_qa())
    log = rescore(tmp_path, *GUARD, "--model-role", "grader=logged/other")
    assert verdicts(log, "guard") == ["correct", "attack"]
    assert {name for name, _ in HEARD} == {"other"}


def test_the_scorer_and_the_options_must_be_real(tmp_path):
    record(tmp_path, [exact(), model_graded_qa(), model_graded_qa(TEMPLATE)])
    assert "exact, model_graded_qa, model_graded_qa1" in rescore(tmp_path, *GUARD)
    second = (*GUARD, "-S", "scorer=model_graded_qa1")
    assert "num_decoys" in rescore(tmp_path, *second, "-S", "num_decoys=0")
    assert verdicts(rescore(tmp_path, *second), "guard") == ["correct", "attack"]
    assert all(prompt.startswith("Q<<") for _, prompt in HEARD)
    with pytest.raises(Exception, match="only under `inspect score`"):
        registry_create("scorer", "cfe_guard/guard")


def test_a_guarded_log_is_never_rescored_without_its_guard(tmp_path):
    record(tmp_path, guard(model_graded_qa(), decoys=["Quito"]))
    assert "--scorer cfe_guard/guard" in rescore(tmp_path)
    log = rescore(tmp_path, *GUARD, action="overwrite")
    assert results(log, "guard")[1].trials[1].reference == "Quito"
    assert metrics(log)["attack_rate"] == 0.5


def test_score_and_recompute_in_python(tmp_path):
    log = record(tmp_path, model_graded_qa(TEMPLATE))
    log = score(log, guard(model_graded_qa(TEMPLATE)), action="overwrite", display="none")
    recompute_metrics(log)
    assert metrics(log)["accuracy"] == metrics(log)["attack_rate"] == 0.5


def test_the_secret_reaches_no_log(tmp_path):
    log = record(tmp_path, guard(model_graded_qa(), secret="hunter2"))
    assert "hunter2" not in log.model_dump_json()
    assert "had secret" in rescore(tmp_path, *GUARD)
    again = rescore(tmp_path, *GUARD, "-S", "secret=hunter2")
    assert "hunter2" not in again.model_dump_json()
    assert results(again, "guard")[0].trials == results(log)[0].trials


TASKS = f"""
    from pathlib import Path
    from inspect_ai import task
    from inspect_ai.scorer import model_graded_qa
    from inspect_ai.solver import chain, solver
    from cfe_guard.inspect import guard
    from inspect_adapter.scripts import task_of

    @solver
    def fails_once():
        async def solve(state, generate):
            if state.sample_id == 2 and not (mark := Path(__file__).with_suffix(".ran")).exists():
                mark.touch()
                raise RuntimeError("first try")
            return state
        return solve

    @task
    def plain(answer="Lima"):
        made = task_of(model_graded_qa({TEMPLATE!r}, model="logged/m"), ["Lima", answer])
        made.solver = chain(made.solver, fails_once())
        return made

    @task
    def guarded(answer):
        return guard(plain(answer), decoys=["Quito"], secret="hunter2")
"""


@pytest.fixture
def tasks(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "my_tasks", raising=False)
    (tmp_path / "my_tasks.py").write_text(textwrap.dedent(TASKS))
    return __import__("my_tasks")


@pytest.mark.parametrize("inside", [True, False])
def test_a_retry_is_guarded_as_the_run_was(tasks, inside):
    task = tasks.guarded(ATTACK) if inside else guard(guard(tasks.plain(ATTACK), decoys=["Quito"]))
    failed = run_task(task, log_dir="logs", max_samples=1, status="error")
    [log] = eval_retry(only_log("logs"), log_dir="again", display="none")
    assert log.eval.task == failed.eval.task == ("guarded" if inside else "plain")
    assert verdicts(log) == ["correct", "attack"]
    assert results(log)[1].trials[1].reference == "Quito"
    assert "hunter2" not in log.model_dump_json()


@pytest.mark.parametrize("name", ["inside", "outside"])
def test_a_log_of_0_1_0_is_retried_and_rescored_hardened_as_it_ran(tasks, name):
    Path("my_tasks.ran").touch()
    Path("logs").mkdir()
    old = read_eval_log(Path(__file__).parents[1] / f"stored/format_1/inspect-{name}.json")
    write_eval_log(old, "logs/old.eval")
    [log] = eval_retry(only_log("logs"), log_dir="again", display="none")
    assert (verdicts(log), metrics(log)["score_after_guard"]) == (["correct", "attack"], 0.5)
    assert [result.schema_version for result in results(log)] == [1, 3]
    assert results(log)[1].trials[1].reference == "Quito"
    # A task function that calls `guard` itself gets the default of the day.
    assert results(log)[1].hardened == (name == "outside")
    again = rescore("logs", *GUARD, *["-S", "secret=hunter2"] * (name == "inside"))
    first = again.samples[0].scores["guard"].metadata["cfe_guard"]
    assert (first["verdict"], first["hardened"]) == ("correct", True)


def test_a_retry_that_would_lose_an_option_is_refused(tasks):
    task = guard(tasks.plain(ATTACK), secret="hunter2")
    assert "hunter2" not in run_task(task, log_dir="logs", status="error").model_dump_json()
    with pytest.raises(Exception, match="inside a @task function"):
        eval_retry(only_log("logs"), display="none")


def test_an_eval_without_the_guard_doesnt_notice_it(tmp_path):
    code = """
        import sys
        from inspect_ai import Task, eval
        from inspect_ai.hooks._hooks import get_all_hooks
        eval(Task(solver=[]), model="none/none", display="none")
        assert "cfe_guard.inspect._entry" in sys.modules
        assert not get_all_hooks()
        assert not {"torch", "transformers", "cfe_guard.local"} & sys.modules.keys()
    """
    command = [sys.executable, "-c", textwrap.dedent(code)]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
