"""What the guard adds to a LangChain batch whose judge is instant and is called once a sample.

Usage: python benchmarks/overhead_langchain.py [SAMPLES] [ROUNDS]
"""

import json
import sys
import time
from statistics import median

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

from cfe_guard.langchain import guard

REJECTION = {"reasoning": "GRADE: INCORRECT", "score": False}


class Instant(BaseChatModel):
    _llm_type = "instant"

    def bind_tools(self, tools, **kwargs):
        return self.bind(tools=tools)

    def _generate(self, messages, stop=None, run_manager=None, tools=None):
        calls = [{"name": "score", "args": REJECTION, "id": "1"}] if tools else []
        message = AIMessage(REJECTION["reasoning"], tool_calls=calls)
        return ChatResult(generations=[ChatGeneration(message=message)])


def instant_openai() -> ChatOpenAI:
    """The real client, answered in this process."""
    message = {"role": "assistant", "content": json.dumps(REJECTION)}
    reply = {"id": "1", "choices": [{"index": 0, "message": message, "finish_reason": "stop"}]}
    http = httpx.Client(transport=httpx.MockTransport(lambda _: httpx.Response(200, json=reply)))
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


def cpu_seconds(judge, keys, count: int) -> float:
    answer = "I think that the capital is Cusco, high in the mountains."
    cases = [(f"What is the capital of land {n}?", answer, "Lima") for n in range(count)]
    inputs = [dict(zip(keys, case, strict=True)) for case in cases]
    start = time.process_time()
    judge.batch(inputs)
    return time.process_time() - start


def main(count: int = 200, rounds: int = 7) -> None:
    for llm in (Instant(), instant_openai()):
        for make in (qa, openevals, runnable):
            plain, guarded, keys = make(llm)
            result = guarded.invoke(dict.fromkeys(keys, "x"))["cfe_guard"]
            assert (result["verdict"], result["calls"], result["hardened"]) == ("wrong", 1, False)
            pairs = [
                (cpu_seconds(plain, keys, count), cpu_seconds(guarded, keys, count))
                for _ in range(rounds)
            ]
            before, after = (1000 * median(column) / count for column in zip(*pairs, strict=True))
            print(
                f"{make.__name__}, {type(llm).__name__}: {before:.2f} ms of CPU a sample "
                f"unguarded, {after:.2f} guarded, ratio {median(b / a for a, b in pairs):.2f}"
            )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
