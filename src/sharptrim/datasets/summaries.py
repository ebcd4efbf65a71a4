"""Refuse rows that are totals or means of other rows.

A row is a summary if its value equals a statistic of the others and there is further evidence: a
caption that names the statistic, or a match that chance is unlikely to give. A caption alone counts
only if it is plain and stands among distinct identifiers, since SD is a state and Average a grade.
"""

import math
import re
from decimal import Decimal
from itertools import islice, product
from typing import Any

import numpy as np
import pandas as pd

from sharptrim.datasets.layout import Layout
from sharptrim.groups import Groups
from sharptrim.numerics import FloatArray

# The captions of each statistic, by the name of the pandas method that computes it.
CAPTIONS = {
    "sum": "(sub)?totals?|sum|summe|gesamt",
    "mean": "(sub)?totals?|gesamt|mean|average|avg|mittelwert",
    "median": "median",
    "std": r"s\.?d|std|std?dev|deviation",
    "sem": r"s\.?e|sem|error",
    "var": "var|variance",
}
# The other captions are listed for skipping only when they accompany one of these.
ANY_CAPTION = re.compile(
    rf"(?i)\b({'|'.join(CAPTIONS.values())}|n|count|min|max|minimum|maximum|cv|range|iqr|ci)\b"
)
PLAIN_CAPTION = r"(?i)\s*((grand |sub)?totals?|sum|summe|gesamt|mean|average|median|count)[ :]*"
# A row without a caption is refused if its match, in each of the first few samples at once, is less
# probable than this.
MAX_CHANCE, MAX_SAMPLE_COUNT = 1e-4, 5
# The tolerance is at most this many standard deviations, so that small integers must match exactly.
MAX_DEVIATIONS = 0.1


def check_no_summary_rows(table: pd.DataFrame, layout: Layout, groups: Groups) -> None:
    """Refuse the summary rows of `table`, from which `groups` were split."""
    table = table.dropna(subset=layout.label_positions)  # The others are in no group.
    columns = [table[position].dropna() for position in layout.positions["value"]]
    whole = pd.Series(0, table.index)
    labels: Any = list(map(table.get, layout.positions["group"])) or whole
    values, rows = columns[0], []
    position: Any
    for position, column in table.select_dtypes(exclude="number").items():
        if position < values.name or position in layout.positions["group"]:
            rows += _find_captioned_rows(column, values, labels)

    # A summary without a caption is among the last three rows of the table, or of every group.
    for keys, samples in (whole, columns), (labels, groups.values()):
        for count, statistic in product((1, 2, 3), ("sum", "mean")):
            chances = (_estimate_chance(np.asarray(x), count, statistic) for x in samples)
            if math.prod(islice(chances, MAX_SAMPLE_COUNT)) < MAX_CHANCE:
                rows += list(values.groupby(keys).tail(count).index)
    if rows:
        first_entry = table.loc[min(rows)].dropna().iloc[0]
        raise ValueError(
            f"row {min(rows) + 1}, '{first_entry}', looks like a summary of other rows. Pass "
            f"skiprows={sorted({*rows, *layout.skiprows})} to leave out all such rows, or "
            "skipfooter=0 if they are data"
        )


def _estimate_chance(sample: FloatArray, count: int, statistic: str) -> float:
    """Return how likely data are to equal the statistic above them, as ``sample[-count]`` does.

    It is the resolution of the data times a heavy-tailed density, or infinity for no match.
    """
    data = sample[:-count]
    recent = data[-50:]
    if len(set(recent)) < 2:
        return math.inf
    reported, expected, deviation = sample[-count], getattr(data, statistic)(), recent.std(ddof=1)
    # A sum may have been computed before the data were rounded.
    max_digits = math.sqrt(len(data) if statistic == "sum" else 1) / 2
    if not _is_close(reported, expected, deviation, 0, max_digits):
        return math.inf
    # A tie, or a match among so few distinct values, is no evidence either way.
    if reported in recent or len(set(recent)) == 2:
        return 1
    unit = _get_last_digit([*recent, reported]).min()
    offsets = np.rint((recent - reported) / unit).astype(int)
    steps = unit * np.array([np.gcd.reduce(offsets), np.gcd.reduce(np.diff(offsets))])
    # Digits overstate the resolution of ratios, such as thirds, and of an inexact match.
    min_gap = np.diff(np.unique(recent)).min()
    step, step_above = steps.clip(max(min_gap / 100, 2 * abs(reported - expected)))
    z = (reported - recent.mean()) / deviation
    density = math.hypot(1, z) ** -min(len(recent), 4) / deviation
    # A value between the others' steps, such as 5.3 among integers, is less likely still.
    return step * density * (step / step_above) ** (len(recent) - 1)


