"""Test results: their numbers, confidence intervals, tables, plots and printed summaries."""

import html
import textwrap
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, get_args

import numpy as np
from numpy.typing import ArrayLike
from scipy import special
lazy import pandas as pd
lazy from matplotlib.axes import Axes

from sharptrim.formats import count_significant_digits, format_number
from sharptrim.numerics import FloatArray
from sharptrim.validation import find_missing, to_float_array, validate_confidence_level
lazy from sharptrim import style
lazy from sharptrim.plotting import plot_intervals, plot_profile
lazy from sharptrim.tables import Table

type Alternative = Literal["two-sided", "less", "greater"]

ALTERNATIVES = get_args(Alternative.__value__)
RELATIONS = {"two-sided": "other than", "less": "below", "greater": "above"}
COLUMNS = ["estimate", "low", "high", "statistic", "df", "pvalue", "standard_error"]
OUTSIDE_HULL = (
    "the null value is outside the convex hull of the values used, so no weights satisfy the "
    'constraint. That does not make it impossible: method="el" gives it a p-value'
)


class Interval(NamedTuple):
    """The limits of a confidence interval: numbers, or arrays for a batch or a curve."""

    low: Any
    high: Any


class Counts(NamedTuple):
    """How many of a sample's values were retained, trimmed from each tail, and missing."""

    used: Any
    trimmed_low: Any = 0
    trimmed_high: Any = 0
    dropped: Any = 0


def compute_pvalue(root: Any, df: Any, alternative: str = "two-sided") -> FloatArray:
    """Return the p-value of a signed root against Student's t; infinite `df` is the normal."""
    if alternative == "two-sided":
        return 2 * special.stdtr(df, -np.abs(root))
    return special.stdtr(df, root if alternative == "less" else np.negative(root))


