import pytest

from tmgrade.core.text.numbers import interval, number, signed


@pytest.mark.parametrize(
    ("value", "written", "as_a_change"),
    [
        (1, "1.0000", "+1.0000"),
        (0.99996, "0.9999", "+0.9999"),
        (-0.00004, "-0.0001", "-0.0001"),
        (0.3 - 0.1 - 0.2, "0.0000", "0.0000"),
        (0.1 + 0.2 - 0.3, "0.0000", "0.0000"),
        (4.25, "4.2500", "+4.2500"),
        (None, "n/a", "n/a"),
    ],
)
def test_rounding_makes_no_perfect_score_and_no_zero(value, written, as_a_change):
    assert (number(value), signed(value)) == (written, as_a_change)


def test_an_interval_is_rounded_as_its_figure_is():
    assert interval((0.00004, 0.99996)) == "0.0001 to 0.9999"
