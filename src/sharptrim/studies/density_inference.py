"""Coverage of confidence bands for a density, and size and power of tests of modes (chapter 14)."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats
lazy from diptest import diptest  # type: ignore[import-untyped]

from sharptrim.density import fit_density
from sharptrim.density.mixture import SQRT_2PI, evaluate_gaussian
from sharptrim.density.result import DensityFit
from sharptrim.numerics import FloatArray
from sharptrim.studies.density_panel import AWKWARD, HELD_OUT, PANEL
from sharptrim.studies.populations import Population, marron_wand
from sharptrim.studies.runner import Draws, Row, Study, mean_and_error, ratio_and_error

RESAMPLE_COUNT = 200
# The competing methods' kernels, each with the integral of its square.
BOOTSTRAP_KERNELS = {
    "kde": (lambda u: evaluate_gaussian(u) / SQRT_2PI, 0.2821),
    "fourth-order": (lambda u: (3 - u**2) / 2 * evaluate_gaussian(u) / SQRT_2PI, 0.4760),
}
# Each recording rounds values to these multiples of a sixteenth of the interquartile range, with
# these probabilities. A multiple of 0 leaves a value exact.
ROUNDING_STEPS = {
    "rounded": {2: 1.0},
    "coarse": {4: 1.0},
    "off-grid": {3: 0.998, 0: 0.002},
    "heaped": {1: 0.6, 5: 0.4},
    "heaped twice": {1: 0.4, 5: 0.4, 10: 0.2},
    "partly rounded": {0: 0.7, 5: 0.3},
}
RECORDINGS = [
    *ROUNDING_STEPS,
    "converted",
    "duplicated",
    "frequencies",
    "weighted",
    "random weights",
]


def compute_bootstrap_bands(
    x: FloatArray, t: FloatArray, mode_index: int, rng: np.random.Generator
) -> Iterator[tuple[str, FloatArray, FloatArray]]:
    """Yield each competing method's simultaneous band at `t`, and its interval at the mode.

    Both use the Sheather-Jones bandwidth, and bootstrap a square root to stabilize the variance.
    """
    n, h = len(x), fit_density(x, method="kde").bandwidth
    bins, counts = np.unique(np.rint(5 * x / h), return_counts=True)
    weights = np.vstack([counts, rng.multinomial(n, counts / n, RESAMPLE_COUNT)]) / (n * h)
    for method, (kernel, roughness) in BOOTSTRAP_KERNELS.items():
        offset = 3 / 8 * roughness / (n * h)
        roots = np.sqrt((weights @ kernel(t / h - bins[:, None] / 5)).clip(0) + offset)
        errors = np.abs(roots[1:] - roots[0])
        band_radius, radius = np.quantile([errors.max(axis=1), errors[:, mode_index]], 0.95, axis=1)
        root_limits = (
            roots[0] + np.array([[-band_radius], [band_radius]]),
            roots[0, mode_index] + np.array([-radius, radius]),
        )
        band, interval = ((limits.clip(0) ** 2 - offset).clip(0) for limits in root_limits)
        yield method, band, interval


def round_values(x: FloatArray, step: ArrayLike, origin: float = 0) -> FloatArray:
    """Round `x` to `origin` plus multiples of `step`, except where `step` is 0."""
    steps = np.asarray(step, dtype=float)
    rounded = origin + steps * np.rint((x - origin) / np.where(steps > 0, steps, 1))
    return np.where(steps > 0, rounded, x)


def draw_recorded_sample(
    shape: Population, n: int, data: str, rng: np.random.Generator
) -> tuple[FloatArray, dict[str, Any]]:
    """Draw `n` independent values and record them as `data` says. Also return the fit's options."""
    if data == "weighted":  # Values below the median are sampled four times as often.
        x = shape.sample(rng, 3 * n)
        weights = np.where(x < np.median(x), 1.0, 4.0)
        selected = np.flatnonzero(rng.random(3 * n) < 1 / weights)[:n]
        return x[selected], {"sampling_weights": weights[selected]}
    x = shape.sample(rng, n)
    if data in ("plain", "bounded"):
        return x, {"bounds": shape.parts[0].support()} if data == "bounded" else {}
    if data == "random weights":
        return x, {"sampling_weights": rng.lognormal(size=n)}
    if data == "duplicated":
        return x.repeat(6), {}
    # The grid has a random origin, so that it is not always aligned with the shape.
    unit = np.ptp(np.quantile(x, [0.25, 0.75])) / 16
    origin = 10 * unit * rng.random()
    if data == "converted":  # As whole inches are converted to whole centimetres.
        return round_values(round_values(x, 2.54 * unit, origin), unit, origin), {}
    if data == "frequencies":  # Survey weights, mistaken for frequencies.
        return round_values(x, unit, origin), {"weights": rng.integers(1, 10, n)}
    multiples, probabilities = zip(*ROUNDING_STEPS[data].items(), strict=True)
    return round_values(x, unit * rng.choice(multiples, n, p=probabilities), origin), {}


