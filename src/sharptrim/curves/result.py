"""The result of `el_curve`: its estimate, tests, confidence bands, table and plot."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
lazy import pandas as pd
lazy from matplotlib.axes import Axes

from sharptrim.curves.kinds import DIFFERENCE_KINDS, KINDS, KindName
from sharptrim.curves.limits import REFERENCE_ROOT, CurveTest
from sharptrim.likelihood.assembly import METHODS, Method, describe_infinite
from sharptrim.likelihood.calibration import RootTest
from sharptrim.numerics import FloatArray
from sharptrim.results import Counts, Interval, Result
from sharptrim.validation import to_float_array, validate_confidence_level
lazy from sharptrim.curves.plotting import plot_curve
lazy from sharptrim.tables import Table

type Seed = int | np.random.Generator | None

MAX_PRINTED_COUNT = 11  # This prints every fifth of the default points, from the first to the last.


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Curve:
    """A curve that compares two samples. Each array has one entry for each point.

    Attributes
    ----------
    kind, method : str
        The arguments of `el_curve`.
    at : ndarray
        The points.
    supported : ndarray of bool
        Whether the data support a confidence interval at each point. If not, its results are NaN.
    bandwidth : tuple of float or None
        The two samples' bandwidths, or None if nothing was smoothed.
    counts : dict
        For each sample's name, how many values were used and dropped.

    See Also
    --------
    el_curve : The function that returns a `Curve`.

    Examples
    --------
    >>> import sharptrim as st
    >>> curve = st.el_curve(range(10, 50), range(40), "qdiff", at=[0.25, 0.5])
    >>> print(curve.at, curve.estimate)
    [0.25 0.5 ] [10. 10.]
    """

    kind: KindName
    method: Method
    at: FloatArray
    supported: NDArray[np.bool_]
    bandwidth: tuple[float, ...] | None
    counts: dict[str, Counts]
    _test: RootTest
    _unsmoothed: CurveTest

    @property
    def estimate(self) -> FloatArray:
        """The curve's estimated value at each point."""
        return self._fill_unsupported(self._test.estimate)

    @property
    def no_difference(self) -> FloatArray:
        """The curve of two samples from one distribution, which is zero or the diagonal."""
        return np.zeros_like(self.at) if self.kind in DIFFERENCE_KINDS else self.at.copy()

    def test(self, null: ArrayLike | None = None) -> Result:
        """Test the curve's value at each point separately.

        Parameters
        ----------
        null : array_like, optional
            One null value, or one for each point. The default is `no_difference`.

        Returns
        -------
        Result
            A batch with a slice for each point. The p-values are not adjusted for multiplicity.
            A standard error is the length of the 95% confidence interval divided by 3.92.

        Raises
        ------
        ValueError
            If `null` has the wrong shape, or is outside the curve's range.

        See Also
        --------
        confidence_band : The null values that are not rejected.

        Examples
        --------
        >>> import sharptrim as st
        >>> curve = st.el_curve(range(10, 50), range(40), "qdiff", at=[0.25, 0.5])
        >>> print(curve.test().pvalue.round(3))
        [0.01  0.025]
        """
        nulls = to_float_array(self.no_difference if null is None else null, "null")
        if nulls.shape not in ((), (1,), self.at.shape):
            raise ValueError(f"null must be one value, or one for each of {len(self.at)} points")
        *_, low, high = KINDS[self.kind]
        if not (np.isfinite(nulls) & (nulls == nulls.clip(low, high))).all():
            raise ValueError(f'null must be finite and between {low} and {high} for "{self.kind}"')
        supported_nulls = np.resize(nulls, len(self.at))[self.supported]
        statistic, pvalue = map(
            self._fill_unsupported, self._test.test_null(supported_nulls, "two-sided")
        )
        notes = () if self.supported.all() else ("NaN marks a point that the data cannot support",)
        return Result(
            subject=self._subject,
            method=METHODS[self.method],
            estimate=self.estimate,
            standard_error=np.ptp(self.confidence_band(), axis=0) / (2 * REFERENCE_ROOT),
            statistic=statistic,
            pvalue=pvalue,
            df=np.inf,
            null=nulls.copy()[()],
            counts=self.counts,
            notes=notes + describe_infinite(statistic, self.method),
            slices=self.at.tolist(),
            _interval=self.confidence_band,
        )

    def confidence_band(
        self, confidence_level: float = 0.95, *, simultaneous: bool = False, rng: Seed = None
    ) -> Interval:
        """Compute a pointwise or a simultaneous confidence band.

        Parameters
        ----------
        confidence_level : float, default: 0.95
            The coverage probability, strictly between 0 and 1.
        simultaneous : bool, default: False
            Whether the band covers all the points at once, and not each separately.
        rng : int or numpy.random.Generator, optional
            The seed of the simulation that gives a simultaneous band its critical value. The
            default is a fixed seed.

        Returns
        -------
        low, high : ndarray
            The limits at each point. One is infinite where too few values lie beyond a quantile
            to bound it at this level.

        See Also
        --------
        test : The p-value at each point.

        Examples
        --------
        >>> import sharptrim as st
        >>> curve = st.el_curve(range(10, 50), range(40), "qdiff", at=[0.25, 0.5])
        >>> print(curve.confidence_band().low.round(1))
        [2.4 1.3]
        """
        level = validate_confidence_level(confidence_level)
        if simultaneous and self.supported.sum() > 1:
            generator = np.random.default_rng(rng or 0)
            level = self._unsmoothed.simulate_pointwise_level(level, generator)
        kind = KINDS[self.kind]
        limits = np.clip(self._test.compute_interval(level, "two-sided"), kind.low, kind.high)
        return Interval(*map(self._fill_unsupported, limits))

    def to_frame(self, confidence_level: float = 0.95, **options: Any) -> pd.DataFrame:
        """Tabulate the curve.

        Parameters
        ----------
        confidence_level : float, default: 0.95
            The coverage probability of the band.
        **options
            `simultaneous` and `rng`, as in `confidence_band`.

        Returns
        -------
        pandas.DataFrame
            The columns ``at``, ``estimate``, ``low`` and ``high``, with a row for each point.

        See Also
        --------
        plot : The same numbers in a figure.

        Examples
        --------
        >>> import sharptrim as st
        >>> curve = st.el_curve(range(10, 50), range(40), "qdiff", at=[0.25, 0.5])
        >>> print(curve.to_frame()["high"].round(1).tolist())
        [17.6, 18.7]
        """
        band = self.confidence_band(confidence_level, **options)
        return Table({"at": self.at, "estimate": self.estimate} | band._asdict())

    def plot(
        self,
        ax: Axes | None = None,
        *,
        confidence_level: float = 0.95,
        simultaneous: bool = False,
        rng: Seed = None,
        **line: Any,
    ) -> Axes:
        """Plot the estimate, its confidence band and the line of no difference.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, optional
            The axes to draw on. The default is the current axes.
        confidence_level : float, default: 0.95
            The coverage probability of the band.
        simultaneous : bool, default: False
            Whether the band covers all the points at once.
        rng : int or numpy.random.Generator, optional
            As in `confidence_band`.
        **line
            Properties of the estimate's `matplotlib.lines.Line2D`.

        Returns
        -------
        matplotlib.axes.Axes
            The axes.

        See Also
        --------
        to_frame : The plotted numbers.

        Examples
        --------
        >>> import sharptrim as st
        >>> print(st.el_curve(range(10, 50), range(40), "qdiff").plot().get_ylabel())
        quantile difference, x minus y
        """
        band = self.confidence_band(confidence_level, simultaneous=simultaneous, rng=rng)
        coverage = "simultaneous" if simultaneous else "pointwise"
        rows = np.array([self.at, self.estimate, self.no_difference, *band])[:, self.at.argsort()]
        ax = plot_curve(rows, f"{100 * confidence_level:g}% {coverage} band", ax, **line)
        # Escape the names, since parse_math=False would also apply to any label set later.
        kind, names = KINDS[self.kind], [name.replace("$", r"\$") for name in self.counts]
        ax.set(xlabel=kind.point_label.format(*names), ylabel=kind.value_label.format(*names))
        return ax

    def __repr__(self) -> str:
        step = 1 + len(self.at) // MAX_PRINTED_COUNT
        rows = self.to_frame()[::step]
        lines = [
            f"Curve with a 95% pointwise band: {self._subject}",
            *(f"{name}: {n.used} used, {n.dropped} dropped" for name, n in self.counts.items()),
            f"{len(rows)} of {len(self.at)} points:\n{rows!r}",
        ]
        return "\n".join(lines)

    @property
    def _subject(self) -> str:
        return ", at each ".join(KINDS[self.kind][:2]).format(*self.counts)

    def _fill_unsupported(self, values: FloatArray) -> FloatArray:
        filled = np.full(len(self.at), np.nan)
        filled[self.supported] = values
        return filled
