"""The public function: validate the input, choose the bandwidth and the steps, and fit."""

import math
import warnings
from functools import partial
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from sharptrim.density.default import combine_candidates, fit_point_masses, fit_segments
from sharptrim.density.methods import METHODS, UNTIL_CONVERGED, Method, run_method
from sharptrim.density.mixture import UNBOUNDED, Bounds
from sharptrim.density.result import DensityFit
from sharptrim.density.risk import choose_bandwidth, choose_cv_bandwidth, choose_steps
from sharptrim.density.rules import RULES
from sharptrim.density.sample import MAX_MAGNITUDE, DensitySample, build_sample
from sharptrim.density.squarem import MAX_STEPS
from sharptrim.numerics import FloatArray
from sharptrim.validation import (
    align_by_index,
    check_choice,
    get_name,
    to_float_array,
    to_sample,
    validate_integer,
    validate_number,
)

MAX_WEIGHT = 1e15  # Beyond it, a float cannot hold every integer.


def fit_density(
    x: ArrayLike,
    *,
    method: Method = "em",
    bandwidth: float | Literal["sj", "ucv", "nrd0", "cv"] | None = None,
    bandwidth_factor: float = 1,
    iterations: int | Literal["converge"] | None = None,
    bounds: tuple[float | None, float | None] | None = None,
    weights: ArrayLike | None = None,
    sampling_weights: ArrayLike | None = None,
    log_scale: bool = False,
    nan_policy: Literal["raise", "omit"] = "raise",
) -> DensityFit:
    """Estimate a density by moving the data before smoothing them.

    Parameters
    ----------
    x : array_like
        The sample, in one dimension. The name of a Series labels the axis of the plot.
    method : str, default "em"
        ``"em"`` is Kang's iteration [1]_ and ``"kde"`` the ordinary estimate. ``"explicit"``
        (Kang's equation 2), ``"choi-hall"``, ``"order6"`` and ``"local-likelihood"`` move each
        point once. ``"fourth-order"`` and ``"multiplicative"`` reduce the bias without moving any.
    bandwidth : float or {"sj", "ucv", "nrd0", "cv"}, optional
        The Gaussian kernel's standard deviation, in the data's units. The first three rules are
        R's, made for the ordinary estimate. ``"cv"`` cross-validates `method` itself, sharpening
        again in each of ten folds. By default it is chosen from the data, to suit the method.
    bandwidth_factor : float, default 1
        Multiplies the bandwidth, whether given or chosen: 2 smooths about twice as much. From
        0.01 to 100.
    iterations : int or "converge", optional
        For ``"em"``, the number of plain EM steps. By default it is chosen from the data.
    bounds : (float or None, float or None), optional
        Limits that no value can pass. The default fit truncates its kernels there, and every
        other fit reflects them.
    weights : array_like, optional
        Frequencies: exactly the same as repeating each value. A Series is aligned with `x` by
        index.
    sampling_weights : array_like, optional
        Survey or importance weights, of which only the proportions matter. The smoothing suits
        Kish's effective sample size, ``sum(w)**2 / sum(w**2)``. Aligned as `weights` is.
    log_scale : bool, default False
        Whether to fit the natural logarithm of `x`, as suits positive data over several orders of
        magnitude. `bounds` and the fitted distribution stay in the units of `x`; `bandwidth` is
        on the logarithmic scale.
    nan_policy : {"raise", "omit"}, default "raise"
        Whether missing values in `x` are refused or dropped.

    Returns
    -------
    DensityFit
        With ``pdf``, ``logpdf``, ``cdf``, ``ppf``, ``sample``, ``plot`` and ``effective_size``.

    Raises
    ------
    ValueError
        If `x` is constant or outside `bounds`, if an option is out of range, or if a bandwidth
        must be chosen and a point mass holds a fifth of the data.
    TypeError
        If an argument is not numeric, or `bounds` is not a pair.

    See Also
    --------
    plot_densities : One curve for each group.
    scipy.stats.gaussian_kde : The ordinary estimate, in any number of dimensions.

    Notes
    -----
    With neither `bandwidth` nor `iterations`, ``"em"`` adjusts each kernel's width and weight as
    well as its centre. It does so from coarse and fine starts, and averages the fits on the way by
    their penalised likelihood. With either, it is Kang's estimator, which has one bandwidth.

    Unless `bandwidth` is a number, the estimate is of the latent density, before rounding and
    heaping. Tied values are spread over the intervals that were rounded to them. If their counts
    vary more than those of independent observations would, as with duplicated rows,
    ``effective_size`` is reduced to match.

    At a given bandwidth the formulas are applied as written to up to 500 distinct values. More
    are pooled into weighted nodes, with an error of about 1e-4 of the maximum density, or up to
    5e-3 where EM splits a tight cluster.

    Values and bandwidths are limited to 1e80 in size, `iterations` to 100,000, and iterations
    times nodes (12 to 32 a bandwidth, where there are data) to 10^8.

    References
    ----------
    .. [1] K.-H. Kang (2016). An approach for bias reduction in density estimation.

    Examples
    --------
    >>> import sharptrim as st
    >>> eruptions = st.load_dataset("faithful")["eruptions"]
    >>> print(f"{st.fit_density(eruptions).cdf(3):.2f}")
    0.36
    >>> print(st.fit_density(eruptions, bandwidth=0.3, iterations=8).sharpened[:3].round(2))
    [3.71 2.01 3.55]
    """
    check_choice(method, "method", METHODS)
    steps = validate_iterations(iterations, method)
    factor = validate_scale(bandwidth_factor, "bandwidth_factor", 100)
    h = None
    if isinstance(bandwidth, str):
        check_choice(bandwidth, "bandwidth", [*RULES, "cv"])
    elif bandwidth is not None:
        h = factor * validate_scale(bandwidth, "bandwidth", MAX_MAGNITUDE)

    values = to_sample(x, "x", nan_policy, at_least=2)
    row_weights = validate_weights(weights, sampling_weights, x)
    limits = UNBOUNDED if bounds is None else validate_bounds(bounds, values)
    if log_scale:
        if values.min() <= 0:
            raise ValueError(f"log_scale=True needs positive x, but min(x) is {values.min():g}")
        limits = math.log(limits[0]) if limits[0] > 0 else -math.inf, math.log(limits[1])
    values = np.log(values) if log_scale else values.copy()  # The caller may change `x` later.
    sample = build_sample(values, row_weights, sampling_weights is not None, limits, h and h / 64)
    if h is None and sample.recorded.size < 2 and weights is not None:
        raise ValueError(
            f"weights add up to {sample.recorded.size:g}, but they are frequencies, and choosing "
            "a bandwidth needs the size of the sample; pass proportions as sampling_weights"
        )
    build_fit = partial(DensityFit, method, log_scale, get_name(x, ""), values, sample)

    if bandwidth is None and steps is None:
        nodes, data, masses = sample.nodes, sample.remove_point_masses(), sample.point_masses
        # The latent sample is smooth within a rounding step, so kernels need only half the width.
        resolution = nodes.values, sample.min_bandwidths / 2
        candidates = fit_segments(data, 1 - sum(masses.values()), limits, resolution, factor)
        curve = combine_candidates(candidates)
        steps = math.ceil(sum(each.share * each.steps for each in candidates) - 1e-9)
        candidates += fit_point_masses(data, masses, limits)
        mixture = combine_candidates(candidates)
        h = curve.typical_width
        return build_fit(h, steps, mixture, curve, nodes, nodes.values, tuple(candidates))

    data = sample.recorded if h else sample.nodes
    h = h or factor * max(select_bandwidth(sample, method, bandwidth, steps), sample.min_bandwidth)
    if h > 100 * np.ptp(limits):
        raise ValueError(f"bandwidth is {h:g}, over 100 times the distance between the bounds")
    if steps is None:
        steps = choose_steps(sample.nodes, h, limits)
    nodes, kernels, steps, converged = run_method(data, method, h, steps, limits)
    if converged is False:
        message = f"EM stopped short of convergence, after {steps:,} steps"
        warnings.warn(message, RuntimeWarning, stacklevel=2)
    mixture = kernels.reflect_kernels()
    destinations = nodes.values if method == "multiplicative" else kernels.centres
    return build_fit(float(h), steps, mixture, mixture, nodes, destinations, converged=converged)


