"""From a file's bytes to its text."""

from pathlib import Path

from bs4 import UnicodeDammit

from cfe_guard._files._errors import Fault, FilePath, warn


def read_text(path: FilePath) -> str:
    # A byte-order mark decides. Without one, the first of these in which every byte is valid does.
    decoded = UnicodeDammit(Path(path).read_bytes(), user_encodings=["utf-8", "windows-1252"])
    text, encoding = decoded.unicode_markup or "", decoded.original_encoding or "utf-8"
    is_damaged = "\0" in text[:2] or (text and decoded.contains_replacement_characters)
    if is_damaged or not encoding.startswith(("utf-", "windows-1252")):
        raise Fault(
            "this isn't UTF-8, Windows-1252, or UTF-16 with a byte-order mark. "
            "Save the file as UTF-8"
        )
    if encoding == "windows-1252":
        warn(
            path,
            "this isn't UTF-8, so it is read as Windows-1252. That garbles Cyrillic, Chinese and "
            "other text that isn't Western European: save such a file as UTF-8",
        )
    return text
