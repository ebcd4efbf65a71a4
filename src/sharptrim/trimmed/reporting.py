"""Assembly of the result of a test on trimmed samples, with its diagnostics."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, Protocol

import numpy as np

from sharptrim.likelihood.assembly import METHODS
from sharptrim.numerics import FloatArray
from sharptrim.results import ALTERNATIVES, OUTSIDE_HULL, ELResult, Result
from sharptrim.trimmed.analysis import Analysis
from sharptrim.trimmed.batch import Batch, warn_caller
from sharptrim.trimmed.model import Model
from sharptrim.trimmed.sample import Tails, TrimmedSample
from sharptrim.validation import align_to_labels, check_choice, to_float_array

METHOD_NAMES = METHODS | {
    "yuen": "Yuen's test",
    "bootstrap-t": "bootstrap-t",
    "bootstrap-percentile": "percentile bootstrap",
}
MIN_BINARY_SIZE = 30  # A smaller sample of ratings can take only two values by chance.

interpolate_rows = np.vectorize(np.interp, signature="(n),(m),(m)->(n)")


class ScalarTest(Protocol):
    """A test of one parameter in each problem of a block."""

    estimate: Any
    standard_error: Any
    df: Any

    def test_null(self, null: FloatArray, alternative: str) -> tuple[FloatArray, FloatArray]:
        """Return the statistic and its p-value."""

    def compute_interval(self, level: float, alternative: str) -> tuple[FloatArray, FloatArray]:
        """Return the confidence limits."""


def describe_estimator(tails: Tails) -> str:
    """Name the estimator that trims `tails`."""
    lower, upper = (f"{100 * proportion:.4g}%" for proportion in tails)
    if tails[0] != tails[1]:
        return f"trimmed mean ({lower} low, {upper} high)"
    return f"{lower} trimmed mean" if tails[0] else "mean"


def find_diagnostics(name: str, sample: TrimmedSample) -> Iterator[str]:
    """Describe where trimming has not done to a sample what its user is likely to expect."""
    tails = zip(("lower", "upper"), sample.tails, sample.trimmed_counts, strict=True)
    if untrimmed := [tail for tail, proportion, count in tails if proportion and not count]:
        part = "" if len(untrimmed) == 2 else f"the {untrimmed[0]} tail of "
        yield f"nothing was trimmed from {part}{name}: it is too short for this trim"
    values = sample.ordered
    # The diagnostics below need one value to hold half the sample, which the quintiles would show.
    quintiles = values[:, :: sample.n // 5 or 1]
    if sample.m == sample.n or (quintiles[:, 1:] > quintiles[:, :-1]).all():
        return
    is_binary = (values[:, 1:] > values[:, :-1]).sum(-1) == 1
    nonzeros = np.count_nonzero(values, -1)
    if (is_binary & ((values[:, 0] == 0) | (sample.n >= MIN_BINARY_SIZE))).any():
        yield (
            f"{name} holds only two values, and its trimmed mean does not follow their "
            "proportions. For proportions and their difference, pass trim=0"
        )
    elif ((2 * nonzeros < sample.n) & (2 * np.count_nonzero(sample.values, -1) < nonzeros)).any():
        yield (
            f"{name} is mostly zeros, and trimming removed most of its non-zero values. "
            "To compare totals or means, pass trim=0"
        )


def list_notes(batch: Batch) -> list[str]:
    """Return the distinct diagnostics of every sample."""
    notes: list[str] = []
    for index, source in enumerate(batch.inputs):
        for block in batch.blocks:
            notes += find_diagnostics(source.name, block.samples[index])
    return list(dict.fromkeys(notes))


def build_table_model(analysis: Analysis) -> Model:
    """Return the model of a call whose result is a table, which has a warning in place of notes."""
    if analysis.shape:
        raise ValueError("each group must be one column of values")
    (model,) = analysis.map_blocks(analysis.build_model)
    if notes := list_notes(analysis):
        warn_caller(notes[0])
    return model


class BatchTest:
    """The `tests` of one parameter, one for each block of an analysis."""

    def __init__(
        self, analysis: Analysis, tests: Sequence[ScalarTest], null: Any, alternative: str
    ) -> None:
        check_choice(alternative, "alternative", ALTERNATIVES)
        self.analysis, self.tests, self.alternative = analysis, tests, alternative
        aligned = align_to_labels(null, analysis.slice_names or None, "null")
        self.null = null = to_float_array(aligned, "null").copy()
        if not np.isfinite(null).all():
            raise ValueError(f"null must be finite, not {null}")
        self.nulls = analysis.scatter_values(null, "null")

    def create_result(
        self, subject: str, notes: Sequence[str] = (), likelihoods: Sequence[Any] = ()
    ) -> Result:
        """Run the tests, and return their result.

        The weights come from each test at its null value, unless `likelihoods` holds other pairs.
        """
        pairs = [*zip(self.tests, self.nulls, strict=True)]
        rows = (
            np.broadcast_arrays(
                x.estimate, x.standard_error, x.df, *x.test_null(null, self.alternative)
            )
            for x, null in pairs
        )
        estimate, standard_error, df, statistic, pvalue = self.analysis.gather_results(rows, (5,))
        return create_trimmed_result(
            self.analysis,
            self.compute_profile,
            likelihoods or pairs,
            notes,
            subject=subject,
            estimate=estimate,
            standard_error=standard_error,
            statistic=statistic,
            pvalue=pvalue,
            df=None if "bootstrap" in self.analysis.method else df,
            null=self.null[()],
            alternative=self.alternative,
            _interval=self.compute_interval,
        )

    def compute_interval(self, level: float) -> FloatArray:
        """Return both confidence limits."""
        limits = (test.compute_interval(level, self.alternative) for test in self.tests)
        return self.analysis.gather_results(limits, (2,))

    def compute_profile(self, values: FloatArray) -> FloatArray:
        """Return the statistic at each of the `values`, whose last axes are the batch's."""
        leading_shape = values.shape[: -len(self.analysis.shape) or None]
        nulls = self.analysis.scatter_values(values, "values", leading_shape)
        pairs = zip(self.tests, nulls, strict=True)
        statistics = (test.test_null(null, "two-sided")[0] for test, null in pairs)
        return self.analysis.gather_results(statistics, leading_shape)


