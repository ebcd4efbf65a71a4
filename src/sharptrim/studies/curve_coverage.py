"""Coverage of the curves' confidence bands."""

import warnings
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from scipy import special, stats

from sharptrim import el_curve
from sharptrim.curves.kinds import KindName
from sharptrim.numerics import FloatArray
from sharptrim.studies.runner import Draws, Row, Study, mean_and_error

type Sizes = tuple[int, int]

LEVELS = np.array([0.1, 0.2, 0.35, 0.5, 0.65, 0.8, 0.9])
INNER_LEVELS = LEVELS[1:-1]


class Pair(NamedTuple):
    """The populations of x and y, each with `ppf` and `cdf`, and whether readings are rounded."""

    name: str
    x: Any
    y: Any
    rounded: bool = False

    def __str__(self) -> str:
        return self.name

    def generate_samples(self, rng: np.random.Generator, runs: int, sizes: Sizes) -> Iterator[Any]:
        """Yield pairs of samples. The first few do not depend on the number of `runs`."""
        x, y = np.hsplit(rng.random((runs, sum(sizes))), sizes[:1])
        x, y = self.x.ppf(x), self.y.ppf(y)
        return zip(*((x.round(), y.round()) if self.rounded else (x, y)), strict=True)

    def curve(self, kind: KindName, t: FloatArray) -> FloatArray:
        """Return the true value of a curve at the points `t`, before any rounding."""
        if kind == "qdiff":
            return self.x.ppf(t) - self.y.ppf(t)
        if kind == "fdiff":
            return self.x.cdf(t) - self.y.cdf(t)
        if kind == "qq":
            return self.x.ppf(self.y.cdf(t))
        return self.x.cdf(self.y.ppf(t)) if kind == "pp" else 1 - self.x.cdf(self.y.ppf(1 - t))


class LogitNormal(NamedTuple):
    """A confident classifier's probabilities, which concentrate near 0 and 1."""

    shift: float

    def ppf(self, p: FloatArray) -> FloatArray:
        return special.expit(6 * (special.ndtri(p) + self.shift))

    def cdf(self, t: FloatArray) -> FloatArray:
        return special.ndtr(special.logit(t) / 6 - self.shift)


def create_histogram(probabilities: Any) -> Any:
    """Return the population that is uniform around each integer, and rounds to `probabilities`."""
    return stats.rv_histogram(
        (probabilities, np.arange(len(probabilities) + 1) - 0.5), density=False
    )


RATINGS = [0.04, 0.08, 0.18, 0.35, 0.35], [0.1, 0.2, 0.4, 0.2, 0.1]
PAIRS = [
    Pair("normal", stats.norm(), stats.norm(0.5, 2)),
    Pair("lognormal", stats.lognorm(2, scale=2), stats.lognorm(2)),
    Pair("crowded", LogitNormal(1), LogitNormal(0)),
    Pair("rounded", stats.gamma(4, scale=1.5), stats.norm(5, 2.5), rounded=True),
    Pair("ratings", create_histogram(RATINGS[0]), create_histogram(RATINGS[1]), rounded=True),
    Pair(
        "counts",
        create_histogram(stats.poisson.pmf(range(16), 3)),
        create_histogram(stats.poisson.pmf(range(16), 2)),
        rounded=True,
    ),
]


def simulate_pointwise(
    rng: np.random.Generator, runs: int, pair: Pair, sizes: Sizes, kind: KindName
) -> Draws:
    """Return each run's margins: the true value's distance inside the band; NaN if unsupported."""
    at = pair.y.ppf(LEVELS) if kind in ("fdiff", "qq") else LEVELS
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        curves = (el_curve(x, y, kind, at=at) for x, y in pair.generate_samples(rng, runs, sizes))
        low, high = np.stack([curve.confidence_band() for curve in curves], axis=1)
    expected = pair.curve(kind, at)
    margins = np.minimum(expected - low, high - expected)
    return {f"{t:g}": column for t, column in zip(LEVELS, margins.T, strict=True)}


def simulate_simultaneous(
    rng: np.random.Generator, runs: int, pair: Pair, sizes: Sizes, kind: KindName
) -> Draws:
    """Return each run's smallest margin inside the simultaneous band."""
    margins, (band_rng,) = [], rng.spawn(1)
    for x, y in pair.generate_samples(rng, runs, sizes):
        curve = el_curve(x, y, kind)
        low, high = curve.confidence_band(simultaneous=True, rng=band_rng)
        expected = pair.curve(kind, curve.at)
        margins.append(np.minimum(expected - low, high - expected).min())
    return {"all": np.array(margins)}


def simulate_bootstrap(
    rng: np.random.Generator, runs: int, pair: Pair, sizes: Sizes, kind: KindName
) -> Draws:
    """Return the confidence limits of `el_curve` and of the bootstrap, minus the true values."""
    el_limits, bootstrap_limits, (resampler,) = [], [], rng.spawn(1)
    for x, y in pair.generate_samples(rng, runs, sizes):
        el_limits.append(el_curve(x, y, kind, at=INNER_LEVELS).confidence_band())
        x, y = (resampler.choice(sample, (999, len(sample))) for sample in (x, y))
        if kind == "qdiff":
            curves = np.quantile(x, INNER_LEVELS, axis=1) - np.quantile(y, INNER_LEVELS, axis=1)
        else:
            curves = np.mean(x > np.quantile(y, 1 - INNER_LEVELS, axis=1)[..., None], axis=2)
        bootstrap_limits.append(np.quantile(curves, [0.025, 0.975], axis=1))
    expected = pair.curve(kind, INNER_LEVELS)
    return {
        "el": np.array(el_limits) - expected,
        "bootstrap": np.array(bootstrap_limits) - expected,
    }


def summarize_width(draws: Draws, **cell: Any) -> list[Row]:
    """Return each method's coverage and median width at each point."""
    return [
        {"method": method, "t": t}
        | mean_and_error("coverage", (low <= 0) & (high >= 0))
        | {"median_width": np.median(high - low), "first_margin": min(-low[0], high[0])}
        for method, limits in draws.items()
        for t, (low, high) in zip(INNER_LEVELS, limits.T, strict=True)
    ]


def summarize_coverage(draws: Draws, **cell: Any) -> list[Row]:
    """Summarise the runs that support each point. `first_margin` detects a stale table."""
    return [
        {"t": t, "supported": np.mean(~np.isnan(margins))}
        | mean_and_error("coverage", margins[~np.isnan(margins)] >= 0)
        | {"first_margin": margins[0]}
        for t, margins in draws.items()
        if np.sum(~np.isnan(margins)) > 1
    ]


SIZES, KINDS = [(40, 60), (500, 300)], ["qdiff", "fdiff", "qq", "roc"]
STUDIES = {
    "curve_coverage": Study(
        simulate_pointwise,
        summarize_coverage,
        {"pair": PAIRS, "sizes": SIZES, "kind": KINDS},
        runs=1500,
        batch=500,
    ),
    "curve_rivals": Study(
        simulate_bootstrap,
        summarize_width,
        {"pair": PAIRS[1:3], "sizes": SIZES[:1], "kind": ["qdiff", "roc"]},
        runs=1000,
        batch=500,
    ),
    "band_coverage": Study(
        simulate_simultaneous,
        summarize_coverage,
        {"pair": PAIRS[1::3], "sizes": [(100, 100)], "kind": KINDS},
        runs=600,
        batch=200,
    ),
}
