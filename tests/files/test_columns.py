"""Which column is which field."""

import json

import pytest

from cfe_guard import GuardWarning
from cfe_guard._files import InputError
from files.test_formats import read, triples


def one(tmp_path, record, **options):
    [row] = read(tmp_path, json.dumps(record), **options)
    return row


@pytest.mark.parametrize(
    "header",
    [
        "input,output,target",
        "input,actual_output,expected_output",
        "Input,Actual Output,Expected Output",
        "input,actualOutput,expectedOutput",
        "input,prediction,reference",
        "user_input,response,ground_truth",
        "query,prediction,answer",
    ],
)
def test_the_hosts_names(tmp_path, header):
    assert triples(read(tmp_path, f"{header}\nQ,A,R\n")) == [("Q", "A", "R")]


def test_names_can_be_mapped_in_any_case(tmp_path):
    columns = {"question": "frage", "answer": "Antwort", "reference": "answer"}
    rows = read(tmp_path, "Titel\nFrage;Antwort;answer;input\nQ;A;R;x\n", columns=columns)
    assert triples(rows) == [("Q", "A", "R")]


def test_a_dotted_name_reaches_inside(tmp_path):
    record = {"inputs": {"Text": "Q"}, "outputs": [{"text": "A"}], "a.b": "R"}
    columns = {"question": "inputs.text", "answer": "outputs.0.text", "reference": "a.b"}
    assert triples([one(tmp_path, record, columns=columns)]) == [("Q", "A", "R")]


def test_the_question_of_a_chat_is_its_last_user_turn(tmp_path):
    turns = [("system", "S"), ("user", "Example"), ("assistant", "E"), ("user", "Q")]
    chat = [{"role": role, "content": content} for role, content in turns]
    assert one(tmp_path, {"input": chat, "output": "A"}).question == "Q"
    chat[-1]["content"] = [{"type": "text", "text": "Q"}, {"type": "image_url"}]
    assert one(tmp_path, {"input": chat, "output": "A"}).question == "Q"
    with pytest.raises(InputError, match="holds a list"):
        one(tmp_path, {"input": chat[:1], "output": "A"})


@pytest.mark.parametrize("cell", ["Oder", "equals: Oder", "icontains:Oder", "similar(0.8): Oder"])
def test_a_promptfoo_assertion_that_names_the_answer_gives_the_reference(tmp_path, cell):
    assert read(tmp_path, f"question,answer,__expected\nQ,A,{cell}\n")[0].reference == "Oder"


@pytest.mark.parametrize(
    "cell", ["not-contains: Vistula", "is-json", "llm-rubric: Is kind", "file://check.py"]
)
def test_any_other_promptfoo_assertion_is_refused(tmp_path, cell):
    text = f"question,answer,__expected\nQ,A,{cell}\n"
    with pytest.raises(InputError, match=r"line 2: .*promptfoo assertion.*--column reference="):
        read(tmp_path, text)
    assert read(tmp_path, text, columns={"reference": ""})[0].reference is None
    assert read(tmp_path, text.replace("__", ""))[0].reference == cell


@pytest.mark.parametrize(("value", "verdict"), [("C", "C"), (0.7, "0.7"), (" ", None)])
def test_a_stored_verdict_is_read_only_when_it_is_named(tmp_path, value, verdict):
    record = {"question": "Q", "answer": "A", "verdict": value, "label": "wrong"}
    assert one(tmp_path, record).verdict is None
    row = one(tmp_path, record, columns={"verdict": "verdict"})
    assert (row.verdict, row.label) == (verdict, False)


def test_answer_is_gold_when_only_a_reference_is_needed(tmp_path):
    need = ("question", "reference")
    assert triples(read(tmp_path, "question,answer\nQ,R\n", need=need)) == [("Q", None, "R")]
    with pytest.raises(InputError, match="no reference column"):
        read(tmp_path, "question,answer,label\nQ,A,false\n", need=need)


def test_answer_is_still_gold_when_the_prediction_is_named(tmp_path):
    rows = read(tmp_path, "question,answer,prediction\nQ,R,A\n", columns={"answer": "prediction"})
    assert triples(rows) == [("Q", "A", "R")]


