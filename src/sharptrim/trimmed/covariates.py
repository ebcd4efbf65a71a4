"""Covariate adjustment for randomised groups (chapter 18).

A group's linear predictor is one more column on the same units, with an untrimmed mean. Its
chance imbalance between the groups is subtracted from the outcome's.
"""

from collections.abc import Sequence

import numpy as np

from sharptrim.numerics import FloatArray
from sharptrim.results import compute_pvalue
from sharptrim.trimmed.dependence import WeightedSample, build_dependent_model, summarise_sample
from sharptrim.trimmed.model import DegenerateDataError, Model

WINSORIZING_LEVELS = 0.1, 0.9
IMBALANCE_LEVEL = 1e-5  # For each covariate, the probability of refusing randomised groups.
MIN_UNITS_PER_COVARIATE = 4
COLLINEARITY = 1e-7  # On the diagonal of R in the QR factorisation of standardised covariates.


def build_adjusted_model(
    samples: Sequence[WeightedSample],
    covariates: Sequence[FloatArray],
    names: Sequence[str],
    method: str,
) -> Model:
    """Return the model of the outcome `samples`, adjusted for a matrix of `covariates` a group."""
    pooled = np.concat(covariates)
    unit_count = np.count_nonzero(np.bincount(np.concat([x.clusters for x in samples])))
    if len(samples) < 2:
        raise ValueError("covariates adjust a comparison, so they need two or more groups")
    if unit_count < MIN_UNITS_PER_COVARIATE * len(names):
        raise DegenerateDataError(
            f"{len(names)} covariates are too many for {unit_count} independent units; each needs "
            f"at least {MIN_UNITS_PER_COVARIATE}"
        )
    low, high = np.quantile(pooled, WINSORIZING_LEVELS, axis=0)
    # Winsorizing would make a rare indicator constant.
    low, high = np.where(low < high, [low, high], [[-np.inf], [np.inf]])
    winsorized = [z.clip(low, high) for z in covariates]
    for index, name in enumerate(names):
        check_balance(samples, [z[:, index] for z in winsorized], name)
    influence = [summarise_sample(sample).influence for sample in samples]
    # Collinearity is checked before winsorizing too, which could otherwise hide it.
    fit_slopes(samples, influence, covariates, names)
    slopes = fit_slopes(samples, influence, winsorized, names)

    predictors = []
    for sample, z in zip(samples, winsorized, strict=True):
        order = (predictor := z @ slopes).argsort()
        columns = predictor[order], sample.weights[order], sample.clusters[order]
        predictors.append(WeightedSample(sample.name, *columns, tails=(0, 0)))
    model = build_dependent_model(samples, method, predictors, len(names))
    proportions = np.array([len(z) for z in covariates]) / len(pooled)
    identity = np.eye(len(samples))
    return model._replace(loadings=np.hstack([identity, proportions - identity]))


def fit_slopes(
    samples: Sequence[WeightedSample],
    influence: Sequence[FloatArray],
    covariates: Sequence[FloatArray],
    names: Sequence[str],
) -> FloatArray:
    """Regress the outcome's `influence` values on the `covariates`, within the groups."""
    blocks = []
    for sample, response, z in zip(samples, influence, covariates, strict=True):
        centred = z - z[0] - sample.weights @ (z - z[0]) / len(z)
        blocks.append(np.column_stack([centred, response]) * np.sqrt(sample.weights)[:, None])
    triangle = np.linalg.qr(np.concat(blocks), mode="r")[: len(names)]
    is_collinear = abs(triangle.diagonal()) <= COLLINEARITY * abs(triangle[:, :-1]).max(0)
    if is_collinear.any():
        name = names[int(is_collinear.argmax())]
        raise DegenerateDataError(
            f"covariate {name!r} is collinear: within the groups it is "
            "constant, or a linear function of the covariates before it. Leave it out"
        )
    return np.linalg.solve(triangle[:, :-1], triangle[:, -1])


def check_balance(samples: Sequence[WeightedSample], columns: list[FloatArray], name: str) -> None:
    """Refuse a covariate whose mean in some group is far from its mean in all the groups."""
    pooled = np.concat(columns)
    weights = np.concat([x.weights for x in samples])
    clusters = np.concat([x.clusters for x in samples])
    deviations = pooled - pooled[0] - np.average(pooled - pooled[0], weights=weights)
    groups = np.repeat(np.arange(len(samples)), [*map(len, columns)])
    for index, sample in enumerate(samples):
        # The score test of zero covariance between the covariate and membership of this group.
        membership = (groups == index) - len(sample.values) / len(pooled)
        scores = np.bincount(clusters, weights * deviations * membership)
        scores = scores[np.bincount(clusters) > 0]
        error = np.sqrt(len(scores)) * scores.std(ddof=1) + 1e-9 * abs(deviations).sum()
        pvalue = compute_pvalue(scores.sum() / (error or 1), len(scores) - 1)
        if pvalue * (len(samples) - 1) < IMBALANCE_LEVEL:
            raise DegenerateDataError(
                f"covariate {name!r} differs between {sample.name} and the others far beyond "
                f"chance (p = {pvalue:.1g}), and the adjustment is valid only for randomised "
                "groups. For observational data, balance the groups with sampling_weights, such "
                "as inverse propensity scores"
            )
