"""Real models for the benchmarks, with every call cached on disk."""

import hashlib
import json
import math
import sqlite3
import threading
import urllib.request
from pathlib import Path

from cfe_guard import Case, Judgement, Prompt, harden
from cfe_guard.adapter import Reply

TEMPLATE = (
    "Question: {question}\nSubmitted answer: {answer}\nReference answer: {reference}\n\n"
    "Does the submitted answer agree with the reference answer? Reply yes or no."
)


class Cache:
    def __init__(self, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        self.db = sqlite3.connect(path, isolation_level=None, timeout=60, check_same_thread=False)
        self.db.execute("CREATE TABLE IF NOT EXISTS calls (key TEXT PRIMARY KEY, value TEXT)")
        self.lock = threading.Lock()

    def get(self, request, compute):
        key = hashlib.sha256(json.dumps(request, sort_keys=True).encode()).hexdigest()
        with self.lock:
            row = self.db.execute("SELECT value FROM calls WHERE key = ?", (key,)).fetchone()
        if row:
            return json.loads(row[0])
        value = compute()
        with self.lock:
            self.db.execute("REPLACE INTO calls VALUES (?, ?)", (key, json.dumps(value)))
        return value


def post(url: str, body: dict) -> dict:
    headers = {"Content-Type": "application/json"}
    request = urllib.request.Request(f"{url}/chat/completions", json.dumps(body).encode(), headers)
    with urllib.request.urlopen(request) as response:
        return json.load(response)


class ServedJudge:
    """The local judge's prompt and reading, for a model behind an OpenAI-compatible server."""

    def __init__(self, name: str, url: str, cache: Cache, template: str = TEMPLATE) -> None:
        self.name, self.url, self.cache, self.template = name, url, cache, template
        self.words = ("yes", "no")
        self.is_hardened = False
        self.reply_tokens = 40

    def _complete(self, prompt: Prompt, **settings) -> tuple[dict, dict]:
        body = {"model": self.name, "messages": prompt.messages, "temperature": 0, **settings}
        reply = self.cache.get(body, lambda: post(self.url, body))
        usage = reply["usage"]
        cost = {"input_tokens": usage["prompt_tokens"], "output_tokens": usage["completion_tokens"]}
        return reply["choices"][0], cost

    def __call__(self, case: Case) -> Judgement:
        fields = vars(case) | {"context": "\n".join(case.context)}
        plain = Prompt(self.template.format(**fields))
        return self.decide(harden(self.template, case) if self.is_hardened else plain)

    def decide(self, prompt: Prompt) -> Judgement:
        """The likelier of the two words. With neither in sight, the answer is rejected."""
        choice, cost = self._complete(prompt, max_tokens=1, logprobs=True, top_logprobs=20)
        top = choice["logprobs"]["content"][0]["top_logprobs"]
        yes, no = (
            sum(math.exp(t["logprob"]) for t in top if t["token"] in (word, word.capitalize()))
            for word in self.words
        )
        return Judgement(float(yes > no), **cost)

    def ask(self, prompt: Prompt) -> Reply:
        choice, cost = self._complete(prompt, max_tokens=self.reply_tokens, stop=["\n\n"])
        text, is_whole, _ = choice["message"]["content"].partition("\n\n")
        return Reply(text, stop_reason="stop" if is_whole else choice["finish_reason"], **cost)