def fit_samples(
    samples: Iterable[tuple[FloatArray, dict[str, Any]]],
) -> Iterator[tuple[FloatArray, DensityFit]]:
    """Yield each sample with its fit, skipping those in which a heap is refused as a point mass."""
    for x, options in samples:
        try:
            fit = fit_density(x, **options)
        except ValueError as error:
            if "point mass" not in str(error):
                raise
        else:
            yield x, fit


def count_fitted_runs(outcomes: FloatArray, cell: Row) -> Row:
    """Return the column ``runs`` for recorded data, of which some samples can be refused."""
    return {"runs": len(outcomes)} if cell.get("data") in RECORDINGS else {}


def simulate_bands(
    rng: np.random.Generator, runs: int, shape: Population, n: int, data: str = "plain"
) -> Draws:
    """Return whether each band covers the central 95% of the density, and its highest mode."""
    t = np.linspace(shape.ppf(0.025), shape.ppf(0.975), 151)
    density, draws = shape.pdf(t), defaultdict(list)
    mode_index = int(density.argmax())
    for x, fit in fit_samples(draw_recorded_sample(shape, n, data, rng) for _ in range(runs)):
        el_band = np.array(fit.confidence_band(t, simultaneous=True))
        bands = [("el", el_band, np.array(fit.confidence_band(t[mode_index])))]
        if data == "plain":
            bands += compute_bootstrap_bands(x, t, mode_index, rng)
        for method, (low, high), interval in bands:
            is_covered = ((low <= density) & (density <= high)).all()
            is_mode_covered = interval[0] <= density[mode_index] <= interval[1]
            draws[method].append([is_covered, is_mode_covered, np.mean(high - low)])
    return {method: np.array(rows) for method, rows in draws.items()}


def summarise_bands(draws: Draws, **cell: Any) -> Iterator[Row]:
    """Give each band's coverage, and its mean width relative to the KDE's bootstrap band."""
    for method, rows in draws.items():
        is_covered, is_mode_covered, widths = rows.T
        row = mean_and_error("coverage", is_covered) | mean_and_error("at_peak", is_mode_covered)
        if "kde" in draws:
            row |= ratio_and_error("width", widths, draws["kde"][:, 2])
        yield {"method": method} | row | count_fitted_runs(rows, cell)


def build_normal_mixture(name: str, *components: tuple[float, float, float]) -> Population:
    """Return a mixture of normals, each given by its weight, mean and standard deviation."""
    distributions = [stats.norm(mean, deviation) for _, mean, deviation in components]
    return Population(name, distributions, [component[0] for component in components])


