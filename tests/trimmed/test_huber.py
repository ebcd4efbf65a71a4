"""Huber's location. The properties that it shares with `el_2samp` are tested with that."""

import numpy as np
import pytest
from scipy import integrate, optimize, stats

import sharptrim as st
from sharptrim.trimmed.huber import compute_psi

RNG = np.random.default_rng(10)
X, Y = RNG.lognormal(1, 0.6, 18), RNG.lognormal(0.7, 0.5, 13)
# The column perotdis of vote92, from R's pscl. Just under half of it is nearly tied at 0.25.
VOTE92 = np.repeat(
    [0.2401, 0.2601, 2.2201, 2.2801, 6.2001, 6.3001, 12.18], [271, 177, 121, 167, 122, 28, 23]
)


def get_estimate_and_limits(result):
    return np.array([result.estimate, *result.confidence_interval()])


def test_a_scale_that_jumps_between_samples_gives_no_small_pvalues():
    rng, pvalues = np.random.default_rng(1), []
    for x, y in zip(rng.choice(VOTE92, (300, 20)), rng.choice(VOTE92, (300, 40)), strict=True):
        if stats.median_abs_deviation(x) and stats.median_abs_deviation(y):
            pvalues.append(st.huber_2samp(x, y).pvalue)
    assert len(pvalues) > 280 and min(pvalues) > 0.001
    assert np.mean(np.less(pvalues, 0.05)) < 0.08


def test_a_quarter_of_outliers_has_a_bounded_effect():
    x = np.r_[stats.norm.ppf((np.arange(30) + 0.5) / 30), np.ones(10)]
    near, far = (st.huber_2samp(x * np.repeat([1, size], [30, 10]), Y) for size in (100, 1e9))
    assert get_estimate_and_limits(far) == pytest.approx(get_estimate_and_limits(near), abs=0.01)


def test_pooling_a_long_sample_hardly_moves_the_interval(monkeypatch):
    x, y = np.random.default_rng(2).lognormal(size=(2, 5000))
    pooled = st.huber_2samp(x, y, 0.1)
    assert np.sum(pooled.weights, axis=1) == pytest.approx(1)
    monkeypatch.setattr("sharptrim.numerics.stacking.MAX_EXACT_SIZE", np.inf)
    expected = st.huber_2samp(x, y).confidence_interval()
    assert pooled.confidence_interval() == pytest.approx(expected, abs=pooled.standard_error / 30)


@pytest.mark.parametrize("method", ["el", "el-chi2"])
def test_swapping_mirrors_the_profile_beside_a_much_narrower_sample(method):
    narrow, wide = np.random.default_rng(0).lognormal([[3.5], [6.5]], 1.5, (2, 300))
    result, swapped = (
        st.huber_2samp(*xy, method=method) for xy in [(narrow, wide), (wide, narrow)]
    )
    nulls = result.estimate * np.linspace(0.7, 1.3, 7)
    assert result.profile(nulls) == pytest.approx(swapped.profile(-nulls), rel=1e-4, abs=1e-6)


@pytest.mark.parametrize("u", [-3, 0.2, 1.3, 1e9])
def test_psi_is_the_average_of_the_clipped_function(u):
    literal = integrate.quad(
        lambda z: np.clip(u + 0.4 * z, -1.35, 1.35) * stats.norm.pdf(z), -9, 9, epsabs=1e-9
    )
    assert compute_psi(np.array([u]), 1.35, 0.4)[0] == pytest.approx(literal[0], abs=1e-7)


@pytest.mark.parametrize("outlier", [100, 1e9, 1e300])
def test_hubers_estimate_is_the_root_whatever_the_outlier(outlier):
    def solve_location(v):
        radius = 1.35 * stats.median_abs_deviation(v, scale="normal")
        return optimize.brentq(lambda at: np.clip(v - at, -radius, radius).sum(), -10, 10)

    x = np.append(X, outlier)
    result = st.huber_2samp(x, Y, smoothing=(1e-6, 1e-6))
    assert result.estimate == pytest.approx(solve_location(x) - solve_location(Y))
    assert result.pvalue == pytest.approx(st.huber_2samp([*X, 50], Y, smoothing=1e-6).pvalue)


@pytest.mark.parametrize("method", ["el", "el-chi2"])
def test_hubers_location_between_two_far_clusters_is_their_middle(method):
    x = np.array([0, 0.1, 0.2, 10, 10.1, 10.2, -50, 60.0])
    y = np.linspace(-1, 1, 9)
    assert st.huber_2samp(x, y, scale=1, smoothing=0.01, method=method).estimate == pytest.approx(
        5.1
    )


def test_ties_that_fix_the_scale_add_nothing_to_the_interval():
    counts = stats.geom(0.35).ppf((np.arange(1000) + 0.5) / 1000)
    known = st.huber_2samp(counts, counts, scale=stats.median_abs_deviation(counts, scale="normal"))
    assert get_estimate_and_limits(st.huber_2samp(counts, counts)) == pytest.approx(
        get_estimate_and_limits(known)
    )


def test_hubers_interval_includes_the_error_of_the_scale():
    """Its length must match the estimate's spread over many skewed samples."""
    x = np.random.default_rng(3).lognormal(0, 1.5, (4000, 400))
    radius = 1.35 * stats.median_abs_deviation(x, axis=1, scale="normal")[:, None]
    location = np.median(x, axis=1, keepdims=True)
    for _ in range(15):
        location += np.clip(x - location, -radius, radius).mean(1, keepdims=True)
    large = stats.lognorm(1.5).ppf((np.arange(40_000) + 0.5) / 40_000)
    errors = {
        method: np.ptp(st.huber_2samp(large, large, method=method).confidence_interval())
        * np.sqrt(40_000 / 400 / 2)
        / (2 * 1.96)
        for method in ("el", "el-chi2")
    }
    assert errors["el"] == pytest.approx(location.std(), rel=0.04)
    assert errors["el-chi2"] < 0.85 * location.std()


@pytest.mark.parametrize(
    ("x", "options", "message"),
    [
        ([7] * 6, {}, "all equal"),
        ([1, 2], {}, "at least 3"),
        ([1, 2, None, 4], {}, "omit"),
        (np.eye(3), {}, "one-dimensional"),
        ([0, 0, 0, 0, 1, 5], {}, "pass scale"),
        (np.array([5.2, 6.4, 4.9, 7.3, 9]) - [5.1, 6.3, 4.8, 7.2, 5], {}, "pass scale"),
        (X, {"scale": (1, 0)}, "positive"),
        (X, {"smoothing": (1, 2, 3)}, "pair"),
        (X, {"k": -1}, "positive"),
        (X, {"null": np.nan}, "finite"),
    ],
)
def test_errors_name_the_cause(x, options, message):
    with pytest.raises(ValueError, match=message):
        st.huber_2samp(x, Y, **options)