def select_bandwidth(sample: DensitySample, method: str, rule: object, steps: int | None) -> float:
    """Apply the bandwidth `rule`, or if it is None the one that suits `method`."""
    data = sample.remove_point_masses()
    # Convergence is hardly rougher than 32 steps, and 4 suit most data.
    steps = 4 if steps is None else min(steps, 32)
    if rule == "cv":
        return choose_cv_bandwidth(data, method, steps, sample.bounds)
    if rule or (method in ("kde", "em") and not steps):
        return RULES[str(rule or "sj")](data)
    return choose_bandwidth(data, method, steps, sample.bounds)


def validate_iterations(iterations: int | str | None, method: str) -> int | None:
    """Return the number of EM steps, or None if it is to be chosen."""
    if iterations is None:
        return None if method == "em" else 0
    if method != "em":
        raise ValueError(f'iterations applies only to method="em", not to {method!r}')
    if isinstance(iterations, str):
        check_choice(iterations, "iterations", ["converge"])
        return UNTIL_CONVERGED
    return validate_integer(iterations, "iterations", low=0, high=MAX_STEPS)


def validate_scale(value: object, name: str, limit: float) -> float:
    """Return `value` as a float from 1 / `limit` to `limit`."""
    scale = validate_number(value, name, positive=True)
    if not 1 / limit <= scale <= limit:
        raise ValueError(f"{name} is {scale:g} but must lie between {1 / limit:g} and {limit:g}")
    return scale


