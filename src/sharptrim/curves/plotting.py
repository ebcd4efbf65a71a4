"""The plot of a curve that compares two samples."""

from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes

from sharptrim import style
from sharptrim.numerics import FloatArray

LINE_STYLES = ["-", "--", "-."]
MAX_MARKED_COUNT = 9  # A curve with more points has no markers.


def plot_curve(rows: FloatArray, band_label: str, ax: Axes | None, **line: Any) -> Axes:
    """Plot an estimate in its confidence band, with a gap wherever it is NaN.

    The `rows` are the increasing points, the estimate, the null curve and the two limits.
    """
    ax = ax or plt.gca()
    at, estimate, null_curve, *limits = rows
    index = sum(other.get_label() == "no difference" for other in ax.lines)
    line_format = "o" * (len(at) <= MAX_MARKED_COUNT) + LINE_STYLES[index % len(LINE_STYLES)]
    label = f"estimate {index + 1}" if index else "estimate"
    (artist,) = ax.plot(at, estimate, line_format, label=label)
    artist.set(**line)
    ax.plot(at, null_curve, ":", color=style.GREY, label="no difference")
    if np.isinf(limits).any():  # Draw an infinite limit at the edge of the axes.
        ax.update_datalim(np.column_stack([np.tile(at, 2), np.ravel(limits)]))
        limits = np.clip(limits, *ax.set_ylim(ax.get_ylim()))
    ax.fill_between(at, *limits, color=artist.get_color(), alpha=0.18, label=band_label)
    handles, labels = ax.get_legend_handles_labels()
    ax.legend(handles=dict(zip(labels, handles, strict=True)).values())  # One for each label.
    return ax
