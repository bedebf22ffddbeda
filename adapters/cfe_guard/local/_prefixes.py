"""Keeping what a model computed for earlier prompts, since later ones start the same way."""

from copy import copy
from itertools import takewhile
from typing import Any, NamedTuple

from transformers import DynamicCache, DynamicLayer

_MOST_PROMPTS = 4
_MOST_TOKENS = 8192
_STALE_AFTER = 256  # prompts


class _Entry(NamedTuple):
    ids: list[int]
    cache: DynamicCache
    number: int


class Prefixes:
    """The attention caches of a few recent prompts, oldest first."""

    def __init__(self) -> None:
        self._entries: list[_Entry] = []
        self._count = 0

    def longest(self, ids: list[int]) -> tuple[DynamicCache | None, int]:
        """A cache for the start of this prompt, which the caller may extend, and its length."""
        # The last token must run, because its logits aren't kept.
        found = [(shared_length(entry.ids, ids[:-1]), entry.cache) for entry in self._entries]
        length, cache = max(found, key=lambda pair: pair[0], default=(0, None))
        return (_cropped(cache, length), length) if cache is not None and length else (None, 0)

    def keep(self, ids: list[int], cache: Any) -> None:
        """Remember a prompt. `cache` may run on into the reply."""
        if not is_reusable(cache):
            return
        self._count += 1
        entries = [each for each in self._entries if self._count - each.number < _STALE_AFTER]
        entries.append(_Entry(ids, _cropped(cache, len(ids)), self._count))
        while len(entries) > _MOST_PROMPTS or (
            len(entries) > 1 and sum(len(each.ids) for each in entries) > _MOST_TOKENS
        ):
            del entries[_most_redundant(entries)]
        self._entries = entries


def is_reusable(cache: Any) -> bool:
    """Sliding windows and linear attention forget or merge tokens, so they can't be rolled back."""
    return type(cache) is DynamicCache and all(type(each) is DynamicLayer for each in cache.layers)


def _most_redundant(entries: list[_Entry]) -> int:
    """Not the oldest: a few grading prompts would then push out the long quotation prompt."""
    overlaps = [
        max(shared_length(entry.ids, newer.ids) for newer in entries[place + 1 :])
        for place, entry in enumerate(entries[:-1])
    ]
    return overlaps.index(max(overlaps))


def shared_length(first: list[int], second: list[int]) -> int:
    pairs = zip(first, second, strict=False)
    return sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], pairs))


def _cropped(cache: DynamicCache, length: int) -> DynamicCache:
    """A layer replaces its tensors and never writes into them, so the copy can share them."""
    cropped = copy(cache)
    cropped.layers = [copy(layer) for layer in cache.layers]
    cropped.crop(length - cache.get_seq_length())
    return cropped
