import pytest

from reportgen.wording import decimals, figure, percent


@pytest.mark.parametrize(
    ("value", "low", "high", "shown"),
    [
        (0.9514, 0.91, 0.97, "0.95"),
        (0.98213, 0.975, 0.987, "0.982"),
        (44.26, 41.3, 47.4, "44"),
        (-0.22, -5.3, 4.9, "0"),
        (-1234.5, -1300, -1100, "−1,234"),
    ],
)
def test_a_figure_has_the_digits_that_its_interval_supports(value, low, high, shown):
    assert figure(value, decimals(value, low, high)) == shown


def test_a_share_is_never_rounded_to_all_or_nothing():
    assert [percent(share) for share in (0, 0.0004, 0.5, 0.9996, 1)] == ["0%", "0.04%", "50%", "99.96%", "100%"]
