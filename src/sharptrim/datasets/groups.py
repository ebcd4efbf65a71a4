"""Read groups from a file: parse it into a data frame, then call `split_groups`."""

import warnings
from collections.abc import Sequence
from os import PathLike
from typing import IO, Any

from sharptrim.datasets.split import split_groups, to_name_list
from sharptrim.groups import Groups
lazy from sharptrim.datasets.columns import read_columns
lazy from sharptrim.datasets.summaries import check_no_summary_rows


def read_groups(
    path: str | PathLike[str] | IO[Any],
    *,
    value: str | Sequence[str],
    group: str | Sequence[str] | None = None,
    cluster: str | Sequence[str] | None = None,
    sampling_weights: str | None = None,
    covariates: str | Sequence[str] = (),
    paired: bool | None = None,
    **options: Any,
) -> Groups:
    """Read groups, and the design of the study, from delimited text or a workbook.

    The separator, the sheet and the header row are those at which the named columns are found.
    An ambiguous file is refused, with the option that resolves it.

    Parameters
    ----------
    path : str, path-like or file object
        Delimited text, which may be compressed, or an xlsx, xls, xlsb or ods workbook, of at most
        250 MB when decompressed.
    value : str or list of str
        The column of measurements, or in a wide file one column for each condition or visit.
        Column names match whatever their case and spaces.
    group, cluster : str or list of str, optional
        The columns of labels, and of the independent units, as in `split_groups`.
    sampling_weights : str, optional
        The column of inverse probabilities of selection.
    covariates : str or list of str, default: ()
        Baseline columns by which to adjust a comparison of randomised groups.
    paired : bool, optional
        Required with several `value` columns: whether each row is one subject.
    **options
        As in pandas: `decimal`, `thousands`, `na_values`, `header`, `names`, `usecols`,
        `skiprows`, `nrows` and `skipfooter`; for a workbook, `sheet_name`; for text, `sep`,
        `encoding`, `comment`, `index_col` and the options about quoting. A list of `na_values`
        does not apply to labels; a dictionary by column name does.

    Returns
    -------
    Groups
        The groups, whose labels are text. Incomplete rows are left out, counted in ``dropped``
        and reported by a warning.

    Raises
    ------
    ValueError
        If the columns are not found, an entry is not a number or is ambiguous, a row is a total
        or a mean of other rows, or `split_groups` refuses the design.
    TypeError
        If an option is not supported for this file.

    See Also
    --------
    split_groups : The same for a data frame.

    Examples
    --------
    >>> import sharptrim as st
    >>> from importlib.resources import files
    >>> path = files("sharptrim.datasets") / "data" / "urine.csv"
    >>> print(st.read_groups(path, value="calc", group="r"))
    0: n = 45
    1: n = 34
    No row with data was left out.
    """
    roles = {
        "value": to_name_list(value),
        "group": to_name_list(group),
        "cluster": to_name_list(cluster),
        "sampling_weights": to_name_list(sampling_weights),
        "covariates": to_name_list(covariates),
    }
    if not roles["value"]:
        raise ValueError("value must name at least one column")
    with warnings.catch_warnings(action="ignore"):  # One warning, below, has every note.
        table, layout = read_columns(path, roles, options)
        # Labels and messages use the file's spelling of each name.
        design: Any = {
            role: list(map(layout.columns.get, layout.positions[role])) for role in roles
        }
        groups = split_groups(table.rename(columns=layout.columns), paired=paired, **design)
        if layout.skipfooter != 0:
            check_no_summary_rows(table, layout, groups)
    groups.dropped = {"empty": layout.empty_count} | groups.dropped
    groups.notes[:0] = layout.notes
    if groups.notes:
        warnings.warn(f"read_groups: {' '.join(groups.notes)}", stacklevel=2)
    return groups
