"""Rows of totals and means that have no caption."""

import io
import json
import re

import numpy as np
import pytest

import sharptrim as st

WIDE = {"value": ["before", "after"], "paired": True}
LONG = {"value": "score", "group": "arm"}
SCORES = "4.1 / 5.3 / 6.2 / 7.0 / 3.9 / 5.8"


def read_values(rows, **options):
    groups = st.read_groups(io.StringIO(rows.replace(" / ", "\n")), **options)
    return [values.tolist() for values in groups.values()]


@pytest.mark.parametrize(
    ("rows", "summaries", "design"),
    [
        ("before,after / 4,5 / 6,9 / 5,7", "15,21", WIDE),
        ("id,before,after / 1,4,5 / 2,6,9 / 3,5,7 / 4,10,8", ",6.25,7.25", WIDE),
        ("id,score / a,4 / b,6 / c,7 / d,9", ",26", {"value": "score"}),
        (f"score / {SCORES}", "32.3", {"value": "score"}),
        (f"score / {SCORES}", "32.4", {"value": "score"}),  # Summed before rounding.
        (f"score / {SCORES}", "5.38333333333333", {"value": "score"}),
        (f"score / {SCORES}", "5.38 / 1.21", {"value": "score"}),  # The mean and the SD.
        ("arm,score / a,4 / a,6 / b,7 / b,9", "Yhteensä,26", LONG),
        ("arm,score / a,4 / b,7 / a,6 / b,9 / a,5 / b,10", "a,15 / b,26", LONG),
    ],
)
def test_summary_without_a_caption_is_refused(rows, summaries, design):
    content = f"{rows} / {summaries}"
    with pytest.raises(ValueError, match="looks like a summary") as refusal:
        read_values(content, **design)
    skiprows = json.loads(re.search(r"skiprows=(\[.*?\])", str(refusal.value))[1])
    expected = read_values(rows, **design)
    assert read_values(content, skiprows=skiprows, **design) == expected
    assert read_values(content, skipfooter=0, **design) != expected


def test_total_of_many_rows_is_refused():
    values = np.random.default_rng(0).lognormal(size=20_000).round(2)
    rows = " / ".join(map(str, ["score", *values, round(values.sum(), 2)]))
    with pytest.raises(ValueError, match=r"skiprows=\[20001\]"):
        read_values(rows, value="score")


def test_total_without_a_label_is_in_no_group():
    with pytest.warns(UserWarning, match="1 with no label"):
        assert read_values("arm,score / a,4 / a,6 / b,7 / b,9 / ,26", **LONG) == [[4, 6], [7, 9]]


@pytest.mark.parametrize(
    "values",
    [
        [1, 2, 3],
        [1, 2, 3, 6],
        [0, 1, 0, 2, 0, 3],
        [0, 0, 0, 9.99, 9.99],
        [15000, 25000, 10000, 30000, 20000],
        [999.99, 1999.99, 5999.99, 2999.99],
        [1 / 3, 2 / 3, 2, 1],
        [-3.2001, 2.6003, -2.4507, 2.9012, 0.3104, 0],  # The mean rounds to 0.
    ],
)
def test_match_that_chance_explains_is_data(values):
    rows = " / ".join(map(str, ["score", *values]))
    assert read_values(rows, value="score") == [pytest.approx(values)]


def test_match_in_only_one_column_is_data():
    assert read_values("before,after / 4,5 / 6,9 / 7,7 / 9,8 / 26,9", **WIDE)[0][-1] == 26


def test_small_integer_samples_are_read():
    rng = np.random.default_rng(0)
    for size in np.repeat([4, 5, 6, 10], 40):
        values = rng.poisson(rng.choice([0.5, 3]), size).tolist()
        assert read_values(" / ".join(map(str, ["score", *values])), value="score") == [values]
