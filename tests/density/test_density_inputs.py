"""Ordinary inputs that break density estimators: each gets a right answer or a clear refusal."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose
from scipy import special, stats

import sharptrim as st

X = [2, 4, 5, 7, 8, 9, 11, 13, 16, 400]
RULES = [{}, {"iterations": 8}, {"method": "order6"}]
RULES += [{"method": "kde", "bandwidth": rule} for rule in ("sj", "ucv", "nrd0", "cv")]
every_rule = pytest.mark.parametrize("options", RULES, ids=str)


def make_quantiles(n, distribution=stats.norm):
    return distribution.ppf((np.arange(n) + 0.5) / n)


def count_modes(heights):
    return np.count_nonzero(np.diff(np.sign(np.diff(heights))) < 0)


@pytest.mark.parametrize("options", [{}, {"method": "kde"}, {"iterations": "converge"}], ids=str)
@pytest.mark.parametrize(("scale", "shift"), [(1e-9, 0), (1e-4, 0), (1e9, 0), (1, 1e9), (1e70, 0)])
def test_extreme_units(scale, shift, options):
    x, t = np.random.default_rng(0).gamma(3, size=100), np.linspace(0, 8, 17)
    expected = st.fit_density(x, **options).pdf(t)
    result = st.fit_density(x * scale + shift, **options).pdf(t * scale + shift) * scale
    assert_allclose(result, expected, atol=1e-4)


@every_rule
@pytest.mark.parametrize("outlier", [1e4, 1e9, -1e37])
def test_gross_outlier_does_not_change_rest_of_density(outlier, options):
    fit, t = st.fit_density([*make_quantiles(200), outlier], **options), np.linspace(-8, 8, 801)
    assert fit.pdf(0) == pytest.approx(0.39, abs=0.04)
    assert np.trapezoid(fit.pdf(t), t) == pytest.approx(200 / 201, abs=1e-4)
    assert fit.sharpened[-1] == pytest.approx(outlier)
    assert fit.ppf(0.999 if outlier > 0 else 0.001) == pytest.approx(outlier, rel=1e-3)


@pytest.mark.parametrize("n", [300, 100_000])
def test_cauchy_sample(n):
    fit = st.fit_density(np.random.default_rng(1).standard_cauchy(n))
    t = np.linspace(-20, 20, 801)
    assert np.trapezoid(fit.pdf(t), t) == pytest.approx(0.968, abs=0.02)
    assert_allclose(fit.pdf(t), stats.cauchy.pdf(t), atol=1.5 / np.sqrt(n))


@pytest.mark.parametrize("scale", [1e-70, 1e30, 1e70])
def test_heavy_tails_in_extreme_units_do_not_overflow(scale):
    x = np.random.default_rng(3).standard_cauchy(3000).round()
    assert st.fit_density(scale * x).cdf(scale * 1.5) == pytest.approx(0.81, abs=0.03)


def test_large_sample_over_many_orders_of_magnitude():
    truth, t = stats.lognorm(3), np.array([0.01, 1, 20, 300, 1e4])
    fit = st.fit_density(truth.rvs(300_000, random_state=1))
    assert_allclose(fit.pdf(t), truth.pdf(t), rtol=0.3)


def test_rare_cluster_in_a_large_sample_is_kept():
    x = np.append(np.random.default_rng(1).normal(size=10**6), 10 + 0.2 * make_quantiles(100))
    fit = st.fit_density(x)
    assert fit.cdf(13) - fit.cdf(7) == pytest.approx(1e-4, rel=0.1)
    assert fit.pdf(10) > 10 * fit.pdf(6.5)


def test_distant_clusters_get_separate_bandwidths():
    fit = st.fit_density(np.append(make_quantiles(300), 1e6 + 1000 * make_quantiles(300)))
    assert_allclose(fit.pdf([0, 1e6]), [0.2, 0.0002], rtol=0.1)


def test_narrow_distant_clusters_are_resolved():
    centres = np.array([0, 1e9, 2e9])
    fit = st.fit_density((centres[:, None] + make_quantiles(200)).ravel())
    assert_allclose(fit.pdf(centres), 0.399 / 3, rtol=0.1)


@every_rule
@pytest.mark.parametrize(
    "x",
    [
        (2 * make_quantiles(200)).round() / 2,
        (2 * make_quantiles(70_000)).round() / 2,
        np.repeat([-2, -1, 0, 1, 2], [4, 12, 20, 12, 4]),
    ],
    ids=len,
)
def test_rounding_is_not_resolved(x, options):
    assert count_modes(st.fit_density(x, **options).pdf(np.linspace(-2.5, 2.5, 301))) == 1


@pytest.mark.parametrize(("method", "error"), [("kde", 0.1), ("em", 0.3)])
def test_rounding_that_coarsens_along_the_axis_gives_no_spikes(method, error):
    truth, t = stats.gamma(9, scale=10), np.linspace(60, 170, 111)
    x = [float(f"{value:.2g}") for value in make_quantiles(20_000, truth)]
    assert_allclose(st.fit_density(x, method=method).pdf(t), truth.pdf(t), rtol=error)


@every_rule
@pytest.mark.parametrize("rest", [[3, 8, 12, 20, 55], make_quantiles(80, stats.expon)], ids=len)
def test_point_mass_is_refused_unless_the_bandwidth_is_given(rest, options):
    x = [0] * 40 + list(rest)
    with pytest.raises(ValueError, match=r"point mass: 40 of its \d+ values equal 0.*x\[x != 0\]"):
        st.fit_density(x, **options)
    assert st.fit_density(x, bandwidth=2).pdf(0) > 0


@pytest.mark.parametrize("method", ["em", "kde"])
def test_small_point_mass_does_not_roughen_the_rest(method):
    x = np.append(np.random.default_rng(2).normal(size=5000), [2.5] * 400)
    t = np.linspace(-3, 1.5, 100)
    assert_allclose(st.fit_density(x, method=method).pdf(t), stats.norm.pdf(t) / 1.08, atol=0.025)


def test_exponential_data_with_a_bound():
    fit = st.fit_density(make_quantiles(200, stats.expon), bounds=(0, None))
    assert fit.cdf(0) == 0
    assert fit.cdf(30) == pytest.approx(1)
    assert fit.pdf(0) == pytest.approx(1, abs=0.15)
    samples = np.random.default_rng(3).exponential(size=(20, 1000))
    at_zero = [st.fit_density(x, bounds=(0, None)).pdf(0) for x in samples]
    assert np.mean(at_zero) == pytest.approx(1, abs=0.15)


@every_rule
@pytest.mark.parametrize("x", [[2, 3, 5, 9, 14], [3, 10], [3, 3, 10]], ids=len)
def test_tiny_samples_get_a_sensible_fit(x, options):
    fit = st.fit_density(x, **options)
    assert 0.3 < fit.bandwidth < 15
    assert fit.cdf(20) - fit.cdf(-5) > 0.7


@every_rule
def test_weights_count_towards_the_bandwidth(options):
    weighted = st.fit_density([1, 2, 4, 8], weights=[50] * 4, **options)
    assert weighted.bandwidth == st.fit_density([1, 2, 4, 8] * 50, **options).bandwidth


def test_ten_million_values_get_the_right_bandwidth_in_little_memory():
    x = np.random.default_rng(4).normal(50, 1, 10**7)
    assert st.fit_density(x, method="kde").bandwidth == pytest.approx(0.042, rel=0.03)
    x[0] = 1e9
    tracemalloc.start()
    fit = st.fit_density(x)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1.2 * x.nbytes
    assert fit.pdf(50) == pytest.approx(0.3989, abs=0.001)


def test_logpdf_is_finite_far_from_the_data():
    x, t = make_quantiles(400), np.linspace(-30, 30, 200)
    expected = special.logsumexp(stats.norm.logpdf(t[:, None], x, 0.2), axis=1) - np.log(400)
    assert_allclose(st.fit_density(x, method="kde", bandwidth=0.2).logpdf(t), expected, rtol=1e-10)
    assert np.isfinite(st.fit_density(x).logpdf([-1e6, 100])).all()


@pytest.mark.parametrize(
    "x",
    [
        [None, *X, np.nan],
        pd.Series([pd.NA, *X, pd.NA], dtype="Int64"),
        np.ma.masked_equal([-1, *X, -1], -1),
    ],
    ids=type,
)
def test_missing_values(x):
    with pytest.raises(ValueError, match='2 missing.*"omit"'):
        st.fit_density(x)
    fit = st.fit_density(x, weights=[9, *range(1, 11), np.nan], nan_policy="omit")
    assert_allclose(fit.sharpened, st.fit_density(X, weights=range(1, 11)).sharpened)


@pytest.mark.parametrize(
    ("x", "options", "message"),
    [
        ([7] * 6, {}, "all equal"),
        ([7] * 70_000, {"bandwidth": 1}, "all equal"),
        ([7, 8], {"weights": [3, 0]}, "all equal"),
        ([], {}, "0 usable"),
        ([1], {}, "at least 2"),
        ([1, "<0.5"], {}, "<0.5"),
        ([X, X], {}, "one-dimensional"),
        ([*X, np.inf], {}, "infinite"),
        ([*X, 1e200], {}, "rescale"),
        ([*range(70_000), -1e308, 1e308], {"bandwidth": 0.01}, "rescale"),
        (X, {"method": "EM"}, "method must be one of"),
        (X, {"bandwidth": "scott"}, "'sj', 'ucv', 'nrd0', 'cv'"),
        (X, {"bandwidth": 0}, "positive"),
        (X, {"bandwidth_factor": 0}, "bandwidth_factor.*positive"),
        (X, {"bandwidth_factor": 500}, "between 0.01 and 100"),
        ([0, *X], {"log_scale": True}, "positive x"),
        (X, {"bandwidth": 1e-300}, "must lie between"),
        (X, {"bandwidth": 1e6, "bounds": (0, 400)}, "between the bounds"),
        (X, {"iterations": 2.5}, "whole number"),
        (X, {"iterations": 10**9}, "100,000"),
        (X, {"iterations": "all"}, "'converge'"),
        (X, {"iterations": 3, "method": "kde"}, "applies only"),
        (range(5000), {"iterations": 10**5, "bandwidth": 0.5}, "fewer iterations"),
        (X, {"bounds": 0}, "pair"),
        (X, {"bounds": (5, None)}, "2 value.* outside"),
        (X, {"bounds": (500, 0)}, "lower"),
        (X, {"bounds": (np.nan, None)}, "finite"),
        (X, {"weights": [1, 2]}, "shape"),
        (X, {"weights": [-1] + [1] * 9}, "not negative"),
        (X, {"weights": [np.nan] + [1] * 9}, "missing"),
        (X, {"weights": [0.1] * 10}, "add up to 1,"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_errors_name_the_cause(x, options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        st.fit_density(x, **options)


def test_fit_methods_reject_invalid_arguments():
    signed, fit = st.fit_density(X, method="fourth-order", bandwidth=2), st.fit_density(X)
    assert signed.pdf(395) < 0
    for function in signed.logpdf, signed.cdf, signed.ppf, signed.sample:
        with pytest.raises(ValueError, match="not a distribution"):
            function(1)
    with pytest.raises(ValueError, match="from 0 to 1"):
        fit.ppf(95)
    with pytest.raises(ValueError, match="missing"):
        fit.pdf([1, np.nan])


@pytest.mark.parametrize(
    ("x", "span"),
    [
        ([*make_quantiles(200), 1e9], (5, 14)),
        (make_quantiles(2000, stats.cauchy), (10, 70)),
        (np.append(make_quantiles(160), 900 + make_quantiles(40)), (900, 920)),
    ],
    ids=["outlier", "cauchy", "clusters"],
)
def test_plot_shows_the_bulk(x, span):
    fit, ax = st.fit_density(x), Figure().subplots()
    assert fit.plot(ax, label="mine", color="red") is ax
    (line,) = ax.lines
    assert (line.get_label(), line.get_color()) == ("mine", "red")
    assert span[0] < np.ptp(line.get_xdata()) < span[1]
    assert line.get_ydata().max() == pytest.approx(fit.pdf(0), rel=0.02)
