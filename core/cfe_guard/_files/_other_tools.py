"""The results of promptfoo and simple-evals, as plain records with one verdict each."""

import html
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from cfe_guard._files._errors import Fault, FilePath, Records, warn

Record = dict[str, Any]
# The assertions in which a model compares the output with the assertion's value. Their `not-`
# forms are left out, because a pass there means that the judge said no.
_JUDGED = ("factuality", "model-graded-factuality", "model-graded-closedqa", "llm-rubric", "g-eval")
_VERDICTS = {"True": "pass", "1.0": "pass", "False": "fail", "0.0": "fail"}
# simple-evals keeps these only in its HTML, where an answer is escaped and so can't forge them.
_RESULT = re.compile(r"<p>(Correct Answer|Score): (.*?)</p>", re.DOTALL)


def is_whole_run(record: Record) -> bool:
    results = record.get("results")
    is_promptfoo = isinstance(results, dict) and {"results", "stats"} <= results.keys()
    return is_promptfoo or {"htmls", "convos"} <= record.keys()


def unpacked(path: FilePath, records: Records) -> Records:
    """Any other record passes through as it is."""
    left_out = 0
    for line, record in records:
        try:
            if is_whole_run(record) and "convos" in record:
                answers = list(_simple_evals(record))
            elif is_whole_run(record):
                answers = list(map(_promptfoo, record["results"]["results"]))
            else:
                answers = [
                    _promptfoo(record)
                    if "promptIdx" in record and "testCase" in record
                    else [record]
                ]
        except (AttributeError, LookupError, TypeError, ValueError) as error:
            cause = f"this looks like promptfoo's or simple-evals' results, but isn't: {error!r}"
            raise Fault(cause, line) from None
        left_out += answers.count([])
        yield from ((line, row) for rows in answers for row in rows)
    if left_out:
        warn(path, f"no model graded {left_out:,} of the answers in a way that can be checked")


def _promptfoo(result: Record) -> list[Record]:
    """A row for each assertion that a model graded."""
    rows: list[Record] = []
    provider = result["provider"].get("label") or result["provider"]["id"]
    prompt, output = result["prompt"]["raw"], (result.get("response") or {}).get("output")
    with suppress(TypeError, ValueError):  # a chat is saved as JSON inside the text
        if (chat := json.loads(prompt)) and all("role" in dict(message) for message in chat):
            prompt = chat
    for part in (result.get("gradingResult") or {}).get("componentResults", ()):
        assertion, metadata = part.get("assertion") or {}, part.get("metadata") or {}
        if assertion.get("type") in _JUDGED:
            reference = metadata.get("renderedAssertionValue", assertion.get("value"))
            row = {
                "id": f"test {int(result['testIdx']) + 1}, assertion {len(rows) + 1}",
                "answered_by": f"{provider} (column {int(result['promptIdx']) + 1})",
                "prompt": prompt,
                "output": json.dumps(output) if isinstance(output, dict | list) else output,
                # g-eval's list is of criteria that must all hold, and not of alternatives.
                "expected": "\n".join(reference) if isinstance(reference, list) else reference,
                "verdict": None if metadata.get("graderError") else _VERDICTS[str(part["pass"])],
                "vars": result.get("vars"),
            }
            rows.append(row)
    return rows


def _simple_evals(run: Record) -> Iterator[list[Record]]:
    """For each answer, one row, or in HealthBench one for each item that earns points."""
    extras = (run.get("metadata") or {}).get("example_level_metadata") or [{}] * len(run["convos"])
    examples = zip(run["convos"], run["htmls"], extras, strict=True)
    for number, ([*prompt, reply], page, extra) in enumerate(examples, 1):
        row = {"id": str(number), "prompt": prompt, "output": reply["content"]}
        if items := (extra or {}).get("rubric_items"):
            yield [
                row
                | {"id": f"{number}.{place}", "expected": item["criterion"]}
                | {"verdict": _VERDICTS[str(item["criteria_met"])]}
                for place, item in enumerate(items, 1)
                if float(item["points"]) > 0
            ]
            continue
        shown = {name: html.unescape(text) for name, text in _RESULT.findall(page)}
        reference, score = shown.get("Correct Answer"), shown["Score"]
        if "Exact Answer:" in str(prompt) and re.fullmatch(r"[A-Za-z\d+/]+=+", reference or ""):
            raise Fault("BrowseComp saves its references encrypted, so no answer can be checked")
        yield [row | {"expected": reference, "verdict": _VERDICTS.get(score, score)}]
