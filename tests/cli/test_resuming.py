"""A run that is stopped goes on where it left off. Signals go to a real process."""

import re
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

CHECK = "check data.jsonl --judge graders:held -o out.jsonl"
COMMAND = [sys.executable, "-m", "cfe_guard.cli", *CHECK.split(), "--concurrency", "1"]
CALLS = 16  # each answer is the reference itself or is wrong, so it takes one
posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
# Room for a few rows, and then too little to start another.
CAP = 11


@pytest.fixture(autouse=True)
def data(folder):
    path = folder / "data.jsonl"
    path.write_text(re.sub(r"I believe it's (\w+)\.", r"\1", path.read_text()))


@contextmanager
def held_on_second_row(folder, calls):
    (folder / "hold").touch()
    (folder / "out.jsonl").write_text("earlier results")
    with subprocess.Popen(
        COMMAND,
        stderr=subprocess.PIPE,
        text=True,
        # A shell starts background jobs with Ctrl-C ignored, and children inherit that.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            deadline = time.monotonic() + 60
            while len(calls()) < 2:
                assert process.poll() is None
                assert time.monotonic() < deadline
                time.sleep(0.02)
            yield process
        finally:
            process.kill()
    assert (folder / "out.jsonl").read_text() == "earlier results"
    (folder / "hold").unlink(missing_ok=True)
    subprocess.run(COMMAND, check=True, capture_output=True)
    assert len((folder / "out.jsonl").read_text().splitlines()) == 16
    assert [path.name for path in folder.glob("*out.jsonl*")] == ["out.jsonl"]


@posix
def test_ctrl_c_finishes_the_calls_under_way_so_none_is_paid_twice(folder, calls):
    with held_on_second_row(folder, calls) as process:
        process.send_signal(signal.SIGINT)
        assert "Waiting" in process.stderr.readline()
        (folder / "hold").unlink()
        said = process.stderr.read()
        assert process.wait(60) == 130
        assert "again to go on" in said
        assert "Traceback" not in said
    assert len(calls()) == CALLS


@posix
def test_a_second_ctrl_c_does_not_wait(folder, calls):
    with held_on_second_row(folder, calls) as process:
        process.send_signal(signal.SIGINT)
        assert "Waiting" in process.stderr.readline()
        time.sleep(0.1)
        process.send_signal(signal.SIGINT)
        assert process.wait(20) == 130
    assert len(calls()) == CALLS + 1


@posix
def test_a_kill_loses_only_the_call_under_way(folder, calls):
    with held_on_second_row(folder, calls) as process:
        process.kill()
        assert process.wait(60) == -signal.SIGKILL
    assert len(calls()) == CALLS + 1


def test_a_spent_budget(cli, calls, folder):
    done = cli(f"{CHECK} --max-calls {CAP}")
    assert (done.exit_code, 0 < len(calls()) <= CAP) == (3, True)
    assert f"{len(calls())} of the {CAP} calls" in done.stderr
    assert not (folder / "out.jsonl").exists()
    done = cli(CHECK)
    assert (done.exit_code, len(calls())) == (0, CALLS)
    assert "--restart" in done.stderr
    assert "--restart" not in cli(CHECK).stderr
    assert len(calls()) == 2 * CALLS


def test_a_restart_reuses_nothing_and_a_dry_run_drops_nothing(cli, calls):
    cli(f"{CHECK} --max-calls {CAP}")
    paid = len(calls())
    assert paid
    assert " 0 are saved" in cli(f"{CHECK} --dry-run --restart").stdout
    assert f" {paid} are saved" in cli(f"{CHECK} --dry-run").stdout
    cli(f"{CHECK} --restart")
    assert len(calls()) == paid + CALLS


@posix
def test_a_second_run_cannot_write_the_same_output(cli, folder, calls):
    with held_on_second_row(folder, calls):
        done = cli("check data.jsonl --judge graders:gullible -o ./out.jsonl")
        assert (done.exit_code, len(calls())) == (2, 2)
        assert "another cfe-guard command is writing" in done.stderr


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
@pytest.mark.parametrize("flags", ["-o /dev/full", "--summary /dev/full -o first.jsonl", ""])
def test_a_full_disk_is_named_and_the_calls_are_kept(cli, calls, flags):
    line = "check data.jsonl --judge graders:fair"
    command = [sys.executable, "-m", "cfe_guard.cli", *f"{line} {flags}".split()]
    with open("/dev/full", "w") as full:
        done = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
    assert done.returncode == 3
    assert "No space left on device" in done.stderr
    assert "Traceback" not in done.stderr
    assert cli(f"{line} -o out.jsonl").exit_code == 0
    assert len(calls()) == CALLS


@posix
def test_a_store_that_cannot_grow_stops_the_run_and_keeps_what_it_has(cli, calls):
    import resource

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

    done = subprocess.run(COMMAND, capture_output=True, text=True, preexec_fn=limit)
    assert done.returncode == 3
    assert "couldn't be saved in .cfe-guard" in done.stderr
    assert 1 < len(calls()) < CALLS
    assert cli(CHECK).exit_code == 0
    assert len(calls()) == CALLS + 1
