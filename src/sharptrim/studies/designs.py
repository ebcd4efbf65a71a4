"""Type I error, power and coverage of the tests on several independent groups (chapter 13)."""

import itertools
import warnings
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from scipy.special import ndtr
from scipy.stats import studentized_range

from sharptrim.groups import to_groups
from sharptrim.numerics import FloatArray
from sharptrim.studies.populations import (
    HIGH_RATINGS,
    LOGNORMAL,
    NORMAL,
    POISSON,
    RATINGS,
    Population,
)
from sharptrim.studies.runner import Draws, Row, Study, mean_and_error
from sharptrim.studies.small_samples import RUNS_PER_BOOTSTRAP
from sharptrim.trimmed.analysis import DESIGN_METHODS, Analysis
from sharptrim.trimmed.anova import build_null_model
from sharptrim.trimmed.batch import Block
from sharptrim.trimmed.default import create_contrast_test, run_joint_test
from sharptrim.trimmed.effect_size import compute_normal_spread, estimate_effect_size
from sharptrim.trimmed.inference import trimmed_contrast
from sharptrim.trimmed.model import Model
from sharptrim.trimmed.pairs import DIFFERENCE
from sharptrim.trimmed.ratio import trimmed_ratio
from sharptrim.trimmed.sample import TrimmedSample, count_trimmed

POPULATIONS = [NORMAL, LOGNORMAL, RATINGS, HIGH_RATINGS, POISSON]
TRIM = 0.2
RESAMPLES = 599
SCALE_RANGES = {"equal": (1, 1), "rising": (1, 3), "falling": (3, 1)}
EFFECT_FACTORS = {"two levels": [0], "three levels": [1], "interaction": [0, 1]}
# The cell means of a 2 x 3 design that has only the named effect. Each has a range of 1.
EFFECT_MEANS: dict[str, list[float]] = {
    "two levels": [0, 0, 0, 1, 1, 1],
    "three levels": [0, 0, 1, 0, 0, 1],
    "interaction": [0, 0.5, 1, 1, 0.5, 0],
}


def draw_null_groups(
    rng: np.random.Generator, runs: int, population: Population, n: Sequence[int], spreads: str
) -> list[FloatArray]:
    """Draw groups of sizes `n` with a population trimmed mean of 20, and a row for each run."""
    centre = population.trimmed_mean(TRIM)
    return [
        20 + scale * (population.sample(rng, (runs, size)) - centre)
        for scale, size in zip(np.linspace(*SCALE_RANGES[spreads], len(n)), n, strict=True)
    ]


