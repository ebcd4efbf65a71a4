"""The public estimators of chapter 5, along any axis. Their formulas are in sample.py."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from sharptrim.numerics import FloatArray
from sharptrim.numerics.ties import is_tied
from sharptrim.trimmed.analysis import NanPolicy
from sharptrim.trimmed.batch import Batch, InputSample, Trim, validate_trim
from sharptrim.trimmed.sample import TrimmedSample
from sharptrim.validation import to_sample


def trimmed_mean(
    x: ArrayLike, trim: Trim = 0.2, *, axis: int | None = 0, nan_policy: NanPolicy = "raise"
) -> Any:
    """Compute the mean of the values that remain when each tail is trimmed.

    Parameters
    ----------
    x : array_like
        The sample, or several along `axis`.
    trim : float or pair of float, default: 0.2
        The proportion trimmed from each tail, or ``(lower, upper)``. Each is in [0, 0.5). Of n
        values, ``floor(n * trim)`` are trimmed.
    axis : int or None, default: 0
        The axis of the observations. Each slice along it is analysed separately; None flattens.
    nan_policy : {"raise", "omit"}, default: "raise"
        Whether missing values are refused, or dropped before trimming.

    Returns
    -------
    float or ndarray
        The trimmed mean of each slice.

    Raises
    ------
    ValueError
        If `x` is empty or has missing or infinite values, or if `trim` is out of range.

    See Also
    --------
    trimmed_se : Its standard error.
    trimmed_1samp : A test and a confidence interval for it.

    References
    ----------
    Tukey, J. W. and McLaughlin, D. H. (1963). Less vulnerable confidence and significance
    procedures for location based on a single sample.

    Examples
    --------
    >>> import sharptrim as st
    >>> print(round(st.trimmed_mean([2, 4, 5, 7, 8, 9, 11, 13, 16, 400]), 4))
    8.8333
    """
    batch = Batch([InputSample(x, "x", validate_trim(trim), axis, nan_policy)], min_size=1)
    return batch.gather_results(batch.map_blocks(lambda block: block.samples[0].mean))


def trimmed_se(
    x: ArrayLike, trim: Trim = 0.2, *, axis: int | None = 0, nan_policy: NanPolicy = "raise"
) -> Any:
    """Compute the standard error of the trimmed mean.

    It is the winsorized standard deviation over ``(1 - lower - upper) * sqrt(n)``.

    Parameters
    ----------
    x : array_like
        The sample, or several along `axis`.
    trim : float or pair of float, default: 0.2
        The proportion trimmed from each tail, or ``(lower, upper)``. Each is in [0, 0.5). Of n
        values, ``floor(n * trim)`` are trimmed.
    axis : int or None, default: 0
        The axis of the observations. Each slice along it is analysed separately; None flattens.
    nan_policy : {"raise", "omit"}, default: "raise"
        Whether missing values are refused, or dropped before trimming.

    Returns
    -------
    float or ndarray
        The standard error for each slice.

    Raises
    ------
    ValueError
        As for `trimmed_mean`, and if trimming retains fewer than two values.

    See Also
    --------
    trimmed_mean : The estimate.
    winsorize : The sample whose standard deviation is used.

    References
    ----------
    Tukey, J. W. and McLaughlin, D. H. (1963). Less vulnerable confidence and significance
    procedures for location based on a single sample.

    Examples
    --------
    >>> import sharptrim as st
    >>> print(round(st.trimmed_se([2, 4, 5, 7, 8, 9, 11, 13, 16, 400]), 4))
    1.7993
    """
    batch = Batch([InputSample(x, "x", validate_trim(trim), axis, nan_policy)])
    return batch.gather_results(batch.map_blocks(lambda block: block.samples[0].standard_error))


def winsorize(
    x: ArrayLike, trim: Trim = 0.2, *, axis: int | None = 0, nan_policy: NanPolicy = "raise"
) -> FloatArray:
    """Replace each value that trimming would remove by the nearest retained value.

    Parameters
    ----------
    x : array_like
        The sample, or several along `axis`.
    trim : float or pair of float, default: 0.2
        The proportion trimmed from each tail, or ``(lower, upper)``. Each is in [0, 0.5). Of n
        values, ``floor(n * trim)`` are trimmed.
    axis : int or None, default: 0
        The axis of the observations. Each slice along it is analysed separately; None flattens.
    nan_policy : {"raise", "omit"}, default: "raise"
        Whether missing values are refused, or dropped before trimming.

    Returns
    -------
    ndarray
        A copy of `x`, in the same order. Omitted values remain, as NaN.

    Raises
    ------
    ValueError
        As for `trimmed_mean`.

    See Also
    --------
    trimmed_se : Uses the standard deviation of the result.

    References
    ----------
    Tukey, J. W. and McLaughlin, D. H. (1963). Less vulnerable confidence and significance
    procedures for location based on a single sample.

    Examples
    --------
    >>> import sharptrim as st
    >>> print(st.winsorize([400, 2, 7, 5, 9]))
    [9. 5. 7. 5. 9.]
    """
    sample = InputSample(x, "x", validate_trim(trim), axis, nan_policy)
    batch = Batch([sample], min_size=1)
    limits = batch.map_blocks(lambda block: block.samples[0].values[:, [0, -1]].T)
    low, high = batch.gather_results(limits, (2,))[..., None]
    return sample.restore_shape(np.clip(sample.values, low, high))


def choose_trim(
    x: ArrayLike, candidates: Iterable[Trim] = (0, 0.1, 0.2), *, nan_policy: NanPolicy = "raise"
) -> Trim:
    """Choose the trimming proportion whose trimmed mean has the smallest standard error.

    On skewed data each proportion estimates a different parameter, and a later test does not allow
    for the choice. For testing, fix the proportion in advance.

    Parameters
    ----------
    x : array_like
        One sample.
    candidates : iterable of float or of pairs, default: (0, 0.1, 0.2)
        The values of `trim` to compare. One that retains only equal values is skipped.
    nan_policy : {"raise", "omit"}, default: "raise"
        Whether missing values are refused, or dropped before trimming.

    Returns
    -------
    float or pair of float
        The chosen candidate.

    Raises
    ------
    ValueError
        If there are no candidates, or each retains only equal values.

    See Also
    --------
    plot_trim : Shows the estimate and its interval at every proportion.

    References
    ----------
    Wilcox, R. R. (2005). Introduction to Robust Estimation and Hypothesis Testing, 2nd edition.

    Examples
    --------
    >>> import sharptrim as st
    >>> print(st.choose_trim([77, 87, 88, 114, 151, 210, 219, 246, 253, 262, 296, 666, 1310, 2611]))
    0.2
    """
    ordered = np.sort(to_sample(x, "x", nan_policy, at_least=2))
    if not np.iterable(candidates):
        raise ValueError(f"candidates must be a list of trims, not {candidates!r}")
    best_trim, min_error = None, np.inf
    for trim in candidates:
        sample = TrimmedSample(ordered, validate_trim(trim))
        if not is_tied(*sample.values[[0, -1]]) and (error := sample.standard_error) < min_error:
            best_trim, min_error = trim, float(error)
    if best_trim is None:
        raise ValueError("candidates has no trim that retains values of x that are not all equal")
    return best_trim