def _find_captioned_rows(column: pd.Series, values: pd.Series, labels: Any) -> list[int]:
    """Return the rows that `column` marks as summaries, and the captioned rows that follow them."""
    entries = list(map(str, column.unique().tolist()))
    # Searching the distinct words is faster than searching a million identifiers.
    if not any(map(ANY_CAPTION.search, set(re.findall(r"\b[a-zA-Z.]+\b", " ".join(entries))))):
        return []
    column = column[values.index].astype(object)
    is_captioned = column.isin(filter(ANY_CAPTION.search, entries))
    captions, others = column.where(is_captioned).str, column[~is_captioned]
    is_identifier = len(others) > 2 and others.is_unique
    is_summary = captions.fullmatch(PLAIN_CAPTION, na=False) & is_identifier
    groups = values.groupby(labels).ngroup()
    # A segment is a run of data rows, with the captioned rows that follow it.
    segments = (is_captioned.shift(fill_value=False) & ~is_captioned).cumsum()
    for statistic, pattern in CAPTIONS.items():
        is_reported = captions.match(rf"(?i).*\b({pattern})\b", na=False)
        # The other captioned rows may be summaries too, or data.
        for data in values.mask(is_captioned), values.mask(is_reported):
            if is_reported.any() and _is_statistic(
                values[is_reported], data, statistic, groups, segments
            ):
                is_summary |= is_reported
    return list(values.index[is_captioned & is_summary.groupby(segments).cummax()])


def _is_statistic(
    reported: pd.Series, data: pd.Series, statistic: str, groups: pd.Series, segments: pd.Series
) -> bool:
    """Return whether most of the `reported` values are this statistic of some part of `data`."""
    # Several rows are unlikely to match by chance, even if they are rounded coarsely.
    is_several = len(reported) > 1
    tolerance = data.std(), is_several / 2, 5
    is_match: Any = False
    # There may be a row for each group and one for all, under labels of their own.
    by_group = [*data.dropna().groupby(groups).agg(statistic), data.agg(statistic)]
    if is_several and groups[reported.index].is_unique and len(by_group) - len(reported) in (0, 1):
        is_match = _is_close(reported, np.c_[by_group], *tolerance).any(axis=0)
    # Otherwise a row summarises its own group or segment, which has only one such row.
    for scope in groups, segments:
        keys = scope[reported.index]
        expected = data.groupby(scope).agg(statistic)[keys]
        is_match |= _is_close(reported, expected, *tolerance) & ~keys.duplicated(keep=False)
    return is_match.mean() > 0.5


def _is_close(
    reported: Any, expected: Any, deviation: float, min_digits: float, max_digits: float
) -> Any:
    """Compare to within rounding, from `min_digits` to `max_digits` units of the last digit."""
    unit = _get_last_digit(reported)
    tolerance = np.clip(MAX_DEVIATIONS * deviation, min_digits * unit, max_digits * unit)
    return np.isclose(reported, expected, rtol=1e-11, atol=tolerance)


@np.vectorize
def _get_last_digit(number: float) -> float:
    """Return the unit of the last digit that is written: 0.01 for 2.25, and 1 for 300."""
    return 10.0 ** Decimal(f"{number:.12g}").as_tuple().exponent  # type: ignore[operator]
