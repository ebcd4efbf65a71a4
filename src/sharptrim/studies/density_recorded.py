"""The default's error on rounded, heaped and duplicated data, against the latent density."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from scipy import stats

from sharptrim.density import fit_density
from sharptrim.numerics import FloatArray
from sharptrim.studies.populations import Population
from sharptrim.studies.runner import Draws, Row, Study, mean_and_error, ratio_and_error

type Recording = Callable[[FloatArray, np.random.Generator], FloatArray]

# Standard deviations are from 10 to 20, as for body weights in kilograms.
SHAPES = [
    Population("normal", [stats.norm(75, 12)]),
    Population("bimodal", [stats.norm(60, 6.7), stats.norm(80, 6.7)]),
    Population("gamma", [stats.gamma(3, 20, 10)]),
    Population("unequal modes", [stats.norm(57, 11), stats.norm(91, 6)], [0.7, 0.3]),
]
HELD_OUT_SHAPES = [
    Population("lognormal", [stats.lognorm(0.25, scale=68)]),
    Population("t(5)", [stats.t(5, 83, 11)]),
]


def round_to_step(z: FloatArray | float, step: FloatArray | float) -> FloatArray:
    """Return the multiple of `step` that is nearest to each of `z`."""
    return step * np.round(z / step)


def make_heaping(probabilities: dict[float, float]) -> Recording:
    """Return a recording that rounds each value to a step drawn with these `probabilities`."""
    steps, p = list(probabilities), list(probabilities.values())
    return lambda z, rng: round_to_step(z, rng.choice(steps, len(z), p=p))


def add_off_grid_values(z: FloatArray, rng: np.random.Generator) -> FloatArray:
    """Round to 3, and put two values half a step on either side of the median."""
    x = round_to_step(z, 3)
    x[:2] = round_to_step(np.median(z), 3) + np.array([-1.5, 1.5])
    return x


RECORDINGS: dict[str, Recording] = {
    "rounded to 1": make_heaping({1: 1}),
    "rounded to 3": make_heaping({3: 1}),
    "two off the grid": add_off_grid_values,
    "inches as cm": lambda z, rng: round_to_step(z, 2.54).round(),
    "heaped on 5": make_heaping({1: 0.6, 5: 0.4}),
    "heaped on 5 and 10": make_heaping({1: 0.5, 5: 0.3, 10: 0.2}),
    "only 5 and 10": make_heaping({5: 0.6, 10: 0.4}),
    "each row six times": lambda z, rng: z.repeat(6),
    "weights 1 to 9": lambda z, rng: z.round().repeat(rng.integers(1, 10, len(z))),
    "heaped on 7": make_heaping({1: 0.7, 7: 0.3}),
    "tenths, halves, units": make_heaping({0.1: 0.3, 0.5: 0.3, 1: 0.4}),
    "kg as lb": lambda z, rng: round_to_step(z, 2.2046).round(),
    "coarser when large": lambda z, rng: round_to_step(
        z, np.where(rng.random(len(z)) < (z - 40) / 80, 5.0, 1.0)
    ),
    "geometric weights": lambda z, rng: round_to_step(z, 0.5).repeat(rng.geometric(0.25, len(z))),
    "heaped on 2 and 5": make_heaping({1: 0.5, 2: 0.25, 5: 0.25}),
    "a third of rows thrice": lambda z, rng: z.repeat(rng.choice([1, 1, 3], len(z))),
}
# Neither these recordings nor the held-out shapes were used to design or tune the method.
HELD_OUT_RECORDINGS: dict[str, Recording] = {
    "heaped on 6 and 12": make_heaping({1: 0.7, 6: 0.2, 12: 0.1}),
    "heaped on 5 and 20": make_heaping({1: 0.6, 5: 0.3, 20: 0.1}),
    "rows 1 to 4 times": lambda z, rng: z.repeat(rng.integers(1, 5, len(z))),
}


def simulate_errors(
    rng: np.random.Generator, runs: int, recording: str, shape: Population, n: int
) -> Draws:
    """Return the integrated squared errors of the default, and of two baselines."""
    t, errors = np.linspace(0, 170, 341), []
    for z in shape.sample(rng, (runs, n)):
        x = (RECORDINGS | HELD_OUT_RECORDINGS)[recording](z, rng)
        scott_bandwidth = x.std(ddof=1) * len(x) ** -0.2  # That of scipy.stats.gaussian_kde.
        scipy_fit = fit_density(x, method="kde", bandwidth=scott_bandwidth)
        fits = fit_density(x), fit_density(z), scipy_fit
        errors.append([np.trapezoid((fit.pdf(t) - shape.pdf(t)) ** 2, t) for fit in fits])
    return dict(zip(["default", "exact", "scipy"], np.transpose(errors), strict=True))


def summarise_errors(draws: Draws, **cell: Any) -> Iterator[Row]:
    """Give the MISE, and its ratio to that of the fit to the exact values, and to SciPy's."""
    yield (
        mean_and_error("mise", draws["default"])
        | ratio_and_error("over_exact", draws["default"], draws["exact"])
        | ratio_and_error("over_scipy", draws["default"], draws["scipy"])
    )


DESIGN: dict[str, list[Any]] = {
    "recording": [*RECORDINGS, *HELD_OUT_RECORDINGS],
    "shape": SHAPES + HELD_OUT_SHAPES,
    "n": [500, 5000],
}
STUDIES = {"density_recorded": Study(simulate_errors, summarise_errors, DESIGN, runs=20, batch=20)}