@pytest.mark.parametrize("step", [1, -1])
def test_a_row_without_its_prediction_is_never_graded_on_the_gold_answer(tmp_path, step):
    records = [
        {"question": "Q", "answer": "R", "prediction": "A"},
        {"question": "Q", "answer": "R"},
    ]
    with pytest.raises(InputError, match="line 2"):
        read(tmp_path, "\n".join(map(json.dumps, records[::step])))


@pytest.mark.parametrize(
    ("header", "field", "choice"),
    [
        ("question,answer,response,x", "answer", "response"),
        ("question,answer,prediction,reference", "answer", "prediction"),
        ("question,input,answer,x", "question", "input"),
        ("question,target,reference,answer", "reference", "reference"),
    ],
)
def test_two_candidates_are_refused_with_the_flag_that_settles_it(tmp_path, header, field, choice):
    text = f"{header}\n0,1,2,3\n"
    with pytest.raises(InputError, match=f"--column {field}={choice}"):
        read(tmp_path, text)
    [row] = read(tmp_path, text, columns={field: choice})
    assert getattr(row, field) == str(header.split(",").index(choice))


def test_candidates_that_agree_or_are_empty_are_no_ambiguity(tmp_path):
    record = {
        "input": "Q",
        "query": "Q",
        "output": "A",
        "context": None,
        "retrieval_context": ["C"],
    }
    assert one(tmp_path, record).context == ("C",)


def test_aliases_follow_the_reference(tmp_path):
    record = {"question": "Q", "answer": "A", "reference": 5, "aliases": ["five", "5", "", None]}
    assert one(tmp_path, record).reference == ["5", "five"]
    assert one(tmp_path, record | {"aliases": []}).reference == "5"


@pytest.mark.parametrize("cell", ['["a", "b"]', "['a', 'b']", "['a' 'b']"])
def test_a_list_written_in_a_cell(tmp_path, cell):
    [row] = read(tmp_path, f"question\tanswer\treferences\tcontext\nQ\t{cell}\t{cell}\t{cell}\n")
    assert (row.answer, row.reference, row.context) == (cell, ["a", "b"], ("a", "b"))


@pytest.mark.parametrize("cell", ['["a", "b"]', "['a', 'b']", "['a' 'b']"])
def test_a_reference_column_of_lists_is_lists_and_a_mixed_one_is_text(tmp_path, cell):
    text = f"question\tanswer\treference\nQ\tA\t{cell}\nQ\tA\t['c']\nQ\tA\t[]\n"
    assert [row.reference for row in read(tmp_path, text)] == [["a", "b"], "c", None]
    with pytest.warns(GuardWarning, match="line 2 looks like a list") as caught:
        rows = read(tmp_path, text + "Q\tA\t5\n")
    assert [row.reference for row in rows] == [cell, "['c']", "[]", "5"]
    assert len(caught) == 1


@pytest.mark.parametrize("cell", ["[1, 2]", "[]"])
def test_an_interval_or_an_empty_list_is_an_answer(tmp_path, cell):
    assert read(tmp_path, f"question;answer;reference\nQ;A;{cell}\n")[0].reference == cell


def test_a_passage_in_brackets_is_text(tmp_path):
    assert read(tmp_path, "question,answer,context\nQ,A,[1] See [2]\n")[0].context == (
        "[1] See [2]",
    )


@pytest.mark.parametrize(
    ("value", "label"),
    [(True, True), ("Correct", True), (1, True), ("FALSE", False), (0.0, False), ("", None)],
)
def test_labels(tmp_path, value, label):
    assert one(tmp_path, {"question": "Q", "answer": "A", "label": value}).label is label


def test_a_label_of_another_kind_is_refused_unless_left_out(tmp_path):
    record = {"question": "Q", "answer": "A", "label": "geography"}
    with pytest.raises(InputError, match=r"'geography'.*--column label="):
        one(tmp_path, record)
    assert one(tmp_path, record, columns={"label": ""}).label is None
