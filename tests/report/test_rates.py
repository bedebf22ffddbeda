import pytest

from cfe_guard._report import Rate


@pytest.mark.parametrize(
    ("count", "total", "low", "high"),
    [
        (81, 263, 0.2553, 0.3662),
        (15, 148, 0.0624, 0.1605),
        (0, 20, 0, 0.1611),
        (1, 29, 0.0061, 0.1718),
    ],
)
def test_wilson_intervals(count, total, low, high):
    rate = Rate.of(n < count for n in range(total))
    assert (rate.low, rate.high) == pytest.approx((low, high), abs=1e-4)


def test_nothing_counted_is_not_zero():
    rate = Rate.of([])
    assert (rate.rate, rate.low, rate.high, rate.percent) == (None, 0, 1, "n/a")


def test_rounding_never_hides_a_case():
    shown = [
        Rate.of(n < count for n in range(100_000)).percent for count in (0, 1, 99_999, 100_000)
    ]
    assert shown == ["0%", "0.1%", "99.9%", "100%"]
