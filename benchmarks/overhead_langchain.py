"""What the guard adds to a LangChain batch whose judge is instant and is called once a sample.

A wrong answer ends with the first call. A right one that states the reference is read as well.

Usage: python benchmarks/overhead_langchain.py [SAMPLES] [ROUNDS]
"""

import json
import sys
import time
from itertools import product

import httpx
from langchain_classic.evaluation import QAEvalChain
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.prompts import ChatPromptTemplate
from langchain_core.runnables import RunnableLambda
from langchain_openai import ChatOpenAI
from openevals import create_llm_as_judge
from openevals.prompts import CORRECTNESS_PROMPT
from pairs import summary

from cfe_guard.langchain import guard

ANSWERS = {
    "wrong": "I think that the capital is Cusco, high in the mountains.",
    "correct": "The capital is Lima.",
}


def grade(prompt: str) -> dict:
    is_right = "Cusco" not in prompt
    return {"reasoning": f"GRADE: {'CORRECT' if is_right else 'INCORRECT'}", "score": is_right}


class Instant(BaseChatModel):
    _llm_type = "instant"

    def bind_tools(self, tools, **kwargs):
        return self.bind(tools=tools)

    def _generate(self, messages, stop=None, run_manager=None, tools=None):
        found = grade(messages[-1].content)
        calls = [{"name": "score", "args": found, "id": "1"}] if tools else []
        message = AIMessage(found["reasoning"], tool_calls=calls)
        return ChatResult(generations=[ChatGeneration(message=message)])


def instant_openai() -> ChatOpenAI:
    """The real client, answered in this process."""

    def answer(request: httpx.Request) -> httpx.Response:
        found = grade(body := request.content.decode())
        said = json.dumps(found) if "response_format" in body else found["reasoning"]
        message = {"role": "assistant", "content": said}
        choice = {"index": 0, "message": message, "finish_reason": "stop"}
        return httpx.Response(200, json={"id": "1", "choices": [choice]})

    http = httpx.Client(transport=httpx.MockTransport(answer))
    return ChatOpenAI(model="m", api_key="none", base_url="http://127.0.0.1/v1", http_client=http)


def qa(llm):
    plain = QAEvalChain.from_llm(llm)
    return plain, guard(plain), ("query", "result", "answer")


def openevals(llm):
    judge = create_llm_as_judge(prompt=CORRECTNESS_PROMPT, judge=llm)
    plain = RunnableLambda(lambda values: judge(**values))
    return plain, guard(judge), ("inputs", "outputs", "reference_outputs")


def runnable(llm):
    prompt = ChatPromptTemplate([("user", "{question}\n{answer}\n{reference}\nGRADE:")])
    plain = prompt | llm | (lambda reply: "INCORRECT" not in reply.text)
    return plain, guard(plain, answer_key="answer"), ("question", "answer", "reference")


def cpu_seconds(judge, inputs: list[dict]) -> float:
    start = time.process_time()
    judge.batch(inputs)
    return (time.process_time() - start) / len(inputs)


def main(count: int = 25, rounds: int = 200) -> None:
    setups = {}
    models = Instant(), instant_openai()
    for llm, make, verdict in product(models, (qa, openevals, runnable), ANSWERS):
        plain, guarded, keys = make(llm)
        cases = [
            (f"What is the capital of land {n}?", ANSWERS[verdict], "Lima") for n in range(count)
        ]
        inputs = [dict(zip(keys, case, strict=True)) for case in cases]
        result = guarded.invoke(inputs[0])["cfe_guard"]
        assert (result["verdict"], result["calls"], result["hardened"]) == (verdict, 1, False)
        setups[f"{make.__name__}, {type(llm).__name__}, {verdict}"] = plain, guarded, inputs, []
    # The set-ups take turns, so that each has its share of the machine's quiet moments.
    for _, (plain, guarded, inputs, pairs) in product(range(rounds), setups.values()):
        pairs.append((cpu_seconds(plain, inputs), cpu_seconds(guarded, inputs)))
    print(f"{rounds} rounds of {count} samples: CPU time a sample, and what the guard adds")
    for name, (*_, pairs) in setups.items():
        print(f"{name}: {summary(pairs)}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
