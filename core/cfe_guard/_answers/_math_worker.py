"""The script behind `_math_verify`: a line of JSON in, a line out. It imports nothing of ours."""

import faulthandler
import json
import sys

_SECONDS_TO_START = 60


def serve() -> None:
    # This watchdog is a C thread, so it fires even while one multiplication holds the GIL.
    faulthandler.dump_traceback_later(_SECONDS_TO_START, exit=True)
    replies, sys.stdout = sys.stdout, sys.stderr
    from math_verify import LatexExtractionConfig, parse, verify

    def equal(*texts: str) -> bool:
        config = [LatexExtractionConfig()]
        a, b = (parse(f"${text}$", config, "no_fallback", parsing_timeout=None) for text in texts)
        # Some of its leniencies run one way only.
        pairs = ((a, b), (b, a))
        return all(verify(x, y, float_rounding=12, timeout_seconds=None) for x, y in pairs)

    equal(r"\frac{x}{2}", r"\sqrt{x}")  # The first parse builds the grammar's tables.
    faulthandler.cancel_dump_traceback_later()
    for line in sys.stdin:
        a, b, seconds = json.loads(line)
        faulthandler.dump_traceback_later(seconds, exit=True)
        print(equal(a, b), file=replies, flush=True)
        faulthandler.cancel_dump_traceback_later()


if __name__ == "__main__":
    serve()