def bootstrap_moments(x: FloatArray, rng: np.random.Generator) -> tuple[FloatArray, FloatArray]:
    """Return the trimmed means and winsorized sums of squares, with shape (runs, resamples).

    Each block of `RUNS_PER_BOOTSTRAP` runs shares its resampled ranks.
    """
    n, means, squares = x.shape[1], [], []
    g = count_trimmed(n, (TRIM, TRIM))[0]
    for block in np.array_split(np.sort(x), -(-len(x) // RUNS_PER_BOOTSTRAP)):
        ranks = np.sort(rng.integers(n, size=(RESAMPLES, n)))[:, g : n - g]
        counts, rows = np.zeros((RESAMPLES, n)), np.arange(RESAMPLES)[:, None]
        np.add.at(counts, (rows, ranks), 1)
        means.append(block @ counts.T / (n - 2 * g))
        np.add.at(counts, (rows, ranks[:, [0, -1]]), g)
        squares.append(block**2 @ counts.T - (block @ counts.T) ** 2 / n)
    return np.concat(means), np.maximum(np.concat(squares), 0)


def run_percentile_anova(groups: Sequence[FloatArray], rng: np.random.Generator) -> FloatArray:
    """Return the proportion of centred resamples whose Wald statistic reaches that of the data."""
    means = np.stack([TrimmedSample(np.sort(x), (TRIM, TRIM)).mean for x in groups], -1)[:, None]
    deviations = np.stack([bootstrap_moments(x, rng)[0] for x in groups], -1) - means
    precisions = (deviations.std(1, keepdims=True) + 1e-9) ** -2
    points = np.concat([means, deviations], axis=1)
    points -= (np.vecdot(points, precisions) / precisions.sum(-1))[..., None]
    statistics = np.vecdot(points**2, precisions)
    return (statistics >= statistics[:, :1]).mean(-1)


def map_runs(
    groups: Sequence[FloatArray],
    method: str,
    function: Callable[[Model, Any], Any],
    leading_shape: tuple[int, ...],
) -> FloatArray:
    """Gather `function`(model, is_constant) over blocks of runs; a refused run gives NaN."""
    analysis = Analysis(
        to_groups(dict(enumerate(groups))), [TRIM], method, 1, "raise", is_joint=True
    )

    def run_block(block: Block) -> Any:
        is_constant = analysis.find_constant(block.samples).T
        return function(analysis.build_model(block), is_constant)

    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        return analysis.gather_results(analysis.map_blocks(run_block), leading_shape)


def compute_joint_pvalues(
    groups: Sequence[FloatArray], method: str, null_models: Sequence[FloatArray], *, as_f: bool
) -> FloatArray:
    """Return the p-values of the joint tests, with shape (null models, runs)."""

    def run_tests(model: Model, _: Any) -> list[FloatArray]:
        return [run_joint_test(model, columns, as_f=as_f).pvalue for columns in null_models]

    return map_runs(groups, method, run_tests, (len(null_models),))


def run_anova(groups: Sequence[FloatArray]) -> Draws:
    """Return each method's p-values for the null hypothesis of equal trimmed means."""
    null_models = [np.ones((len(groups), 1))]
    return {m: compute_joint_pvalues(groups, m, null_models, as_f=True)[0] for m in DESIGN_METHODS}


def _simulate_anova(rng: np.random.Generator, runs: int, **cell: Any) -> Draws:
    groups = draw_null_groups(rng, runs, **cell)
    return run_anova(groups) | {"bootstrap-percentile": run_percentile_anova(groups, rng)}


def _simulate_anova_power(rng: np.random.Generator, runs: int, effect: float, **cell: Any) -> Draws:
    """Return two columns of p-values: before and after `effect` is added to the last group."""
    groups = draw_null_groups(rng, runs, **cell)
    null, shifted = run_anova(groups), run_anova([*groups[:-1], groups[-1] + effect])
    return {method: np.column_stack([null[method], shifted[method]]) for method in DESIGN_METHODS}


def _summarise_anova_power(draws: Draws, **cell: Any) -> Iterator[Row]:
    """Yield the size, the power, and the power at the critical value whose size is 5%."""
    for method, pvalues in draws.items():
        null, shifted = pvalues.T
        row = {"method": method} | mean_and_error("size", null <= 0.05)
        row |= mean_and_error("power", shifted <= 0.05)
        yield row | {"adjusted_power": np.mean(shifted <= np.quantile(null, 0.05))}


def _simulate_design(rng: np.random.Generator, runs: int, **cell: Any) -> Draws:
    """Test each effect of a 2 x 3 design, a contrast of three cells and a ratio of two."""
    groups = draw_null_groups(rng, runs, **cell)
    null_models = [build_null_model([2, 3], factors) for factors in EFFECT_FACTORS.values()]
    draws: Draws = {}
    for method in DESIGN_METHODS:
        options: Any = {"method": method, "axis": 1}
        with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
            coefficients = {0: 1, 2: -0.5, 5: -0.5}
            contrast = trimmed_contrast(dict(enumerate(groups)), coefficients, **options)
            ratio = trimmed_ratio(2 * (groups[0] - 10), groups[5] - 10, 2, **options)
        draws |= {f"contrast, {method}": contrast.pvalue, f"ratio, {method}": ratio.pvalue}
        pvalues = compute_joint_pvalues(groups, method, null_models, as_f=False)
        draws |= {f"{name}, {method}": p for name, p in zip(EFFECT_FACTORS, pvalues, strict=True)}
    return draws


def _simulate_factorial_power(rng: np.random.Generator, runs: int, n: int, effect: float) -> Draws:
    """Test each effect of a normal 2 x 3 design, when only that effect is present."""
    draws: Draws = {}
    for name, factors in EFFECT_FACTORS.items():
        groups = [rng.normal(effect * mean, size=(runs, n)) for mean in EFFECT_MEANS[name]]
        null_models = [build_null_model([2, 3], factors)]
        for method in DESIGN_METHODS:
            pvalues = compute_joint_pvalues(groups, method, null_models, as_f=False)
            draws[f"{name}, {method}"] = pvalues[0]
    return draws


def _summarise_rejections(draws: Draws, **cell: Any) -> Iterator[Row]:
    """Yield the rejection rates at 5%. A refused run counts as no rejection."""
    column = "power" if "effect" in cell else "size"
    for name, pvalues in draws.items():
        *test, method = name.split(", ")
        row = dict(zip(["test"], test, strict=False)) | {"method": method}
        yield row | {"refused": np.isnan(pvalues).mean()} | mean_and_error(column, pvalues <= 0.05)


def run_pairs(groups: Sequence[FloatArray]) -> Draws:
    """Return whether `trimmed_pairs` rejects any pair, and its length over Bonferroni's."""
    group_count = len(groups)
    pairs = np.array(list(itertools.combinations(range(group_count), 2)))
    critical_z = studentized_range.ppf(0.95, group_count, np.inf) / np.sqrt(2)
    levels = 2 * ndtr(critical_z) - 1, 1 - 0.05 / len(pairs)

    def run_tests(model: Model, is_constant: Any) -> list[FloatArray]:
        run_count, is_tested = len(is_constant), ~is_constant[:, pairs].all(-1)
        # The ratio of lengths varies little, so the block's first run stands for all of them.
        first = create_contrast_test(model.select_groups(pairs[is_tested[0]]), DIFFERENCE)
        lengths = [np.ptp(first.compute_interval(x, "two-sided"), axis=0).sum() for x in levels]
        # Skip the pairs that cannot be rejected, even with the floor's smaller standard errors.
        factor = 1 if model.calibration is None else model.calibration.floor_factor.min()
        differences = model.means[:, pairs] @ DIFFERENCE
        errors = np.hypot.reduce(model.moments.errors[:, pairs], axis=-1)
        run, pair = np.nonzero(is_tested & (abs(differences) > critical_z * factor * errors))
        is_rejected = np.zeros(run_count)
        if len(run):
            candidates = model.select_groups(group_count * run[:, None] + pairs[pair])
            test = create_contrast_test(candidates, DIFFERENCE)
            is_rejected[run[test.test_null(np.zeros(len(run)), "two-sided")[1] < 1 - levels[0]]] = 1
        return [is_rejected, np.full(run_count, lengths[0] / lengths[1])]

    return {method: map_runs(groups, method, run_tests, (2,)).T for method in DESIGN_METHODS}


def _simulate_pairs(rng: np.random.Generator, runs: int, **cell: Any) -> Draws:
    return run_pairs(draw_null_groups(rng, runs, **cell))


def _summarise_pairs(draws: Draws, **cell: Any) -> Iterator[Row]:
    for method, results in draws.items():
        is_rejected, length = results.T
        row = {"method": method, "refused": np.isnan(is_rejected).mean()}
        yield row | mean_and_error("size", is_rejected == 1) | {"length": np.nanmean(length)}


def _simulate_effect_size(
    rng: np.random.Generator,
    runs: int,
    population: Population,
    n: Sequence[int],
    spreads: str,
    effect: float,
) -> Draws:
    """Return 95% confidence limits, for two populations whose true effect size is `effect`."""
    x, y = draw_null_groups(rng, runs, population, n, spreads)
    grid_size = 2000
    spread = population.ppf(((np.arange(grid_size) + 0.5) / grid_size).clip(TRIM, 1 - TRIM)).std()
    pooled_scale = np.sqrt(np.average(np.square(SCALE_RANGES[spreads]), weights=np.subtract(n, 1)))
    constant = compute_normal_spread(TRIM)
    x += effect * pooled_scale * spread / constant
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        limits = estimate_effect_size(x, y, trim=TRIM, axis=1).confidence_interval()
    (x_means, x_squares), (y_means, y_squares) = (bootstrap_moments(z, rng) for z in (x, y))
    pooled_spreads = np.sqrt((x_squares + y_squares) / (sum(n) - 2)) + 1e-9
    resampled = constant * (x_means - y_means) / pooled_spreads
    percentiles = np.quantile(resampled, [0.025, 0.975], axis=1, method="weibull")
    return {"el": np.column_stack(limits), "bootstrap-percentile": percentiles.T}


def _summarise_coverage(draws: Draws, effect: float, **cell: Any) -> Iterator[Row]:
    """Yield the coverage and the median length, over the runs that "el" does not refuse."""
    is_refused = np.isnan(draws["el"]).any(-1)
    for method, limits in draws.items():
        low, high = limits[~is_refused].T
        coverage = mean_and_error("coverage", (low <= effect) & (effect <= high))
        row = {"method": method, "refused": is_refused.mean()} | coverage
        yield row | {"length": np.median(high - low)}


def _create_study(simulate: Any, summarise: Any, runs: int = 1500, **design: Any) -> Study:
    return Study(simulate, summarise, design, runs, batch=500)


ANOVA = _create_study(
    _simulate_anova,
    _summarise_rejections,
    population=POPULATIONS,
    n=[(10,) * 3, (10, 15, 20, 30), (10,) * 6, (30,) * 10, (10,) * 30, (20,) * 30],
    spreads=["equal", "falling"],
)
ANOVA_POWER = _create_study(
    _simulate_anova_power,
    _summarise_anova_power,
    4000,
    population=[NORMAL],
    n=[(10,) * 3, (10,) * 6, (10,) * 30],
    spreads=["equal"],
    effect=[1.5],
)
DESIGNS = _create_study(
    _simulate_design,
    _summarise_rejections,
    population=POPULATIONS,
    n=[(10,) * 6, (10, 15, 20, 30, 40, 50)],
    spreads=["rising", "falling"],
)
FACTORIAL_POWER = _create_study(
    _simulate_factorial_power, _summarise_rejections, 4000, n=[3, 4, 5, 10], effect=[0, 1.5]
)
PAIRS = _create_study(
    _simulate_pairs,
    _summarise_pairs,
    population=POPULATIONS,
    n=[(10, 20, 50), (10,) * 6, (10, 10, 15, 15, 20, 20, 30, 30, 40, 50)],
    spreads=["rising", "falling"],
)
SMALL_PAIRS = _create_study(
    _simulate_pairs,
    _summarise_pairs,
    population=[NORMAL],
    n=[(size,) * count for count in (6, 20) for size in (5, 6, 9, 10)],
    spreads=["equal", "falling"],
)
EFFECT_SIZE = _create_study(
    _simulate_effect_size,
    _summarise_coverage,
    population=POPULATIONS,
    n=[(15, 15), (15, 40), (50, 50)],
    spreads=["equal", "falling"],
    effect=[0, 0.8],
)
STUDIES = {
    "anova_size": ANOVA,
    "anova_power": ANOVA_POWER,
    "design_size": DESIGNS,
    "factorial_power": FACTORIAL_POWER,
    "pair_size": PAIRS,
    "pair_size_small": SMALL_PAIRS,
    "effect_size_coverage": EFFECT_SIZE,
}