def create_trimmed_result(
    analysis: Analysis,
    profile: Callable[[FloatArray], FloatArray],
    likelihoods: Sequence[Any],
    notes: Sequence[str] = (),
    **fields: Any,
) -> Result:
    """Add the method, counts, slice names and notes to the `fields` of a result.

    A likelihood's result also gets the `profile`, and the weights from `likelihoods`.
    """
    groups, method, names = analysis.groups, analysis.method, analysis.slice_names
    notes = *notes, *groups.assumptions, *list_notes(analysis)
    if method == "el-chi2" and np.isinf(fields["statistic"]).any():
        notes = *notes, OUTSIDE_HULL
    design = " and ".join(groups.design).replace("_", " ")
    weights = partial(restore_weights, analysis, likelihoods)
    create = partial(ELResult, _profile=profile, _weights=weights) if method in METHODS else Result
    return create(
        method=METHOD_NAMES[method] + (design and f", with {design}"),
        counts={label: x.counts for label, x in zip(groups, analysis.inputs, strict=True)},
        notes=notes,
        slices=names if analysis.shape == (len(names),) else None,
        **fields,
    )


def restore_weights(analysis: Analysis, likelihoods: Sequence[Any]) -> Any:
    """Return each sample's weights under the null hypothesis, in the order of its input.

    For each block, `likelihoods` holds a likelihood test and its null values.
    """
    results = [np.full_like(matrix, np.nan) for matrix in analysis.matrices]
    for (rows, samples), (test, null) in zip(analysis.blocks, likelihoods, strict=True):
        weights = test.functional.units.expand_masses(test.compute_null_weights(null))
        if not analysis.shape and np.isnan(weights).any():
            raise ValueError(f"there are no weights: {OUTSIDE_HULL}")
        # The published ANOVA has a problem for each group, so restore the axis of the groups.
        nodes, weights = np.reshape(
            [test.functional.means.stack.values, weights], (2, len(rows), -1, weights.shape[-1])
        )
        for k, (sample, result) in enumerate(zip(samples, results, strict=True)):
            low, high = sample.trimmed_counts if analysis.method == "el-chi2" else (0, 0)
            ranks = slice(low, sample.n - high)
            by_rank = weights[:, k, ranks]
            if analysis.is_independent:
                # Between pooled nodes, the reciprocal of a weight is nearly linear in the value.
                values = sample.ordered[:, ranks] - sample.mean[:, None]
                by_rank = 1 / interpolate_rows(values, nodes[:, k], 1 / weights[:, k])
            columns = analysis.matrices[k][rows].argsort()[:, ranks]
            result[rows] = 0
            result[rows[:, None], columns] = by_rank / by_rank.sum(-1, keepdims=True)
    pairs = zip(analysis.inputs, results, strict=True)
    restored = tuple(source.restore_shape(x.reshape(*analysis.shape, -1)) for source, x in pairs)
    return restored if len(restored) > 1 else restored[0]
