"""The five curves that compare two distribution functions F and G (chapter 10).

A curve applies one function to G: its distribution function or its quantile function. A difference
subtracts the result from the same function of F. A P-P or Q-Q plot passes the result to the inverse
function of F. An ROC curve is the P-P plot of the negated values.
"""

from typing import Literal, NamedTuple

import numpy as np

from sharptrim.curves.binomial import Distribution, Values
from sharptrim.numerics import FloatArray

type KindName = Literal["qdiff", "fdiff", "qq", "pp", "roc"]

DIFFERENCE_KINDS = "qdiff", "fdiff"
RANK_KINDS = "pp", "roc"  # These depend on the order of the values alone.
VALUE_KINDS = "fdiff", "qq"  # Their points are in the data's units, and not probabilities.


class Kind(NamedTuple):
    """A curve's axis labels, and the range of its values."""

    value_label: str
    point_label: str
    low: float = -np.inf
    high: float = np.inf


KINDS = {
    "qdiff": Kind("quantile difference, {0} minus {1}", "quantile level"),
    "fdiff": Kind("cumulative proportion, {0} minus {1}", "value", -1, 1),
    "qq": Kind("quantile of {0}", "quantile of {1}"),
    "pp": Kind("cumulative proportion of {0}", "cumulative proportion of {1}", 0, 1),
    "roc": Kind("true positive rate ({0})", "false positive rate ({1})", 0, 1),
}


def evaluate_curve(
    kind: KindName, F: Distribution, G: Distribution, t: FloatArray, r1: Values = 0, r2: Values = 0
) -> FloatArray:
    """Return the confidence limit at `t` for the samples' signed roots, as in equation (3)."""
    function, inverse = Distribution.compute_quantile, Distribution.compute_cdf
    if kind in VALUE_KINDS:
        function, inverse = inverse, function
    if kind in DIFFERENCE_KINDS:
        return function(F, t, r1) - function(G, t, -r2)
    return inverse(F, function(G, t, r2), r1)


def compute_levels(
    kind: KindName, F: Distribution, G: Distribution, t: FloatArray
) -> tuple[FloatArray, FloatArray]:
    """Return the levels of F and of G at which the curve is estimated."""
    if kind in RANK_KINDS:
        return evaluate_curve(kind, F, G, t), t
    level = G.compute_cdf(t) if kind in VALUE_KINDS else t
    return F.compute_cdf(t) if kind == "fdiff" else level, level
