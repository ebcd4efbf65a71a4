"""The figures of a `Report`, with a panel for each group or comparison."""

import textwrap
from collections.abc import Callable, Mapping

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from sharptrim import style
from sharptrim.curves.inference import el_curve
from sharptrim.density import fit_density
from sharptrim.groups import Groups
from sharptrim.numerics import FloatArray
from sharptrim.trimmed.plotting import plot_trim

# A point mass holds at least this proportion of a sample; a smaller one is usually heaping. It is
# an extreme value with MIN_TIE_COUNT ties, or an interior value far more frequent than its
# neighbours, whose counts are padded by 2 so that chance ties in a small sample do not qualify.
MIN_POINT_MASS = 0.1
MIN_TIE_COUNT = 3
MAX_BAR_COUNT = 10
LABEL_WIDTH = 60  # In characters. The vertical label gets half.


# A Text keeps the setting under which it was created, so a $ in a label stays a dollar sign.
@plt.rc_context({"text.parse_math": False})  # type: ignore[operator]
def draw_panels(
    draw: Callable[[Groups, Axes], None],
    groups: Groups,
    panels: Mapping[str, list[str]],
    ylabel: str = "",
) -> None:
    """Call `draw` on the groups listed under each title. A panel that cannot be drawn says so."""
    size = (7, 1.2 + 1.4 * len(panels))
    figure, axes = plt.subplots(
        len(panels), sharex=True, squeeze=False, figsize=size, layout="constrained"
    )
    for ax, (title, labels) in zip(axes.flat, panels.items(), strict=True):
        ax.set_title(textwrap.fill(title, LABEL_WIDTH), loc="left")
        try:
            draw(groups.select(labels), ax)
        except ValueError:
            ax.set_title("too few distinct values", loc="right")
        if ylabel:
            ax.set_ylabel("")
        ax.label_outer()
        ax.legend([]).remove()
    figure.supylabel(textwrap.fill(ylabel, LABEL_WIDTH // 2), size="medium")
    figure.legend(*axes[0, 0].get_legend_handles_labels(), loc="outside upper center", ncols=3)


def compute_proportions(x: FloatArray, weights: FloatArray | None) -> pd.Series:
    """Return the weighted proportion of each distinct value, in increasing order of value."""
    totals = pd.Series(1 if weights is None else weights, x).groupby(level=0).sum()
    return totals / totals.sum()


def draw_shape(sample: Groups, ax: Axes) -> None:
    """Draw a density above a rug, or the proportions of a few distinct values."""
    ((name, x),) = sample.items()
    weights = (sample.sampling_weights or {}).get(name)
    proportions = compute_proportions(x, weights)
    values, counts = np.unique(x, return_counts=True)
    ax.set_xlabel(textwrap.fill(sample.value_name, LABEL_WIDTH))
    if len(values) <= MAX_BAR_COUNT:
        ax.vlines(values, 0, proportions, linewidth=3)
        ax.set(ylabel="Proportion", ylim=0)
        return
    neighbor_counts = np.r_[1, np.maximum(counts[:-2], counts[2:]) + 2, 1]
    masses = proportions[
        (counts >= MIN_TIE_COUNT * neighbor_counts) & (proportions >= MIN_POINT_MASS)
    ]
    ax.set_title(
        ", ".join(map("{:.0%} equal {:.15g}".format, masses, masses.index, strict=True)),
        loc="right",
    )
    is_continuous = ~np.isin(x, masses.index)
    fit = fit_density(
        x[is_continuous],
        sampling_weights=None if weights is None else weights[is_continuous],
        bounds=(0, None) if x.min() >= 0 else None,
    )
    fit.plot(ax, **style.line("em")).set_ylim(0)
    # add_artist leaves the limits alone, which a far outlier would otherwise expand.
    ax.add_artist(
        Line2D(values, 0 * values, color=style.GREY, linestyle="", marker="|", markersize=14)
    )


def draw_trim(samples: Groups, ax: Axes, null: float) -> None:
    """Draw the estimate against the trimming proportion, with its unadjusted interval."""
    plot_trim(samples, ax=ax, null=null)
    ax.collections[0].set_label("95% interval for this panel alone")


def draw_shift(samples: Groups, ax: Axes) -> None:
    """Draw the difference of quantiles, with a simultaneous confidence band."""
    x, y = samples.values()
    curve = el_curve(x, y, "qdiff")
    curve.plot(ax, simultaneous=True, rng=1)
    # The ends of the band can extend to a far outlier, and would compress the rest.
    margin = 3 * np.quantile(np.ptp(curve.confidence_band(), axis=0), 0.1)
    ax.set_ylim(min(curve.estimate.min(), 0) - margin, max(curve.estimate.max(), 0) + margin)
