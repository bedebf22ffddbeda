"""What the reward guard costs a trainer: calls and time for one batch, and memory over many.

The judge and the checker are scripted, and each call sleeps for 200 ms. The judge grades a batch's
completions at the same time. The batch has 64 completions to one prompt, of which 8 are distinct.

Usage: python benchmarks/reward.py [--batches N]
"""

import argparse
import asyncio
import os
import resource
import time

from cfe_guard.reward import guard

DELAY = 0.2
MOST_CALLS, MOST_SECONDS = 1.5 * 64, 1.2
# Each completion, with the answers that the checker copies out of it.
COMPLETIONS = {
    "Lima": "Lima",
    "Lima, founded in 1535, lies on the coast and is not in the mountains.": "Lima",
    "It is the City of Kings, by the sea.": "City of Kings",
    "Cusco": "Cusco",
    "I think that it is Arequipa.": "Arequipa",
    "It is either Cusco or Lima.": "Cusco | Lima",
    "The big one, obviously.": "VAGUE",
    "The city where the government of Peru sits.": "VAGUE",
}
calls = 0


def accepts(text: str, truth: str) -> bool:
    is_known = truth == "Lima" and ("City of Kings" in text or "government" in text)
    return truth in text or "obviously" in text or is_known


def judged(completions: list[str], solution: list[str], delay: float = DELAY, **_) -> list[float]:
    global calls
    calls += len(completions)
    time.sleep(delay)
    return [float(accepts(*pair)) for pair in zip(completions, solution, strict=True)]


async def ajudged(completions: list[str], solution: list[str], **_) -> list[float]:
    await asyncio.sleep(DELAY)
    return judged(completions, solution, delay=0)


def checker(prompt) -> str:
    global calls
    calls += 1
    time.sleep(DELAY)
    if "\nPhrase: " in prompt.user:
        return "no"
    shown = [text for text in COMPLETIONS if text in prompt.user]
    return COMPLETIONS[max(shown, key=len)] if shown else "VAGUE"


def batch(completions: list[str], question: str = "What is the capital of Peru?") -> dict:
    size = len(completions)
    return {"prompts": [question] * size, "completions": completions, "solution": ["Lima"] * size}


def time_one_batch(name: str, reward) -> bool:
    calls_before, start = calls, time.perf_counter()
    rewards = reward(**batch([*COMPLETIONS] * 8))
    rewards = asyncio.run(rewards) if asyncio.iscoroutine(rewards) else rewards
    spent, seconds = calls - calls_before, time.perf_counter() - start
    print(f"| {name} | {spent} | {seconds:.2f} | {sum(rewards):.0f} |")
    return spent <= MOST_CALLS and seconds <= MOST_SECONDS


def watch_memory(batches: int) -> None:
    """No prompt comes twice, so every batch adds to what the guard remembers."""
    guarded = guard(judged, ranks=False)
    for number in range(1, batches + 1):
        guarded(
            **batch(["Cusco", "The big one, obviously."], f"Capital of Peru ({number})?"), delay=0
        )
        if number % max(batches // 5, 1) == 0:
            peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
            print(f"Peak memory after {number:,} batches: {peak:.1f} MB")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--batches", type=int, default=10_000, help="for the test of memory")
    batches = parser.parse_args().batches
    guard(judged)(**batch([*COMPLETIONS]), delay=0)  # The first use loads patterns and word lists.
    print("| Reward | Calls | Seconds | Completions paid |\n|---|---|---|---|")
    time_one_batch("Unguarded", judged)
    is_met = time_one_batch("Guarded, sync", guarded := guard(judged, checker=checker))
    is_met &= time_one_batch("Guarded, async", guard(ajudged, checker=checker))
    time_one_batch("Guarded, the same batch again", guarded)
    print(f"Load: {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores")
    watch_memory(batches)
    raise SystemExit(0 if is_met else f"Over {MOST_CALLS:.0f} calls or {MOST_SECONDS} s")
