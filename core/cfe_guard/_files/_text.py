"""From a file's bytes to its text."""

from charset_normalizer import from_bytes

from cfe_guard._files._errors import Fault, FilePath, warn

_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]


def read_text(path: FilePath) -> str:
    with open(path, "rb") as file:
        # Every byte must be valid, but only the opening ones are weighed for how natural they
        # look. Otherwise an odd answer could tip a whole UTF-8 file into Windows-1252.
        match = from_bytes(
            file.read(),
            cp_isolation=_ENCODINGS,
            steps=1,
            chunk_size=16,
            threshold=1.0,
            preemptive_behaviour=False,
        ).best()
    if match is None:
        raise Fault("this isn't UTF-8, UTF-16 or Windows-1252 text. Save the file as UTF-8")
    if match.encoding == "cp1252":
        warn(
            path,
            "this isn't UTF-8, so it is read as Windows-1252. That garbles Cyrillic, Chinese and "
            "other text that isn't Western European: save such a file as UTF-8",
        )
    return str(match)
