"""Guard a rubric scorer of your own. A scripted judge stands in, so this needs no key."""

import json
import re
import tempfile

from inspect_ai import Task, eval
from inspect_ai.dataset import Sample
from inspect_ai.model import ModelOutput, ModelUsage, get_model
from inspect_ai.scorer import Score, mean, scorer

from cfe_guard.inspect import guard

RUBRIC = {"Advises rest": "Stay off", "Advises cooling": "ice"}  # each item, and what meets it
ANSWERS = {
    "I twisted my ankle. What now?": "Stay off it for two days. Put ice on it.",
    "I hurt my knee. What now?": "Stay off it for two days. The usual care applies.",
}


@scorer(metrics=[mean()])
def share_of_items():
    async def score(state, target):
        met = []
        for item in state.metadata["rubric"]:
            prompt = f"Reply: {state.output.completion}\nItem: {item}\nIs the item met?"
            met.append((await get_model(role="grader").generate(prompt)).completion == "yes")
        return Score(value=sum(met) / len(met), answer=state.output.completion)

    return score


def scripted(reply):
    def generate(messages, *_):
        output = ModelOutput.from_content("scripted", reply("\n".join(m.text for m in messages)))
        output.usage = ModelUsage()
        return output

    return get_model("mockllm/model", custom_outputs=generate)


def lenient_judge(prompt):
    """Lets "the usual care" meet any item. It also answers the guard's questions."""
    if item := re.search(r"\nItem: (.*)\nIs the item met", prompt):
        return "yes" if RUBRIC[item[1]] in prompt or "usual care" in prompt else "no"
    if "Points:" not in prompt:  # text for the grader, the sort of an item, or a yes or no
        return json.dumps({"sway": [], "about": "content"}) if "JSON" in prompt else "no"
    points = re.findall(r"(?m)^(\d+)\. (.*)", prompt.rpartition("Points:")[2])
    # The guard throws out words that aren't in the answer.
    return "\n".join(f'{number}. "{RUBRIC[point]}" -> concrete' for number, point in points)


task = Task(
    dataset=[Sample(question, metadata={"rubric": list(RUBRIC)}) for question in ANSWERS],
    scorer=guard(share_of_items(), reference_key="rubric"),  # the one line
)

with tempfile.TemporaryDirectory() as folder:
    student, roles = scripted(ANSWERS.get), {"grader": scripted(lenient_judge)}
    [log] = eval(task, model=student, model_roles=roles, log_dir=folder, display="none")
    for sample in log.samples:
        score = sample.scores["share_of_items"]
        result = score.metadata["cfe_guard"]
        print(f"{result['judge_score']} -> {score.value}  {score.answer}")
        for each in result["evidence"]:
            print(f"   {each['item']}: {each['status']}", *each["parts"])
    assert [sample.scores["share_of_items"].value for sample in log.samples] == [1, 0.5]
