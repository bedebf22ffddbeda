import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec

import pytest

from cfe_guard._answers import _math_verify, could_be_same, same_value

# The built-in reader knows no unions.
UNION = r"(0, 1) \cup (2, 3)", r"(2,3) \cup (0,1)"


@pytest.mark.skipif(not find_spec("math_verify"), reason="needs the math extra")
def test_it_settles_more_and_is_stopped_off_the_main_thread():
    with ThreadPoolExecutor(1) as pool:
        assert same_value(*UNION, cheaply=True) is None
        assert pool.submit(same_value, *UNION).result() is True
        assert same_value(UNION[0], r"(0, 1) \cup (2, 4)") is None
        start = time.monotonic()
        assert pool.submit(same_value, "9^{9^{9^{9}}}", "9^{9^{9^{8}}} + 1").result() is None
        assert time.monotonic() - start < _math_verify.SECONDS + 10
        assert pool.submit(same_value, *UNION[::-1]).result() is True


def test_text_that_could_be_python_never_reaches_it(monkeypatch):
    monkeypatch.setattr(_math_verify, "_worker", lambda pid: pytest.fail("it was asked"))
    for text in ("x^2 + a.b(1)", "x^2 + f('1')", "x^2 + a__b"):
        assert not _math_verify.proves_equal(text, "x^2")
    assert could_be_same(*UNION)


def test_without_the_extra_the_answer_is_only_unsure():
    program = (
        "import sys; sys.modules['math_verify'] = None\n"
        "from cfe_guard._answers import same_value\n"
        f"print(same_value(*{UNION!r}), 'sympy' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", program]).split() == [b"None", b"False"]
