"""The options, input conversion and result that the general likelihood tests share."""

from collections.abc import Sequence
from functools import partial
from typing import Any, Literal, Protocol

import numpy as np

from sharptrim.groups import check_design, is_grouped, to_groups
from sharptrim.likelihood.calibration import RootTest
from sharptrim.numerics import FloatArray
from sharptrim.results import ALTERNATIVES, OUTSIDE_HULL, Alternative, Counts, ELResult
from sharptrim.validation import Rows, check_choice, get_name, to_rows

type Method = Literal["el", "el-chi2"]
type NanPolicy = Literal["raise", "omit"]

METHODS = {
    "el": "empirical likelihood, calibrated for small samples",
    "el-chi2": "empirical likelihood, referred to chi-square",
}
INFEASIBLE_NOTE = "the equations cannot hold at the null value, whatever the weights"


class WeightedTest(Protocol):
    """A likelihood ratio test that can report its weights."""

    estimate: Any
    df: Any

    def test_null(self, null: FloatArray, alternative: str) -> tuple[FloatArray, FloatArray]:
        """Return the statistic and its p-value."""

    def compute_sample_weights(self, null: Any) -> Sequence[FloatArray]:
        """Return each sample's weights under the null hypothesis."""


def is_calibrated(method: Method, alternative: Alternative) -> bool:
    """Validate both options, and return whether the method is "el"."""
    check_choice(method, "method", METHODS)
    check_choice(alternative, "alternative", ALTERNATIVES)
    return method == "el"


def to_samples(inputs: dict[str, Any], nan_policy: NanPolicy, **options: Any) -> dict[str, Rows]:
    """Convert each argument with `to_rows`, under its own name if the Series have distinct ones."""
    names = [get_name(values, name) for name, values in inputs.items()]
    samples = {}
    for label, (name, values) in zip(names, inputs.items(), strict=True):
        if is_grouped(values):
            check_design(to_groups(values), "a function of independent samples")
            raise TypeError(f"{name} must be the values of one group, such as groups[label]")
        rows = to_rows(values, name, nan_policy, **options)
        samples[label if names.count(label) == 1 else name] = rows
    return samples


def count_rows(samples: dict[str, Rows]) -> dict[str, Counts]:
    """Return the numbers of used and dropped rows of each sample."""
    return {name: Counts(len(rows.values), dropped=rows.dropped) for name, rows in samples.items()}


def describe_infinite(statistic: FloatArray | float, method: Method) -> tuple[str, ...]:
    """Return the note that an infinite statistic needs, if there is one."""
    note = INFEASIBLE_NOTE if method == "el" else OUTSIDE_HULL
    return (note,) if np.isinf(statistic).any() else ()


def build_result(
    test: WeightedTest,
    samples: dict[str, Rows],
    null: Any,
    alternative: Alternative,
    method: Method,
    subject: str,
    bounds: tuple[float, float] = (-np.inf, np.inf),
    **fields: Any,
) -> ELResult:
    """Run a `test` at the `null` value. `bounds` is the range of the parameter."""
    statistic, pvalue = map(float, test.test_null(np.array(null), alternative))
    if isinstance(test, RootTest):
        fields = {
            "estimate": test.estimate.item(),
            "standard_error": test.standard_error.item(),
            "_interval": partial(_compute_interval, test, alternative, bounds),
        }
    return ELResult(
        subject=subject,
        method=METHODS[method],
        statistic=statistic,
        pvalue=pvalue,
        df=float(test.df),
        null=null,
        alternative=alternative,
        counts=count_rows(samples),
        notes=describe_infinite(statistic, method),
        _profile=partial(_compute_profile, test),
        _weights=partial(_expand_weights, test, samples, null, statistic),
        **fields,
    )


def _compute_profile(test: WeightedTest, nulls: FloatArray) -> FloatArray:
    return test.test_null(nulls, "two-sided")[0]


def _compute_interval(
    test: RootTest, alternative: Alternative, bounds: tuple[float, float], level: float
) -> list[float]:
    return np.clip(test.compute_interval(level, alternative), *bounds).ravel().tolist()


def _expand_weights(
    test: WeightedTest, samples: dict[str, Rows], null: Any, statistic: float
) -> FloatArray | tuple[FloatArray, ...]:
    """Return each sample's weights, with a weight of 0 for each dropped row."""
    if np.isinf(statistic):
        raise ValueError("there are no weights on these data that satisfy the null hypothesis")
    expanded = []
    for rows, weights in zip(samples.values(), test.compute_sample_weights(null), strict=True):
        expanded.append(np.zeros(len(rows.used)))
        expanded[-1][rows.used] = weights
    return tuple(expanded) if len(expanded) > 1 else expanded[0]
