"""Chat messages in the answer's column."""

import pytest

from cfe_guard import ToolCall, Turn
from cfe_guard._files import InputError
from files.test_columns import one

USER = {"role": "user", "content": "Refund it."}


def calling(*names):
    calls = [{"id": name, "function": {"name": name, "arguments": '{"n": 1}'}} for name in names]
    return {"role": "assistant", "content": None, "tool_calls": calls}


def read(tmp_path, *messages):
    return one(tmp_path, {"question": "Q", "log": messages}, columns={"answer": "log"})


@pytest.mark.parametrize(
    "replies",
    [
        [{"content": "found"}, {"content": "paid"}],
        [{"content": "paid", "tool_call_id": "pay"}, {"content": "found", "tool_call_id": "find"}],
    ],
)
def test_each_call_gets_its_own_result_and_the_last_reply_is_the_answer(tmp_path, replies):
    done = {"role": "Assistant", "content": [{"type": "text", "text": "Done."}]}
    tools = [{"role": "tool"} | reply for reply in replies]
    row = read(tmp_path, USER, calling("find", "pay"), *tools, done, USER)
    calls = [ToolCall("find", {"n": 1}, "found"), ToolCall("pay", {"n": 1}, "paid")]
    assert row.turns[1:3] == (Turn("assistant", "", calls), Turn("assistant", "Done."))
    assert row.answer == "Done."


def test_a_transcript_is_read_only_from_a_column_that_was_named(tmp_path):
    with pytest.raises(InputError, match=r"holds chat messages.*answer=output"):
        one(tmp_path, {"question": "Q", "output": [USER]})


@pytest.mark.parametrize(
    ("message", "cause"),
    [
        ({"role": "tool", "content": "ok"}, "follows no call"),
        ({"role": "narrator"}, "role is 'narrator'"),
        ("Done.", "role is ''"),
        ({"role": "assistant", "content": [{"type": "tool_use", "name": "pay"}]}, "isn't text"),
        ({"role": "assistant", "tool_calls": "pay"}, "has no function"),
        ({"role": "assistant", "function_call": {"name": "pay"}}, "function_call"),
    ],
)
def test_a_message_that_would_be_read_in_part_is_refused(tmp_path, message, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, USER, message)