def validate_weights(
    weights: ArrayLike | None, sampling_weights: ArrayLike | None, x: ArrayLike
) -> FloatArray | None:
    """Return whichever weights were passed, for the values of `x` that are not missing."""
    if weights is None:
        if sampling_weights is None:
            return None
        checked = to_weights(sampling_weights, "sampling_weights", x)
        return checked / checked.max()
    if sampling_weights is not None:
        raise ValueError("pass weights or sampling_weights, not both; multiply the two if need be")
    checked = to_weights(weights, "weights", x)
    if checked.max() > MAX_WEIGHT:
        raise ValueError(f"weights are frequencies, and are limited to {MAX_WEIGHT:g}")
    return checked


def to_weights(weights: ArrayLike, name: str, x: ArrayLike) -> FloatArray:
    """Align `weights` with `x`, and drop those of its missing values."""
    is_present = np.isfinite(to_float_array(x, "x"))
    checked = to_float_array(align_by_index(weights, x, name, "x"), name)
    if checked.shape != is_present.shape:
        raise ValueError(f"{name} has shape {checked.shape}, but x has {is_present.size} values")
    checked = checked[is_present]
    if checked.min() < 0 or not 0 < checked.max() < math.inf:
        raise ValueError(
            f"{name} must be finite and not negative, with none missing and not all 0; "
            "use 0 to leave a value out"
        )
    return checked


def validate_bounds(bounds: tuple[float | None, float | None], values: FloatArray) -> Bounds:
    """Return the two limits, which `values` must respect."""
    if np.array(bounds, dtype=object).shape != (2,):
        raise TypeError(f"bounds must be a pair (low, high), either may be None; not {bounds!r}")
    low, high = (
        side if bound in (None, side) else validate_number(bound, "each of bounds")
        for bound, side in zip(bounds, UNBOUNDED, strict=True)
    )
    if low >= high:
        raise ValueError(f"bounds are {bounds}, but the first must be the lower")
    if outside_count := np.count_nonzero((values < low) | (values > high)):
        raise ValueError(f"x has {outside_count} value(s) outside the bounds {bounds}")
    return low, high
