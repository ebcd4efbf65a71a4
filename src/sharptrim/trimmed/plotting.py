"""Plots of an estimate against the trimming proportion, and of pairwise comparisons."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
lazy import matplotlib.pyplot as plt
lazy import pandas as pd
lazy from matplotlib.axes import Axes

from sharptrim.groups import is_grouped, to_groups
from sharptrim.trimmed.inference import trimmed_1samp, trimmed_2samp
from sharptrim.trimmed.model import DegenerateDataError
from sharptrim.validation import to_sample
lazy from sharptrim import style
lazy from sharptrim.plotting import plot_intervals

TRIMS = tuple(step / 40 for step in range(15))


def plot_trim(
    x: Any,
    y: ArrayLike | None = None,
    *,
    trims: Sequence[float] = TRIMS,
    confidence_level: float = 0.95,
    ax: Axes | None = None,
    **options: Any,
) -> Axes:
    """Draw a trimmed mean, or a difference of two, against the trimming proportion.

    Use it to check a trimming proportion that was chosen in advance: choosing the one with the
    smallest p-value inflates the type I error.

    Parameters
    ----------
    x : array_like, Groups, mapping or groupby
        The first sample; or one or two groups, with their design.
    y : array_like, optional
        The second sample, whose trimmed mean is subtracted.
    trims : sequence of float, default: 0 to 0.35 in steps of 0.025
        The proportions trimmed from each tail. The curve ends where too few values remain.
    confidence_level : float, default: 0.95
        The coverage probability of the pointwise confidence band.
    ax : matplotlib.axes.Axes, optional
        The axes to draw on. By default, the current axes.
    **options
        Passed to `trimmed_1samp` or `trimmed_2samp`, such as ``method``, ``paired`` and ``null``.

    Returns
    -------
    matplotlib.axes.Axes
        The axes, with a line at the null value if one is given or there are two samples.

    Raises
    ------
    ValueError
        If a sample is not one-dimensional, or the test refuses the smallest of `trims`.

    See Also
    --------
    choose_trim : Choose the trimming proportion from the data.

    Examples
    --------
    >>> import sharptrim as st
    >>> print(st.plot_trim([2, 4, 5, 7, 8, 9, 11, 13, 16, 400]).get_xlabel())
    trimmed from each tail (%)
    """
    is_difference = y is not None or (is_grouped(x) and len(to_groups(x)) > 1)
    test = partial(trimmed_2samp, x, y) if is_difference else partial(trimmed_1samp, x)
    rows: list[tuple[float, ...]] = []
    for trim in sorted(to_sample(trims, "trims", "raise", at_least=1)):
        try:
            result = test(trim=trim, **options)
        except DegenerateDataError:
            if not rows:
                raise
            break
        if np.ndim(result.estimate):
            raise ValueError("plot_trim takes one or two one-dimensional samples, not a batch")
        rows.append((100 * trim, result.estimate, *result.confidence_interval(confidence_level)))
    percent, estimate, low, high = np.transpose(rows)

    ax = ax or plt.gca()
    line_style = style.line(options.get("method", "el"))
    ax.plot(percent, estimate, marker="o", markersize=3, label="estimate", **line_style)
    label = f"{100 * confidence_level:g}% interval"
    ax.fill_between(
        percent, low, high, color=line_style["color"], alpha=0.18, linewidth=0, label=label
    )
    if is_difference or "null" in options:
        ax.axhline(result.null, color=style.GREY, linewidth=0.8)
    subject = "difference of trimmed means" if is_difference else "trimmed mean"
    ax.set(xlabel="trimmed from each tail (%)", ylabel=subject)
    ax.legend()
    return ax


def plot_pairs(pairs: pd.DataFrame, ax: Axes | None = None, **line: Any) -> Axes:
    """Draw the estimates and confidence intervals of `trimmed_pairs`, with a line at zero.

    Parameters
    ----------
    pairs : pandas.DataFrame
        The result of `trimmed_pairs`, or some of its rows.
    ax : matplotlib.axes.Axes, optional
        The axes to draw on. By default, the current axes.
    **line
        Keyword arguments of `matplotlib.axes.Axes.plot`.

    Returns
    -------
    matplotlib.axes.Axes
        The axes, with a row for each pair.

    Raises
    ------
    ValueError
        If there are more than 200 pairs.

    See Also
    --------
    trimmed_pairs : Compute the table.

    Examples
    --------
    >>> import sharptrim as st
    >>> doses = st.load_dataset("tooth_growth").groupby("dose")["len"]
    >>> ax = st.plot_pairs(st.trimmed_pairs(doses, reference=0.5))
    >>> print([label.get_text() for label in ax.get_yticklabels()])
    ['1.0 minus 0.5', '2.0 minus 0.5']
    """
    labels = pairs["first"].map(str) + " minus " + pairs["second"].map(str)
    xlabel = "difference of trimmed means, with simultaneous confidence intervals"
    return plot_intervals(
        labels, pairs["estimate"], pairs["low"], pairs["high"], ax, 0, xlabel, **line
    )
