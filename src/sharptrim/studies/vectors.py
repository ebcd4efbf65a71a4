"""Vector parameters: the joint test of several means, and the coefficients of a regression."""

from functools import partial
from typing import Any

import numpy as np
from scipy import stats

from sharptrim import el_1samp
from sharptrim.likelihood.equations import EquationSystem, ProfileTest
from sharptrim.likelihood.evaluation import evaluate_equations
from sharptrim.numerics import FloatArray
from sharptrim.studies.runner import Draws, Row, Study, mean_and_error

# The calibration was chosen with the first three in view, and without the last two.
COLUMNS: dict[str, Any] = {
    "normal": stats.norm(),
    "exponential": stats.expon(),
    "lognormal": stats.lognorm(1),
    "Weibull": stats.weibull_min(0.7),
    "ratings": stats.rv_discrete(values=([1, 2, 3, 4, 5], [0.04, 0.08, 0.18, 0.35, 0.35])),
}
SHIFT = 3.5  # The distance of the false null value from the true one, in standard errors.


def compute_hotelling_pvalue(x: FloatArray, null: FloatArray) -> float:
    """Return the p-value of Hotelling's test."""
    (n, q), difference = x.shape, x.mean(0) - null
    statistic = n * difference @ np.linalg.solve(np.cov(x.T), difference)
    return stats.f.sf(statistic * (n - q) / (q * (n - 1)), q, n - q)


def simulate_means(
    rng: np.random.Generator, runs: int, columns: str, shape: tuple[int, int]
) -> Draws:
    """Return p-values at the true means and at false ones, alternately too high and too low."""
    population, (n, q) = COLUMNS[columns], shape
    means = np.full(q, population.mean())
    shift = np.eye(q)[0] * SHIFT * population.std() / np.sqrt(n)
    tests = {
        "el": lambda x, null: el_1samp(x, null).pvalue,
        "el-chi2": lambda x, null: el_1samp(x, null, method="el-chi2").pvalue,
        "hotelling": compute_hotelling_pvalue,
    }
    samples = population.rvs(size=(runs, n, q), random_state=rng)
    return {
        method: np.array(
            [
                [test(x, means), test(x, means + (-1) ** run * shift)]
                for run, x in enumerate(samples)
            ]
        )
        for method, test in tests.items()
    }


def evaluate_least_squares(rows: FloatArray, beta: FloatArray) -> FloatArray:
    """Return the estimating functions of least squares, for the response in the last column."""
    design = rows[:, :-1]
    return design * (rows[:, -1] - design @ beta)[:, None]


def simulate_regression(
    rng: np.random.Generator, runs: int, predictors: str, errors: str, shape: tuple[int, int]
) -> Draws:
    """Return p-values for one slope of a model with an intercept, as `simulate_means` does.

    "el" is the test in each row of ``el_1samp(...).to_frame()``, without its confidence interval.
    """
    n, q = shape
    pvalues = []
    for run in range(runs):
        design = np.column_stack(
            [np.ones(n), COLUMNS[predictors].rvs(size=(n, q - 1), random_state=rng)]
        )
        spreads = np.sqrt(0.2 + design[:, 1] ** 2) if errors == "heteroscedastic" else np.ones(n)
        y = spreads * (rng.exponential(size=n) - 1 if errors == "skewed" else rng.normal(size=n))
        inverse = np.linalg.pinv(design)
        beta, leverages = inverse @ y, np.vecdot(design, inverse.T)
        residuals = y - design @ beta
        nulls = np.array([0, (-1) ** run * SHIFT * np.linalg.norm(inverse[1] * spreads)])
        hc3 = np.linalg.norm(inverse[1] * residuals / (1 - leverages))
        classical = np.linalg.norm(inverse[1]) * np.linalg.norm(residuals) / np.sqrt(n - q)
        rows = np.column_stack([design, y])
        compute_scores = partial(evaluate_equations, [evaluate_least_squares], [rows], unpack=False)
        test = ProfileTest(EquationSystem(compute_scores, beta), 1, calibrated=True)
        t_pvalues = 2 * stats.t.sf(abs(beta[1] - nulls) / [[hc3], [classical]], n - q)
        pvalues.append([test.test_null(nulls, "two-sided")[1], *t_pvalues])
    return dict(zip(["el", "hc3", "classical"], np.swapaxes(pvalues, 0, 1), strict=True))


def summarize_rejections(draws: Draws, **cell: object) -> list[Row]:
    """Return each method's size at the levels 5% and 1%, and its power at 5%."""
    return [
        {"method": method}
        | mean_and_error("size", pvalues[:, 0] < 0.05)
        | mean_and_error("size_at_1", pvalues[:, 0] < 0.01)
        | mean_and_error("power", pvalues[:, 1] < 0.05)
        for method, pvalues in draws.items()
    ]


SHAPES = [(20, 3), (50, 3), (30, 5), (40, 10), (100, 10)]
STUDIES = {
    "vector_size": Study(
        simulate_means,
        summarize_rejections,
        {"columns": list(COLUMNS), "shape": SHAPES},
        runs=800,
        batch=400,
    ),
    "regression_size": Study(
        simulate_regression,
        summarize_rejections,
        {
            "predictors": ["normal", "exponential"],
            "errors": ["normal", "skewed", "heteroscedastic"],
            "shape": [(20, 2), (50, 2), (50, 5), (200, 2)],
        },
        runs=1000,
        batch=500,
    ),
}
