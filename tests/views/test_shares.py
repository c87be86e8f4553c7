import pytest

from docclust.views.overview import format_share


@pytest.mark.parametrize(("size", "shown"), [(1, "<1%"), (2, "<1%"), (3, "1%"), (400, "100%")])
def test_a_small_share_is_never_shown_as_zero(size, shown):
    assert format_share(size / 400) == shown
