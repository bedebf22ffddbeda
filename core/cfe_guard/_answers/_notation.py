"""Markdown, LaTeX and typography that dress a value without changing it."""

import re
import unicodedata

_DRESSED = re.compile(r"[\\$*_`{]")
_SUPERSCRIPT = re.compile("[⁻⁰¹²³⁴-⁹]+")
_VULGAR = re.compile("(?<=\\d)(?=[¼-¾⅐-⅞])")
_TYPOGRAPHY = str.maketrans(
    dict(zip("−‐‑⁄’‘“”·⋅÷", "---/''\"\"**/", strict=True))
    | {"π": r"\pi ", "√": r"\sqrt ", "∞": r"\infty ", "≤": "<=", "≥": ">=", "٫": ".", "٬": ","}
)
# An en dash with nothing on its left to join is a minus sign.
_DASH_AS_SIGN = re.compile(r"(?<![^\s(\[{=$*])[–‒](?=\S)")
_EMPHASIS = re.compile(r"(?<![\w*)])(\*{1,3}|_{1,2}|`)(?=[^\s*`])([^*`\n]{1,200}?)\1(?![\w*(])")
# The second dollar sign of "$5 or $6" closes nothing.
_INLINE_MATHS = re.compile(r"(?<!\\)\$\$?((?:\\.|[^$\\]){1,400}+)\$\$?(?!\d)")
_WRAPPER = re.compile(
    # A bold letter is a vector, which the plain letter isn't.
    r"\\(?:text(?:bf|it|rm|normal)?|math(?:rm|it|bf(?! ?\{[a-zA-Z]\}))|mbox|operatorname)"
    r" ?\{([^{}]{0,200})\}"
)
_TIMES = re.compile(r"(\d ?)×(?= ?\d)")
_SPELLINGS = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"\\\\", " ; "),
        (r"\{,\}|,\\! ?", ","),
        (r"\\(?:left|right|displaystyle|[bB]igg?[lr]?)(?![a-z])|\\[!()\[\]]", ""),
        (r"\\[,;: ]|\\q?quad|(?<=[\d{])~", " "),
        (r"\\[dtc]frac", r"\\frac"),
        (r"\^ ?(?:\\circ|\{\\circ\})|\\degree", "°"),
        (r"\\([%$])", r"\1"),
        (r"\\cdot(?![a-z])", "*"),
        (r"\\times(?![a-z])", "×"),
        (r"\\div(?![a-z])", "/"),
        (r"\\leq?(?:slant)?(?![a-z])", "<="),
        (r"\\geq?(?:slant)?(?![a-z])", ">="),
        (r"\\approx", "≈"),
    )
]


def undress(text: str) -> str:
    """The text in one plain notation, with its case kept."""
    if not text.isascii():
        text = _SUPERSCRIPT.sub(r"^{\g<0>}", _VULGAR.sub(" ", text))
        # Normalising is quadratic in a run of combining marks, so it gets short pieces.
        pieces = (text[i : i + 128] for i in range(0, len(text), 128))
        text = "".join(unicodedata.normalize("NFKC", piece) for piece in pieces)
        text = _DASH_AS_SIGN.sub("-", text.translate(_TYPOGRAPHY))
    if _DRESSED.search(text):
        text = _INLINE_MATHS.sub(r"\1", _EMPHASIS.sub(r"\2", text))
        for pattern, replacement in _SPELLINGS:
            text = pattern.sub(replacement, text)
        text = _WRAPPER.sub(r" \1", text)
    # Between anything but numbers, a cross may be another product than a dot.
    return _TIMES.sub(r"\1*", text).strip()


def closing_brace(text: str, start: int, limit: int) -> int | None:
    """Where the group that opens just before `start` closes, if within `limit` characters."""
    depth = 1
    for match in re.finditer(r"\\.|[{}]", text[start : start + limit]):
        depth += {"{": 1, "}": -1}.get(match[0], 0)
        if not depth:
            return start + match.start()
    return None
