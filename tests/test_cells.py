import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from equipoise.api.cells import label_key, label_keys, name_key, numbers

cells = st.one_of(
    st.text("0123456789.,-e ()'", max_size=7),
    st.sampled_from(["1.234", "1,234", "TRUE", "n/a", "inf", "ınf", None]),
    st.text(max_size=3),
)


@pytest.mark.parametrize(
    ("cell", "decimal", "value"),
    [
        ("1,5", None, 1.5),
        ("1,234", ".", 1234),
        ("1,234", ",", 1.234),
        ("1.234", ",", 1234),
        ("1.234.567,5", None, 1234567.5),
        ("1 234,5", None, 1234.5),
        ("−2", None, -2),
        ("(0.7)", None, -0.7),
        ("0.7-", None, -0.7),
        ("about 3", None, np.nan),
    ],
)
def test_a_number_as_people_write_it(cell, decimal, value):
    np.testing.assert_equal(numbers(pd.Series([cell]), decimal), [value])


def test_spellings_of_one_label_or_name_agree():
    assert label_key("Zu\u0308rich ") == label_key("z\u00fcrich")
    assert name_key("Gro\u0308sse cm") == name_key("gr\u00f6sse_cm")
    assert label_key(1) == label_key("1,0") == label_key("TRUE") != label_key("-1")


@given(st.lists(cells, min_size=2, max_size=5), st.sampled_from([None, ".", ","]))
def test_no_cell_changes_how_another_is_read(column, decimal):
    # Otherwise neighbouring files would not give neighbouring records.
    together, alone = pd.Series(column, dtype="str"), pd.Series(column[:1], dtype="str")
    np.testing.assert_equal(numbers(together, decimal)[0], numbers(alone, decimal)[0])
    np.testing.assert_equal(label_keys(together)[0], label_keys(alone)[0])


def test_a_time_of_day_does_not_change_how_dates_are_read():
    column = pd.Series(pd.to_datetime(["2020-01-01 00:00", "2020-01-01 09:30"]))
    assert label_keys(column)[0] == label_keys(column.astype("category"))[0] == "2020-01-01"
