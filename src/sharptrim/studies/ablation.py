"""What each step from the exact likelihood to the default test gains and costs (chapter 9)."""

from collections.abc import Collection, Iterator
from typing import Any

import numpy as np
from scipy import special, stats

from sharptrim.likelihood.engine import MAX_MULTIPLIER, CalibratedTest
from sharptrim.numerics import FloatArray
from sharptrim.studies import small_samples
from sharptrim.studies.exact_likelihood import compute_exact_statistic
from sharptrim.studies.populations import CONTAMINATED, LOGNORMAL, NORMAL, RATINGS, Population
from sharptrim.studies.runner import Draws, Row, Study, mean_and_error
from sharptrim.trimmed.default import estimate_moments
from sharptrim.trimmed.functional import TrimmedContrast, TrimmedMeans, accumulate_gaps
from sharptrim.trimmed.inference import trimmed_1samp
from sharptrim.trimmed.model import build_independent_model
from sharptrim.trimmed.sample import TrimmedSample

STEPS = ("smoothing", "trial step", "limit", "penalty", "Student", "floor")
# First the steps are added one by one, and then each but the last is removed from the whole.
VARIANTS = (
    {"tilt": ()}
    | {f"+ {step}": STEPS[: index + 1] for index, step in enumerate(STEPS)}
    | {f"- {step}": tuple(other for other in STEPS if other != step) for step in STEPS[:-1]}
)


def compute_variant_pvalues(
    x: FloatArray, nulls: FloatArray, trim: float, steps: Collection[str]
) -> FloatArray:
    """Return the p-values, shaped (nulls, rows of `x`), of a tilt with only the given `steps`."""
    model = build_independent_model([TrimmedSample(np.sort(x), (trim, trim))], "el")
    stack, ones = model.stack, np.ones_like(model.means)
    if "limit" not in steps:
        stack = stack._replace(inner_limits=stack.values[..., [0, -1]])
    means = TrimmedMeans(stack, ones)
    smoothed, floor_moments = estimate_moments(model, means, ones)
    if "smoothing" not in steps:
        # The gap at a cut point has the probability 1/2, and winsorizing removes it.
        def compute_influence(cdf: FloatArray) -> FloatArray:
            is_retained = means.compute_retention(cdf, width=1e-3) > 3 / 4
            return accumulate_gaps(means.gaps * is_retained, means.counts)

        means.compute_influence = compute_influence  # type: ignore[method-assign]
        means.influence = compute_influence(means.cdf)
    floor = floor_moments.test_contrast(ones)
    functional = TrimmedContrast(floor.estimate, means, ones, model.units)
    directions = functional.compute_directions() if "trial step" in steps else None
    test = CalibratedTest(functional, smoothed.df, floor, directions=directions)
    if "penalty" not in steps:
        test.penalty_variance, test.max_multiplier = 0 * test.penalty_variance, MAX_MULTIPLIER
    root = test.solve_null(nulls[:, None])[1]
    pvalues = 2 * special.stdtr(test.likelihood_df if "Student" in steps else np.inf, -root)
    if "floor" in steps:
        return np.maximum(pvalues, floor.test_null(nulls[:, None], "two-sided")[1])
    return pvalues


def simulate_variants(
    rng: np.random.Generator, runs: int, population: Population, n: int, trim: float
) -> Draws:
    """Return each variant's p-values at the true value, and at a false null on each side of it."""
    x = population.sample(rng, (runs, n))
    with small_samples.ignore_degenerate_warnings():
        estimate = trimmed_1samp(x, trim=trim, axis=1).estimate
    is_tested, true_value = np.isfinite(estimate), population.trimmed_mean(trim)
    x = x[is_tested]
    offset = small_samples.compute_null_offset(estimate[is_tested])
    nulls = true_value + offset * np.array([0, -1, 1])
    statistics = [compute_exact_statistic(x, null, trim) for null in nulls]
    pvalues = {"exact": stats.chi2.sf(statistics, 1)} | {
        name: compute_variant_pvalues(x, nulls, trim, steps) for name, steps in VARIANTS.items()
    }
    draws = {name: np.ones((runs, len(nulls))) for name in pvalues}
    for name, values in pvalues.items():
        draws[name][is_tested] = values.T
    return draws


def summarise_variants(draws: Draws, **cell: Any) -> Iterator[Row]:
    """Yield each variant's type I error rates, its power at 5% and its proportion of p = 0."""
    for name, pvalues in draws.items():
        yield (
            {"variant": name, "zero_pvalue": np.mean(pvalues[:, 0] == 0)}
            | small_samples.summarise_rejections(pvalues[:, 0])
            | mean_and_error("power", np.mean(pvalues[:, 1:] <= 0.05, axis=1))
        )


POPULATIONS = [NORMAL, LOGNORMAL, small_samples.T2, CONTAMINATED, RATINGS, small_samples.PRICES]
ABLATION = Study(
    simulate_variants,
    summarise_variants,
    {"population": POPULATIONS, "n": [6, 10, 14, 20, 50], "trim": [0.0, 0.2]},
    runs=4_000,
    batch=4_000,
)
STUDIES = {"ablation": ABLATION}