UNIFORM, EXPONENTIAL = AWKWARD[1:3]
ONE_PEAK = [
    marron_wand(1),
    UNIFORM,
    Population("t(3)", [stats.t(3)]),
    Population("Cauchy", [stats.cauchy()]),
    Population("lognormal", [stats.lognorm(1)]),
    build_normal_mixture("flat-topped", (0.5, 0, 1), (0.5, 2, 1)),
    Population("shelf", [stats.halfnorm(), stats.uniform(0, 8)], [0.4, 0.6]),
]
MIXTURES = [
    build_normal_mixture("3.5 apart", (0.5, 0, 1), (0.5, 3.5, 1)),
    build_normal_mixture("4 apart", (0.5, 0, 1), (0.5, 4, 1)),
    build_normal_mixture("a fifth apart", (0.8, 0, 1), (0.2, 4.5, 1)),
    build_normal_mixture("a narrow tenth", (0.9, 0, 1), (0.1, 3.5, 0.3)),
    build_normal_mixture("three in a row", (0.3, 0, 1), (0.4, 4, 1), (0.3, 8, 1)),
]
TWO_BLOCKS = Population("two blocks", [stats.uniform(), stats.uniform(2)])
# No constant of the test was tuned on these.
UNTRIED = [
    Population("trapezoid", [stats.trapezoid(0.1, 0.8)]),
    Population("Pareto", [stats.pareto(1.5)]),
    Population("U-shaped", [stats.beta(0.7, 0.7)]),
    *HELD_OUT[-2:],
    marron_wand(10),
]
MODE_COUNTS = {shape.name: 2 for shape in [*MIXTURES, TWO_BLOCKS, *UNTRIED[2:]]} | {
    "three in a row": 3,
    "claw": 5,
}


def simulate_mode_tests(
    use_dip: bool,
    rng: np.random.Generator,
    runs: int,
    shape: Population,
    n: int,
    data: str = "plain",
) -> Draws:
    """Return the number of modes that are significant at 5%. The dip test gives at most 2."""
    samples = [draw_recorded_sample(shape, n, data, rng) for _ in range(runs)]
    if use_dip:
        return {"mode_counts": np.array([1 + (diptest(x)[1] < 0.05) for x, _ in samples])}
    tables = (fit.modes(rng) for _, fit in fit_samples(samples))
    return {"mode_counts": np.array([np.sum(table["pvalue"] < 0.05) for table in tables])}


def summarise_mode_tests(draws: Draws, shape: Population, **cell: Any) -> Iterator[Row]:
    """Give the probabilities of declaring several modes, and of declaring more than there are."""
    declared_counts, true_count = draws["mode_counts"], MODE_COUNTS.get(shape.name, 1)
    yield (
        {"peaks": true_count}
        | mean_and_error("several", declared_counts > 1)
        | mean_and_error("too_many", declared_counts > true_count)
        | count_fitted_runs(declared_counts, cell)
    )


def _build_band_study(runs: int, **design: list[Any]) -> Study:
    return Study(simulate_bands, summarise_bands, design, runs, 50)


def _build_mode_study(runs: int, use_dip: bool = False, **design: list[Any]) -> Study:
    return Study(partial(simulate_mode_tests, use_dip), summarise_mode_tests, design, runs, 100)


SIZES, RECORDED_SIZES = [100, 1000, 10_000], [300, 5000]
MODE_SHAPES = [*ONE_PEAK, *MIXTURES, TWO_BLOCKS, *UNTRIED]
# Shapes with narrow modes, cusps and jumps, and some smooth ones that were not used in tuning.
OTHER_BAND_SHAPES = [*HELD_OUT[2::2], HELD_OUT[7], MIXTURES[3], AWKWARD[3], AWKWARD[0], EXPONENTIAL]
STUDIES = {
    "density_bands": _build_band_study(100, shape=PANEL, n=SIZES),
    "density_bands_held_out": _build_band_study(100, shape=OTHER_BAND_SHAPES, n=SIZES[:2]),
    "density_bands_bounded": _build_band_study(
        100, shape=[PANEL[11], UNIFORM, EXPONENTIAL], n=[200, 2000], data=["bounded"]
    ),
    "density_bands_recorded": _build_band_study(
        60, shape=[PANEL[0], PANEL[7], ONE_PEAK[4]], n=RECORDED_SIZES, data=RECORDINGS
    ),
    "density_peaks": _build_mode_study(300, shape=MODE_SHAPES, n=[100, 400]),
    "density_peaks_dip": _build_mode_study(300, use_dip=True, shape=MODE_SHAPES, n=[100, 400]),
    "density_peaks_recorded": _build_mode_study(
        100, shape=[*ONE_PEAK[:2], EXPONENTIAL, MIXTURES[1]], n=RECORDED_SIZES, data=RECORDINGS
    ),
}
