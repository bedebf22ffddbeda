"""Serve Granite 3.3 or SmolLM3 on loopback, as far as the benchmarks need OpenAI's protocol.

    python benchmarks/int8_server.py ibm-granite/granite-3.3-2b-instruct

Decoding is greedy, with thinking off.
"""

import argparse
import json
import os
import queue
import threading
from collections import deque
from concurrent.futures import Future
from datetime import datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import takewhile
from operator import eq

import torch
from int8 import Model, Sequence
from transformers import AutoTokenizer

MOST_AT_ONCE = 30
# Both chat templates state the date, and a prompt must not depend on the day of the run.
DAY = datetime(2026, 1, 1)


class Engine:
    def __init__(self, name: str) -> None:
        self.model, self.tokenizer = Model(name), AutoTokenizer.from_pretrained(name)
        self.waiting: queue.Queue = queue.Queue()
        self.recent: deque[Sequence] = deque(maxlen=64)
        self.tokens_read = 0

    def complete(self, body: dict) -> dict:
        messages = [{**m, "content": _text(m["content"])} for m in body["messages"]]
        text = self.tokenizer.apply_chat_template(
            messages,
            tokenize=False,
            add_generation_prompt=True,
            enable_thinking=False,
            strftime_now=DAY.strftime,
        )
        prompt = self.tokenizer.encode(text, add_special_tokens=False)
        limit = body.get("max_tokens") or body.get("max_completion_tokens") or 600
        self.waiting.put((prompt, limit, body.get("stop") or [], finished := Future()))
        new, logits = finished.result()
        top = logits.log_softmax(0).topk(20)
        likeliest = [
            {"token": self.tokenizer.decode([token]), "logprob": odds}
            for odds, token in zip(top.values.tolist(), top.indices.tolist(), strict=True)
        ]
        reply = self.tokenizer.decode(new, skip_special_tokens=True)
        is_cut = len(new) == limit and new[-1] != self.tokenizer.eos_token_id
        choice = {
            "index": 0,
            "message": {"role": "assistant", "content": reply},
            "finish_reason": "length" if is_cut else "stop",
        }
        if body.get("logprobs") and limit == 1:
            choice["logprobs"] = {"content": [likeliest[0] | {"top_logprobs": likeliest}]}
        usage = {"prompt_tokens": len(prompt), "completion_tokens": len(new)}
        usage["total_tokens"] = len(prompt) + len(new)
        header = {"id": "0", "object": "chat.completion", "created": 0, "model": body["model"]}
        return header | {"choices": [choice], "usage": usage}

    def _start(self, prompt: list[int], limit: int) -> Sequence:
        """Begin with what a recent sequence has computed of this prompt."""
        memory, shared, source = self.model.memory(len(prompt) + limit), 0, None
        for other in list(self.recent):
            length = len(list(takewhile(bool, map(eq, prompt[:-1], other.tokens[: other.done]))))
            if length > shared:
                shared, source = length, other
        if source:
            memory[:, :, :, :shared] = source.memory[:, :, :, :shared]
        self.recent.append(sequence := Sequence(list(prompt), memory, shared))
        return sequence

    @torch.inference_mode()
    def work(self) -> None:
        jobs: list[tuple[Sequence, int, int, list[str], Future]] = []
        while True:
            # One newcomer a step, so that the next can reuse its prefix.
            if len(jobs) < MOST_AT_ONCE:
                try:
                    prompt, limit, stops, finished = self.waiting.get(block=not jobs)
                    jobs.append((self._start(prompt, limit), len(prompt), limit, stops, finished))
                except queue.Empty:
                    pass
            self.tokens_read += sum(len(job[0].tokens) - job[0].done for job in jobs)
            steps = self.model.step([job[0] for job in jobs])
            for (sequence, start, limit, stops, finished), logits in zip(jobs, steps, strict=True):
                sequence.tokens.append(int(logits.argmax()))
                new = sequence.tokens[start:]
                is_stopped = any(stop in self.tokenizer.decode(new) for stop in stops)
                if is_stopped or new[-1] == self.tokenizer.eos_token_id or len(new) == limit:
                    finished.set_result((new, logits))
            jobs = [job for job in jobs if not job[-1].done()]


def _text(content: str | list[dict]) -> str:
    return content if isinstance(content, str) else "".join(part["text"] for part in content)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("--port", type=int, default=8080)
    args = parser.parse_args()
    engine = Engine(args.model)
    # A worker a core keeps its pace when something else takes one of the cores.
    torch.set_num_threads(1)
    for _ in range(os.cpu_count() or 1):
        threading.Thread(target=engine.work, daemon=True).start()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            self.send({"model": args.model, "tokens_read": engine.tokens_read})

        def do_POST(self) -> None:
            body = self.rfile.read(int(self.headers["Content-Length"]))
            self.send(engine.complete(json.loads(body)))

        def send(self, value: dict) -> None:
            reply = json.dumps(value).encode()
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(reply)))
            self.end_headers()
            self.wfile.write(reply)

        def log_message(self, *_) -> None:
            pass

    ThreadingHTTPServer.request_queue_size = 64
    ThreadingHTTPServer(("127.0.0.1", args.port), Handler).serve_forever()


if __name__ == "__main__":
    main()
