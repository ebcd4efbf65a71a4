"""The published curves, whose indicators are smoothed by a normal kernel (chapter 10)."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from scipy.special import ndtr

from sharptrim.curves.kinds import DIFFERENCE_KINDS, VALUE_KINDS, KindName
from sharptrim.curves.limits import CurveTest
from sharptrim.likelihood.calibration import RootTest
from sharptrim.likelihood.equations import EquationSystem, ProfileTest
from sharptrim.numerics import FloatArray


def compute_scores(
    kind: KindName,
    t: float,
    samples: Sequence[FloatArray],
    bandwidths: Sequence[float],
    parameters: FloatArray,
) -> list[FloatArray]:
    """Return both samples' estimating functions at the point `t`, equation (5)."""
    theta, delta = parameters
    # Each sample has a constraint F(value) = level. For quantiles, the pairs are reversed.
    pairs = (t, theta + delta) if kind in DIFFERENCE_KINDS else (delta, theta), (t, theta)
    scores = []
    for pair, x, h in zip(pairs, samples, bandwidths, strict=True):
        value, level = pair if kind in VALUE_KINDS else reversed(pair)
        scores.append(ndtr((value - x[None]) / h) - level)
    return scores


class SmoothedTest(RootTest):
    """The test of `el_2samp` at each point of a curve."""

    df, power = np.inf, 2

    def __init__(
        self,
        kind: KindName,
        unsmoothed: CurveTest,
        samples: Sequence[FloatArray],
        bandwidths: Sequence[float],
        calibrated: bool,
    ) -> None:
        if kind == "roc":  # This is the P-P plot of the negated values.
            samples = [-x for x in samples]
        _, levels = unsmoothed.levels
        thetas = levels if kind in VALUE_KINDS else np.quantile(samples[1], levels)
        self.tests = []
        for t, *guess in zip(unsmoothed.at, thetas, unsmoothed.estimate, strict=True):
            scores = partial(compute_scores, kind, t, samples, bandwidths)
            self.tests.append(ProfileTest(EquationSystem(scores, guess), 1, calibrated))
        self.estimate = np.array([test.estimate for test in self.tests])

    def compute_root(self, null: FloatArray) -> FloatArray:
        return np.array([*map(ProfileTest.compute_root, self.tests, null, strict=True)])

    def invert_root(self, root: FloatArray) -> FloatArray:
        limits = [*map(ProfileTest.invert_root, self.tests, root.T, strict=True)]
        return np.reshape(limits, root.T.shape).T
