"""The fitted density."""

import textwrap
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr, ndtri
lazy import pandas as pd
lazy from matplotlib.axes import Axes
lazy from scipy.optimize.elementwise import find_root

from sharptrim.density.default import Candidate
from sharptrim.density.lattice import InferenceSample, build_kernel_grid, prepare_inference
from sharptrim.density.methods import move_by_em
from sharptrim.density.mixture import MAX_DISTANCE, Mixture, reflect_points
from sharptrim.density.sample import MAX_MAGNITUDE, DensitySample
from sharptrim.numerics import FloatArray
from sharptrim.numerics.binning import CHUNK_SIZE
from sharptrim.numerics.pooling import Nodes
from sharptrim.validation import to_float_array, validate_confidence_level, validate_integer
lazy from sharptrim.density.bands import compute_band
lazy from sharptrim.density.modes import compute_mode_pvalues, locate_modes
lazy from sharptrim.density.plotting import draw_density

# Just inside the deciles, either of which can fall on the far side of a gap.
CENTRAL_LEVELS = 0.101, 0.899
MIN_DENSITY = 1e-250  # Per bandwidth. Less is only the remainder of kernels that were clipped.


@dataclass(frozen=True, eq=False)
class DensityFit:
    """A density estimate, as `fit_density` returns it.

    Attributes
    ----------
    method : str
        The estimator's name.
    bandwidth : float
        The kernels' standard deviation. The default fit's kernels differ, and this is their
        geometric mean; passing it back gives Kang's estimator, which is another curve.
    iterations : int
        EM steps taken. For the default fit, the mean over its candidates, rounded up.
    converged : bool or None
        Whether ``iterations="converge"`` converged; None if it was not requested.
    candidates : tuple
        The fits that the default averages, each with its starting ``bandwidth``, its ``steps``,
        its ``score`` and its weight, ``share``. Isolated values and point masses get unscored
        candidates. Empty for any other fit.
    log_scale : bool
        Whether the fit is to log x. If so, `bandwidth`, `widths` and `candidates` are in natural
        logarithms, and `plot` and `modes` describe the density of log x at positions in the units
        of x. Everything else describes x.

    See Also
    --------
    fit_density : Create a `DensityFit`.
    plot_densities : Draw the densities of several groups.

    Examples
    --------
    >>> import sharptrim as st
    >>> fit = st.fit_density([2, 3, 5, 9, 14], bandwidth=2, iterations=4, bounds=(0, None))
    >>> print(fit.effective_size, fit.cdf(fit.ppf([0.25, 0.5])).round(6))
    5.0 [0.25 0.5 ]
    """

    method: str
    log_scale: bool
    _label: str
    _x: FloatArray
    _sample: DensitySample
    bandwidth: float
    iterations: int
    _mixture: Mixture
    _curve: Mixture  # The same, without the default's narrow kernels on the point masses.
    _nodes: Nodes  # The data that were fitted.
    _destinations: FloatArray  # Where a method with one bandwidth moved them.
    candidates: tuple[Candidate, ...] = ()
    converged: bool | None = None

    def __repr__(self) -> str:
        return (
            f"DensityFit(method={self.method!r}, bandwidth={self.bandwidth:g}, "
            f"iterations={self.iterations}, converged={self.converged}, "
            f"effective_size={self.effective_size:g}, log_scale={self.log_scale}, "
            f"point_masses={self.point_masses})"
        )

    def pdf(self, t: ArrayLike) -> FloatArray:
        """Evaluate the probability density function.

        Parameters
        ----------
        t : array_like
            The evaluation points, in any shape and order.

        Returns
        -------
        ndarray or float
            The density, in the shape of `t`. It is 0 outside the bounds.

        Raises
        ------
        ValueError
            If `t` has a missing value.

        See Also
        --------
        confidence_band : Confidence limits for the density.

        Examples
        --------
        >>> import sharptrim as st
        >>> fit = st.fit_density([2, 3, 5, 9, 14], method="kde", bandwidth=2)
        >>> print(fit.pdf([3, 10]).round(3))
        [0.1   0.042]
        """
        points, jacobian = self._to_fit_scale(t)
        density = self._evaluate_in_bounds(self._mixture.pdf, points, 0.0, 0.0)
        return density * (abs(density) > MIN_DENSITY / self.bandwidth) / jacobian

    def logpdf(self, t: ArrayLike) -> FloatArray:
        """Evaluate the logarithm of the density, without underflow in the tails.

        Parameters
        ----------
        t : array_like
            The evaluation points, in any shape and order.

        Returns
        -------
        ndarray or float
            The log density, in the shape of `t`. It is ``-inf`` only outside the bounds.

        Raises
        ------
        ValueError
            If `t` has a missing value, or `method` is ``"fourth-order"``, which can be negative.

        See Also
        --------
        log_likelihood : Its sum over the data.

        Examples
        --------
        >>> import sharptrim as st
        >>> fit = st.fit_density([2, 3, 5, 9, 14], method="kde", bandwidth=2)
        >>> print(fit.logpdf([3, 114]).round(1))
        [   -2.3 -1253.2]
        """
        points, jacobian = self._to_fit_scale(t)
        mixture = self._get_mixture("logpdf")
        return self._evaluate_in_bounds(mixture.logpdf, points, -np.inf, -np.inf) - np.log(jacobian)

    def cdf(self, t: ArrayLike) -> FloatArray:
        """Evaluate the cumulative distribution function.

        Parameters
        ----------
        t : array_like
            The evaluation points, in any shape and order.

        Returns
        -------
        ndarray or float
            The probability of a value up to `t`, in the shape of `t`.

        Raises
        ------
        ValueError
            If `t` has a missing value, or `method` is ``"fourth-order"``, which can be negative.

        See Also
        --------
        ppf : Its inverse.

        Examples
        --------
        >>> import sharptrim as st
        >>> fit = st.fit_density(st.load_dataset("faithful")["eruptions"])
        >>> print(fit.cdf(3).round(2))
        0.36
        """
        points = self._to_fit_scale(t)[0]
        return self._evaluate_in_bounds(self._get_mixture("cdf").cdf, points, 0.0, 1.0).clip(0, 1)

    def ppf(self, q: ArrayLike) -> FloatArray:
        """Evaluate the quantile function, the inverse of `cdf`.

        Parameters
        ----------
        q : array_like
            Probabilities from 0 to 1, in any shape and order.

        Returns
        -------
        ndarray or float
            The quantiles, in the shape of `q`. Those at 0 and 1 are the ends of the support.

        Raises
        ------
        ValueError
            If an entry of `q` is not a probability, or `method` is ``"fourth-order"``.

        See Also
        --------
        cdf : Its inverse.

        Examples
        --------
        >>> import sharptrim as st
        >>> fit = st.fit_density([2, 3, 5, 9, 14], method="kde", bandwidth=2)
        >>> print(fit.ppf([0.5, 0.9]).round(2))
        [ 5.52 14.03]
        """
        mixture, levels = self._get_mixture("ppf"), to_float_array(q, "q")
        if np.any(levels != levels.clip(0, 1)):
            raise ValueError("q must hold probabilities from 0 to 1, with none missing")

        def compute_excess(t: FloatArray, level: FloatArray) -> FloatArray:
            return self._evaluate_in_bounds(mixture.cdf, t, 0.0, 1.0) - level

        radius = MAX_DISTANCE * mixture.widths.max()
        bracket = np.clip(mixture.centres[[0, -1]] + [-radius, radius], *mixture.bounds)
        attainable = levels.clip(*mixture.cdf(bracket))  # Round-off must not void the bracket.
        tolerances = {"xatol": 1e-12 * mixture.widths.min()}
        roots = find_root(  # type: ignore[call-overload]
            compute_excess, tuple(bracket), args=(attainable,), tolerances=tolerances
        )
        return self._to_data_scale(np.select([levels == 0, levels == 1], mixture.bounds, roots.x))

    def sample(self, n: int, *, rng: int | np.random.Generator | None = None) -> FloatArray:
        """Draw independent values from the fitted distribution.

        Parameters
        ----------
        n : int
            The number of values, at most 10^8.
        rng : int or numpy.random.Generator, optional
            The seed or the generator. By default, each call draws different values.

        Returns
        -------
        ndarray
            The `n` values.

        Raises
        ------
        ValueError
            If `n` is out of range, or `method` is ``"fourth-order"``, which can be negative.

        See Also
        --------
        ppf : The quantile function.

        Examples
        --------
        >>> import sharptrim as st
        >>> fit = st.fit_density([2, 3, 5, 9, 14], method="kde", bandwidth=2)
        >>> print(fit.sample(100_000, rng=1).mean().round(1))
        6.6
        """
        mixture = self._get_mixture("sample")
        n, rng = validate_integer(n, "n", low=0, high=10**8), np.random.default_rng(rng)
        index = rng.choice(len(mixture.weights), n, p=mixture.masses / mixture.masses.sum())
        noise = ndtri(rng.uniform(*ndtr(mixture.standardize_bounds())[:, index]))
        draws = mixture.centres[index] + mixture.widths[index] * noise
        return self._to_data_scale(draws.clip(*mixture.bounds))

    @property
    def effective_size(self) -> float:
        """The number of independent, exactly recorded observations that the sample is worth.

        Automatic bandwidths, confidence bands and tests of modes use it. Sampling weights and
        duplicated rows make it smaller than the sample size.
        """
        return self._sample.nodes.size

    @cached_property
    def log_likelihood(self) -> float:
        """The sum of the log density over the data (Kang 2016, eq. 4)."""
        values, counts = self._sample.recorded
        return float(counts @ self.logpdf(self._to_data_scale(values)))

    @property
    def point_masses(self) -> dict[float, float]:
        """Each value that holds a point mass, with its proportion of the sample."""
        return {
            float(f"{self._to_data_scale(np.array(value)):.14g}"): proportion
            for value, proportion in self._sample.point_masses.items()
        }

    @cached_property
    def sharpened(self) -> FloatArray:
        """The moved points in input order, without any that were missing.

        For the default fit, the mean centre of the kernels that are responsible for each point.
        Methods that move no points give the data.
        """
        x, mixture, origins = self._x, self._mixture, self._nodes.values
        if self.converged is not None:  # Each point joins the atom that its nearest node joined.
            moved = self._destinations[(origins[1:] + origins[:-1]).searchsorted(2 * x)]
        elif self.candidates:
            moved = self._average_over_kernels(mixture.centres.clip(*mixture.bounds))
        elif self.iterations:
            moved = move_by_em(x, self._nodes, self.bandwidth, self.iterations, mixture.bounds)
        else:
            moved = x + np.interp(x, origins, self._destinations - origins)
        return self._make_read_only(self._to_data_scale(reflect_points(moved, mixture.bounds)))

    @cached_property
    def widths(self) -> FloatArray:
        """The standard deviation of each point's kernel, in the order of `sharpened`."""
        if not self.candidates:
            return self._make_read_only(self.bandwidth)
        return self._make_read_only(
            np.exp(self._average_over_kernels(np.log(self._mixture.widths)))
        )

    def confidence_band(
        self,
        t: ArrayLike,
        confidence_level: float = 0.95,
        *,
        simultaneous: bool = False,
        rng: int | np.random.Generator | None = None,
    ) -> tuple[FloatArray, FloatArray]:
        """Compute confidence limits for the population's density, before any rounding or heaping.

        Parameters
        ----------
        t : array_like
            The evaluation points, in any shape and order.
        confidence_level : float, default 0.95
            The coverage probability.
        simultaneous : bool, default False
            Whether the level applies to all of `t` at once, or to each point separately.
        rng : int or numpy.random.Generator, optional
            Has no effect, since the band is deterministic.

        Returns
        -------
        low, high : ndarray or float
            The limits, in the shape of `t` and on the scale of `pdf`.

        Raises
        ------
        ValueError
            If `t` has a missing value, `confidence_level` is not between 0 and 1, or the sample is
            mostly a point mass.

        See Also
        --------
        modes : A more powerful test of the number of modes.
        plot : Draw the pointwise band.

        Notes
        -----
        The limits are empirical likelihood intervals [1]_ for a debiased kernel estimate [2]_, not
        for the fitted curve, and are extended where necessary to contain that curve. They assume a
        density without cusps or jumps inside the bounds, and undercover at a mode that is too
        narrow for the sample to reveal. Chapter 14 has the derivation.

        References
        ----------
        .. [1] Chen, S. X. (1996). Empirical likelihood confidence intervals for nonparametric
           density estimation. Biometrika 83, 329-341.
        .. [2] Cheng, G. and Chen, Y.-C. (2019). Nonparametric inference via bootstrapping the
           debiased estimator. Electronic Journal of Statistics 13, 2194-2256.

        Examples
        --------
        Old Faithful's density is lower at 3 minutes than at 2 and at 4.5:

        >>> import sharptrim as st
        >>> fit = st.fit_density(st.load_dataset("faithful")["eruptions"])
        >>> low, high = fit.confidence_band([2, 3, 4.5], simultaneous=True)
        >>> print(high[1] < min(low[0], low[2]))
        True
        """
        level = validate_confidence_level(confidence_level)
        points, jacobian = self._to_fit_scale(t)
        inside = points == points.clip(*np.clip(self._sample.bounds, -MAX_MAGNITUDE, MAX_MAGNITUDE))
        limits = np.zeros((2, *points.shape))
        limits[:, inside] = compute_band(
            self._inference_sample, self._continuous_fit.pdf, points[inside], level, simultaneous
        )
        (low, high), fitted = limits * (1 - sum(self.point_masses.values())) / jacobian, self.pdf(t)
        return np.minimum(low, fitted).clip(0), np.maximum(high, fitted).clip(0)

    def modes(self, rng: int | np.random.Generator | None = None) -> pd.DataFrame:
        """List the modes of the fitted curve, and test how many the population has.

        Parameters
        ----------
        rng : int or numpy.random.Generator, optional
            The seed or the generator for the simulated p-values. By default, a fixed seed.

        Returns
        -------
        pandas.DataFrame
            The ``location``, ``density`` and ``pvalue`` of each mode, the most prominent first. The
            k-th p-value tests the null hypothesis of fewer than k modes, so the first is 0. With
            `log_scale`, they are the modes of the density of log x, located in the units of x.

        Raises
        ------
        ValueError
            If the sample is mostly a point mass.

        See Also
        --------
        confidence_band : Confidence limits for the density.

        Notes
        -----
        The p-values come from up to 500 simulated samples, so they are at least 0.002. Those that
        follow one above 0.5 are given as 1. The tests give a lower bound on the number of modes;
        no test can give an upper bound [1]_. Chapter 14 has the derivation.

        References
        ----------
        .. [1] Donoho, D. L. (1988). One-sided inference about functionals of a density. Annals of
           Statistics 16, 1390-1420.

        Examples
        --------
        >>> import sharptrim as st
        >>> modes = st.fit_density(st.load_dataset("faithful")["eruptions"]).modes()
        >>> print(sorted(modes.query("pvalue < 0.05")["location"].round()))
        [2.0, 4.0]
        """
        fit = self._continuous_fit
        locations = locate_modes(fit.pdf, self._curve)
        heights, rng = fit.pdf(locations), np.random.default_rng(0 if rng is None else rng)
        order, pvalues = compute_mode_pvalues(self._inference_sample, locations, heights, rng)
        locations = self._to_data_scale(locations[order])
        return pd.DataFrame({"location": locations, "density": heights[order], "pvalue": pvalues})

    def plot(
        self, ax: Axes | None = None, *, band: bool = False, fill: bool = False, **line: Any
    ) -> Axes:
        """Draw the density.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, optional
            The axes to draw on. By default, the current axes.
        band : bool, default False
            Whether to shade the pointwise 95% `confidence_band`.
        fill : bool, default False
            Whether to shade the area under the curve.
        **line
            Passed to `matplotlib.axes.Axes.plot`, such as ``label`` and ``color``.

        Returns
        -------
        matplotlib.axes.Axes
            The axes. An unlabelled horizontal axis gets the name of the fitted Series.

        See Also
        --------
        plot_densities : Draw the densities of several groups.

        Notes
        -----
        Outliers far from the central 80% of the data are in the fit but not in the plot. A note
        above the curve counts them, and reports any point mass, which the default's curve omits.
        With `log_scale`, the curve is the density of log x, on a logarithmic axis of x.

        Examples
        --------
        >>> import sharptrim as st
        >>> fit = st.fit_density(st.load_dataset("faithful")["waiting"])
        >>> print(fit.plot(band=True).get_xlabel())
        waiting
        """
        points, fit = self._build_plot_grid(), self._continuous_fit
        t = self._to_data_scale(points)
        masses = ", ".join(f"{mass:.1%} at {x:g}" for x, mass in self.point_masses.items())
        notes = [textwrap.shorten(f"point mass: {masses}", 60)] if masses else []
        for side, limit, is_hidden in (
            ("below", t[0], self._x < points[0]),
            ("above", t[-1], self._x > points[-1]),
        ):
            if count := int(is_hidden.sum()):
                notes.append(f"{count:,} value{'s' * (count > 1)} {side} {limit:.5g} not shown")
        limits = fit.confidence_band(points) if band else None
        ax = draw_density(ax, t, fit.pdf(points), limits, fill, notes, line)
        if self.log_scale:
            ax.set_xscale("log")
        ax.set_xlabel(ax.get_xlabel() or self._label.replace("$", r"\$"))
        ax.set_ylabel(
            ax.get_ylabel() or ("Density of the logarithm" if self.log_scale else "Density")
        )
        return ax

    def to_frame(self, t: ArrayLike | None = None) -> pd.DataFrame:
        """Tabulate the density.

        Parameters
        ----------
        t : array_like, optional
            The evaluation points. By default, 200 points evenly spaced on the axis of `plot`.

        Returns
        -------
        pandas.DataFrame
            The columns ``t`` and ``estimate``, which is ``pdf(t)``.

        Raises
        ------
        ValueError
            If `t` has a missing value.

        See Also
        --------
        pdf : The density as an array.

        Examples
        --------
        >>> import sharptrim as st
        >>> fit = st.fit_density([2, 3, 5, 9, 14], method="kde", bandwidth=2)
        >>> print(fit.to_frame([3, 10]).round(3))
              t  estimate
        0   3.0     0.100
        1  10.0     0.042
        """
        if t is None:
            grid = self._build_plot_grid()
            t = self._to_data_scale(np.linspace(grid[0], grid[-1], 200))
        points = to_float_array(t, "t").ravel()
        return pd.DataFrame({"t": points, "estimate": self.pdf(points)})

    @cached_property
    def _inference_sample(self) -> InferenceSample:
        # The default fit can resolve narrow modes that the Sheather-Jones rule smooths over.
        max_bandwidth = self.bandwidth if self.candidates else np.inf
        return prepare_inference(self._sample, max_bandwidth, is_binned=self._x.size > CHUNK_SIZE)

    @property
    def _continuous_fit(self) -> DensityFit:
        """This fit on its own scale, without the default's narrow kernels on the point masses."""
        return replace(self, log_scale=False, _mixture=self._curve)

    def _to_fit_scale(self, t: ArrayLike) -> tuple[FloatArray, FloatArray | float]:
        """Validate `t`. Return it on the scale of the fit, and the Jacobian of the inverse map."""
        points = to_float_array(t, "t")
        if missing_count := np.isnan(points).sum():
            raise ValueError(f"t has {missing_count} missing value(s)")
        if not self.log_scale:
            return points, 1.0
        jacobian = np.where(points > 0, points, 1)
        return np.where(points > 0, np.log(jacobian), -np.inf), jacobian

    def _to_data_scale(self, points: FloatArray) -> FloatArray:
        return np.exp(points) if self.log_scale else points[()]

    def _evaluate_in_bounds(
        self,
        function: Callable[[FloatArray], FloatArray],
        points: FloatArray,
        below: float,
        above: float,
    ) -> FloatArray:
        """Apply a `function` of sorted points in bounds; others get `below` or `above`."""
        low, high = np.clip(self._sample.bounds, -1e150, 1e150)
        values = np.where(points < low, below, above)
        inside = points == points.clip(low, high)
        distinct, inverse = np.unique(points[inside], return_inverse=True)
        values[inside] = function(distinct)[inverse]
        return values[()]

    def _get_mixture(self, attribute: str) -> Mixture:
        if self.method == "fourth-order":
            raise ValueError(
                f"a fourth-order estimate can be negative, so it is not a distribution and has no "
                f'{attribute}; method="em" also reduces the bias, and is a distribution'
            )
        return self._mixture

    def _build_plot_grid(self) -> FloatArray:
        """Return points that cover the data, except outliers that would compress the plot."""
        (values, counts), h = self._nodes, self.bandwidth
        low, high = np.quantile(values, CENTRAL_LEVELS, weights=counts, method="inverted_cdf")
        radius = 2 * (high - low) + 5 * h
        values = values[values == values.clip(low - radius, high + radius)]
        low, high = np.clip([values[0] - 3 * h, values[-1] + 3 * h], *self._sample.bounds)
        grid = build_kernel_grid(self._curve).clip(low, high)
        return np.union1d(np.linspace(low, high, 400), grid)

    def _average_over_kernels(self, feature: FloatArray) -> FloatArray:
        """Average a `feature` of the kernels for each observation, by its responsibilities."""
        nodes = self._nodes.values
        return np.interp(self._x, nodes, self._mixture.average_by_responsibility(feature, nodes))

    def _make_read_only(self, values: ArrayLike) -> FloatArray:
        """Return a read-only view of `values`, with an entry for each observation."""
        return np.broadcast_to(values, self._x.shape)
