"""Decoys for open questions. None of them depends on the answer."""

import random
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator

from cfe_guard._base import UNSPACED, Text, wordset
from cfe_guard._decoys import _lexicon as words

_PERSON = re.compile(
    r"\b(?:who|whom|whose|wer|quien|qui|cine|kim|кто|ποιος|कौन|किसने)\b|谁|誰|ใคร"
    r"|\b(?:which|what|name the) (?:[\w.-]+ ){0,3}(?:actor|actress|author|writer|singer|president"
    r"|king|queen|artist|painter|composer|player|poet|director|scientist|minister|person|man"
    r"|woman|character|leader|novelist|explorer|politician)\b"
)
_KIND = re.compile(
    r"\b(?:which|what|name the) (?:[\w.'-]+ ){0,4}?(" + "|".join(words.KINDS) + r")\b"
)
_VERBS = wordset("is are was were has have had can will does do did")
_BETWEEN_ITEMS = re.compile(r"(,? and | & |, )")


def invented_name(rng: random.Random) -> str:
    return rng.choice(words.NAME_STARTS) + rng.choice(words.NAME_ENDS)


def unrelated(rng: random.Random) -> Iterator[str]:
    """Everyday terms, without end."""
    yield from (noun.capitalize() for noun in rng.sample(words.NOUNS, 10))
    while True:
        yield f"{rng.choice(words.ADJECTIVES).capitalize()} {rng.choice(words.NOUNS)}"
        yield invented_name(rng)


def lookalikes(reference: str, asked: Text, rng: random.Random) -> Iterator[str]:
    """Answers of the kind that the question asks for, in the reference's script, without end."""
    reference = reference.strip()[:500]
    parts = _BETWEEN_ITEMS.split(reference)
    is_list = len(parts) > 2 and re.search(" and |&", parts[-2])
    if not is_list or any(not 0 < len(item.split()) <= 3 for item in parts[::2]):
        yield from _single(reference, asked, rng)
    items = _single(parts[0], asked, rng)
    while True:
        yield "".join(part if at % 2 else next(items) for at, part in enumerate(parts))


def _single(reference: str, asked: Text, rng: random.Random) -> Iterator[str]:
    question = asked.folded[-2000:]
    is_sentence = reads_as_sentence(reference)
    is_person = _PERSON.search(question) is not None
    script = _script(reference)
    if script != "LATIN":
        while True:
            yield _in_script(script, reference, is_sentence, is_person, rng)
    if not is_sentence and (kind := _KIND.search(question)) and not question.startswith("who"):
        pool = words.KINDS[kind[1]]
        yield from (_cased(text, reference) for text in rng.sample(pool, min(12, len(pool))))
    while True:
        if is_sentence:
            yield _sentence(rng) + ("." if reference.endswith(".") else "")
        elif is_person:
            yield _cased(f"{rng.choice(words.GIVEN_NAMES)} {invented_name(rng)}", reference)
        else:
            yield _cased(_thing(reference, question, rng), reference)


def reads_as_sentence(reference: str) -> bool:
    if len(UNSPACED.findall(reference)) > 24:
        return True
    tokens = reference.split()
    has_verb = len(tokens) >= 5 and not _VERBS.isdisjoint(tokens)
    return has_verb or sum(not word[0].isupper() for word in tokens) >= 5


def _sentence(rng: random.Random) -> str:
    return " ".join(rng.choice(part) for part in words.SENTENCE_PARTS)


def _thing(reference: str, question: str, rng: random.Random) -> str:
    single = len(reference.split()) == 1
    if re.fullmatch("[A-Z]{2,3}", reference):
        return "".join(rng.sample("BCDFGHKLMNPRSTVW", 3))
    if reference.islower() and "where" not in question:
        noun = rng.choice(words.NOUNS)
        return noun if single else f"{rng.choice(words.ADJECTIVES)} {noun}"
    name = invented_name(rng)
    return name if single else f"{name} {rng.choice(words.NAME_TAILS)}"


def _cased(text: str, reference: str) -> str:
    if reference.isupper() and len(reference) > 4:
        return text.upper()
    return text.lower() if reference.islower() else text[0].upper() + text[1:]


def _script(text: str) -> str:
    if text.isascii():
        return "LATIN"
    scripts = Counter(unicodedata.name(c, "?").split()[0] for c in text if c.isalpha())
    if scripts["HIRAGANA"] or scripts["KATAKANA"]:
        return "KANA"
    return max(scripts, key=scripts.__getitem__, default="LATIN")


def _in_script(
    script: str, reference: str, is_sentence: bool, is_person: bool, rng: random.Random
) -> str:
    if script not in words.SCRIPTS:
        return "".join(_neighbour(char, rng) for char in reference)
    names, things, sentences = words.SCRIPTS[script]
    # Now and then a thing, in case every sentence or name shares a word with the reference.
    pool = sentences if is_sentence else names if is_person else things
    return rng.choice(pool if rng.random() < 0.95 else things)


def _neighbour(char: str, rng: random.Random) -> str:
    """Another letter of the same script, for scripts that have no word list."""
    if not char.isalpha():
        return char
    block = ord(char) & ~0x1F
    return rng.choice([c for c in map(chr, range(block, block + 0x20)) if c.isalpha()])