def compute_critical_value(level: float, df: Any, alternative: str = "two-sided") -> FloatArray:
    """Return the signed root at which `compute_pvalue` equals 1 - `level`."""
    return -special.stdtrit(df, (1 - level) / (2 if alternative == "two-sided" else 1))


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Result:
    """The result of a hypothesis test.

    In a batch, each number is an array with one entry for each slice.

    Attributes
    ----------
    subject : str
        A description of the parameter.
    method : str
        A description of the test.
    estimate : float or ndarray
        The estimate of the parameter. In a joint test, its components run along the first axis.
    standard_error : float or ndarray
        The large-sample standard error of `estimate`. A likelihood interval is not computed from
        it, and is usually asymmetric.
    statistic, pvalue : float or ndarray
        The test of the null hypothesis that the parameter equals `null`.
    df : float, ndarray or None
        The degrees of freedom of the Student's t, or of the denominator of the F, to which
        `statistic` is referred. It is infinite for chi-square, and None for a bootstrap.
    null : float, ndarray or None
        The parameter's value under the null hypothesis.
    alternative : {"two-sided", "less", "greater"}
        The alternative hypothesis.
    counts : dict
        For each sample's name, how many values were ``used``, ``trimmed_low``, ``trimmed_high``
        and ``dropped`` as missing.
    notes : tuple of str
        Assumptions and diagnostics that affect the interpretation.
    slices : list or None
        The names of a batch's slices, such as a DataFrame's columns.
    labels : list or None
        The names of the components of a joint test, such as its groups.

    See Also
    --------
    ELResult : The subclass that the empirical likelihood tests return.

    Examples
    --------
    >>> import sharptrim as st
    >>> result = st.trimmed_1samp([2, 4, 5, 7, 8, 9, 11, 13, 16, 400], 5, method="yuen")
    >>> print(f"{result.estimate:.2f} ({result.standard_error:.2f}), p = {result.pvalue:.3f}")
    8.83 (1.80), p = 0.086
    """

    subject: str
    method: str
    estimate: Any
    standard_error: Any = np.nan
    statistic: Any
    pvalue: Any
    df: Any
    null: Any
    alternative: str = "two-sided"
    counts: dict[Any, Counts]
    notes: tuple[str, ...] = ()
    slices: Sequence[Hashable] | None = None
    labels: Sequence[Hashable] | None = None
    _interval: Callable[[float], Any] | None
    # For a joint test: from a confidence level to the components' rows, or columns, in `to_frame`.
    _component_tests: Callable[[float], Any] | None = None

    def confidence_interval(self, confidence_level: float = 0.95) -> Interval:
        """Compute the confidence interval, by inverting the test.

        Parameters
        ----------
        confidence_level : float, default: 0.95
            The coverage probability, strictly between 0 and 1.

        Returns
        -------
        low, high : float or ndarray
            The range of the null values whose p-value exceeds ``1 - confidence_level``.

        Raises
        ------
        TypeError
            If the test is joint. `to_frame` gives an interval for each component.

        See Also
        --------
        to_frame : The interval in a table, with the estimate and the p-value.

        Examples
        --------
        >>> import sharptrim as st
        >>> result = st.trimmed_1samp([2, 4, 5, 7, 8, 9, 11, 13, 16, 400], method="yuen")
        >>> print("{:.1f} to {:.1f}".format(*result.confidence_interval(0.9)))
        5.2 to 12.5
        """
        if self._interval is None:
            raise TypeError(
                f"a joint test of the {self.subject} has no single interval; to_frame() gives "
                "one for each component"
            )
        return Interval(*self._interval(validate_confidence_level(confidence_level)))

    def to_frame(self, confidence_level: float = 0.95) -> pd.DataFrame:
        """Tabulate the result.

        Parameters
        ----------
        confidence_level : float, default: 0.95
            The coverage probability of each row's interval.

        Returns
        -------
        pandas.DataFrame
            The columns ``estimate``, ``low``, ``high``, ``statistic``, ``df``, ``pvalue`` and
            ``standard_error``, with a row for each slice of a batch. A joint test has a row for
            each component, with that component's own interval and test, and the further column
            ``joint_pvalue``. A batch of joint tests has a column for each component's estimate.

        See Also
        --------
        plot : The same intervals in a figure.

        Examples
        --------
        >>> import sharptrim as st
        >>> doses = st.load_dataset("tooth_growth").groupby("dose")["len"]
        >>> print(st.trimmed_anova(doses).to_frame()["estimate"].round(1).tolist())
        [10.0, 19.4, 25.8]
        """
        level = validate_confidence_level(confidence_level)
        shape = np.shape(self.pvalue)
        test = {"statistic": self.statistic, "df": self.df, "pvalue": self.pvalue}
        if self._interval:
            limits = self.confidence_interval(level)._asdict()
            columns = {"estimate": self.estimate, **limits, **test}
            columns["standard_error"] = self.standard_error
        else:
            labels: Any = self.labels or range(1, len(self.estimate) + 1)
            if self._component_tests and not shape:
                table = Table(self._component_tests(level), labels, COLUMNS, float)
                return table.assign(estimate=self.estimate, joint_pvalue=self.pvalue)
            components = zip(labels, self.estimate, strict=True)
            columns = {f"estimate {label}": x for label, x in components} | test
        index: Any = self.slices if shape else [self.subject]
        if len(shape) > 1:
            index = pd.MultiIndex.from_product([*map(range, shape)])
        return Table({name: np.full(shape, x, float).ravel() for name, x in columns.items()}, index)

    def plot(self, ax: Axes | None = None, **line: Any) -> Axes:
        """Plot each estimate with its own 95% confidence interval.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, optional
            The axes to draw on. The default is the current axes.
        **line
            Keyword arguments of `matplotlib.axes.Axes.plot`.

        Returns
        -------
        matplotlib.axes.Axes
            The axes, with a row for each component of a joint test or slice of a batch.

        Raises
        ------
        ValueError
            For a batch of joint tests, or more than 200 intervals.

        See Also
        --------
        to_frame : The plotted numbers.

        Examples
        --------
        >>> import sharptrim as st
        >>> doses = st.load_dataset("tooth_growth").groupby("dose")["len"]
        >>> print(st.trimmed_anova(doses, method="yuen").plot().get_xlabel())
        20% trimmed mean of each of 3 groups
        """
        frame = self.to_frame()
        if "estimate" not in frame:
            raise ValueError("a batch of joint tests cannot be drawn; test one slice at a time")
        estimate, low, high = frame[["estimate", "low", "high"]].to_numpy().T
        null = None if np.ndim(self.null) else self.null
        return plot_intervals(frame.index, estimate, low, high, ax, null, self.subject, **line)

    def _format_rows(self) -> Iterator[tuple[str, str]]:
        yield "method", self.method
        for names in filter(None, (self.labels, self.slices)):
            yield "estimates of", textwrap.shorten(", ".join(map(str, names)), 80)
        limits = self.confidence_interval() if self._interval else ()
        extent = limits or (np.min(self.estimate), np.max(self.estimate))
        digits = count_significant_digits(*extent, at_least=5)
        yield "estimate", _format_array(self.estimate, digits)
        if limits:
            yield "95% CI", " to ".join(_format_array(x, digits) for x in limits)
        if self.null is not None:
            null = _format_array(self.null, digits)
            yield "alternative", f"a value {RELATIONS[self.alternative]} {null}"
        yield "statistic", _format_array(self.statistic, 5)
        yield "p-value", _format_array(self.pvalue, 3)
        for name, counts in self.counts.items():
            yield str(name), _format_counts(counts)
        for note in self.notes:
            yield "note", note

    def _format_title(self) -> str:
        return self.subject[0].upper() + self.subject[1:]

    def __repr__(self) -> str:
        lines = (f"\n  {label:<13} {text}" for label, text in self._format_rows())
        return self._format_title() + "".join(lines)

    def _repr_html_(self) -> str:
        rows = "".join(
            f'<tr><td style="text-align:left">{html.escape(label)}</td>'
            f'<td style="text-align:left">{html.escape(text)}</td></tr>'
            for label, text in self._format_rows()
        )
        # Without mathjax_ignore, a label between two $ signs would be typeset as a formula.
        return (
            '<table class="dataframe mathjax_ignore"><thead><tr>'
            f'<th colspan="2" style="text-align:left">{html.escape(self._format_title())}</th>'
            f"</tr></thead><tbody>{rows}</tbody></table>"
        )


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class ELResult(Result):
    """The result of an empirical likelihood test: a `Result` with weights and a profile.

    See Also
    --------
    Result : The attributes and methods that every test's result has.

    Examples
    --------
    >>> import sharptrim as st
    >>> result = st.trimmed_1samp([1, 2, 3, 6], 2.5, trim=0, method="el-chi2")
    >>> print(result.weights.round(2))
    [0.34 0.27 0.23 0.15]
    """

    _profile: Callable[[FloatArray], FloatArray]
    _weights: Callable[[], Any]

    @property
    def weights(self) -> Any:
        """The probability weights under the null hypothesis: an array, or one for each sample.

        They are in the order of the input and sum to 1. Missing values get 0, and so do the
        values that ``"el-chi2"`` trims.
        """
        return self._weights()

    def profile(self, values: ArrayLike) -> FloatArray:
        """Evaluate the likelihood ratio statistic at other null values.

        Parameters
        ----------
        values : array_like
            Values of the parameter.

        Returns
        -------
        float or ndarray
            The `statistic` that a test of each value would give.

        Raises
        ------
        ValueError
            If a value is missing or infinite.

        See Also
        --------
        plot : Draws the profile.

        Examples
        --------
        >>> import sharptrim as st
        >>> result = st.trimmed_1samp([1, 2, 3, 6], trim=0, method="el-chi2")
        >>> print(result.profile([2.5, 3, 4]).round(2))
        [0.33 0.   0.99]
        """
        nulls = to_float_array(values, "values")
        find_missing(nulls, "values", "raise")
        return self._profile(nulls)[()]

    def plot(self, ax: Axes | None = None, **line: Any) -> Axes:
        """Plot the profile, with the critical value that defines the 95% confidence interval.

        A joint test or a batch has no single profile, and is drawn as `Result.plot` does.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, optional
            The axes to draw on. The default is the current axes.
        **line
            Keyword arguments of `matplotlib.axes.Axes.plot`.

        Returns
        -------
        matplotlib.axes.Axes
            The axes.

        See Also
        --------
        profile : The plotted function.

        Examples
        --------
        >>> import sharptrim as st
        >>> print(st.trimmed_1samp([2, 4, 5, 7, 8, 9, 11, 13, 16, 400]).plot().get_ylabel())
        likelihood ratio statistic
        """
        if np.ndim(self.estimate):
            return super().plot(ax, **line)
        limits = np.array(self.confidence_interval())
        is_finite = np.isfinite(limits)
        # Mirror the finite limit in place of an infinite one; if both are infinite, span zero.
        radii = np.abs(limits - self.estimate)
        radii[~is_finite] = radii.min() if is_finite.any() else abs(self.estimate) or 1
        nulls = self.estimate + 1.7 * np.linspace(-radii[0], radii[1], 201)
        critical = float(compute_critical_value(0.95, self.df, self.alternative)) ** 2
        if self.method.endswith("chi-square"):
            line = style.line("el-chi2") | line
        return plot_profile(
            nulls, self.profile(nulls), limits[is_finite], critical, ax, self.subject, **line
        )


def _format_counts(counts: Counts) -> str:
    # A count that is equal in every slice is shown once.
    n, low, high, dropped = (
        _format_array(count if np.ptp(count) else np.max(count), 15)
        for count in (sum(counts[:3]), *counts[1:])
    )
    text = f"n = {n}"
    if not low == high == "0":
        text += f", of which {low} low and {high} high trimmed"
    return text if dropped == "0" else f"{text}; {dropped} missing"


def _format_array(values: ArrayLike, digits: int) -> str:
    formatter: Any = {"all": lambda value: format_number(value, digits)}
    return np.array2string(np.asarray(values), formatter=formatter, threshold=8, edgeitems=2)
