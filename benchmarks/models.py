"""Real models for the benchmarks, with every call cached on disk."""

import hashlib
import json
import math
import sqlite3
import threading
import urllib.request
from pathlib import Path

from cfe_guard.adapter import Reply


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


class ServedModel:
    """What `LocalModel` offers, from an OpenAI-compatible server."""

    def __init__(self, name: str, url: str, cache: Cache) -> None:
        self.name, self.url, self.cache = name, url, cache

    def _complete(self, messages, **settings) -> tuple[dict, dict]:
        body = {"model": self.name, "messages": messages, "temperature": 0, **settings}
        reply = self.cache.get(body, lambda: post(self.url, body))
        usage = reply["usage"]
        cost = {"input_tokens": usage["prompt_tokens"], "output_tokens": usage["completion_tokens"]}
        return reply["choices"][0], cost

    def ask(self, prompt) -> Reply:
        choice, cost = self._complete(prompt.messages, max_tokens=64, stop=["\n\n"])
        text, is_whole, _ = choice["message"]["content"].partition("\n\n")
        return Reply(text, stop_reason="stop" if is_whole else choice["finish_reason"], **cost)

    def choose(self, messages, options, **_) -> tuple[list[float], Reply]:
        choice, cost = self._complete(messages, max_tokens=1, logprobs=True, top_logprobs=20)
        top = choice["logprobs"]["content"][0]["top_logprobs"]
        weights = [
            sum(math.exp(t["logprob"]) for t in top if t["token"] in (word, word.capitalize()))
            for word in options
        ]
        odds = [weight / sum(weights) for weight in weights] if any(weights) else weights
        # With neither word in sight, the last option stands: that is "no".
        chosen = options[odds.index(max(odds))] if any(odds) else options[-1]
        return odds, Reply(chosen, **cost)


class CachedModel:
    """A `LocalModel` in this process."""

    def __init__(self, model, cache: Cache) -> None:
        self.name, self.model, self.cache = model.name, model, cache

    def ask(self, prompt) -> Reply:
        return Reply(**self.cache.get([self.name, prompt], lambda: vars(self.model.ask(prompt))))

    def choose(self, messages, options, **settings) -> tuple[list[float], Reply]:
        def compute():
            odds, reply = self.model.choose(messages, options, **settings)
            return odds, vars(reply)

        odds, reply = self.cache.get([self.name, messages, options], compute)
        return odds, Reply(**reply)
