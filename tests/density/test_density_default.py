"""The default estimate: its definition, and the case that each of its rules is there for."""

import pickle

import numpy as np
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose
from scipy import stats

import sharptrim as st
from sharptrim.density import default
from sharptrim.density.filters import compute_transfer_function
from sharptrim.density.methods import METHODS
from sharptrim.density.mixture import UNBOUNDED
from sharptrim.numerics.pooling import Nodes, count_values
from sharptrim.studies import marron_wand


def make_quantiles(n, distribution=stats.norm):
    return distribution.ppf((np.arange(n) + 0.5) / n)


def count_modes(fit, low, high):
    return np.count_nonzero(np.diff(np.sign(np.diff(fit.pdf(np.linspace(low, high, 600))))) < 0)


def test_estimate_is_weighted_sum_of_candidates():
    x = np.random.default_rng(2).gamma(3, 2, 50)
    fit = st.fit_density(x)
    shares, scores = np.transpose([(c.share, c.score) for c in fit.candidates])
    centres, weights, widths = np.hstack([c.mixture[:3] for c in fit.candidates])
    weights *= shares.repeat([len(c.mixture.centres) for c in fit.candidates])
    terms = weights * stats.norm.pdf(x[:, None], centres, widths)
    assert_allclose(shares, np.exp(scores / 3) / np.exp(scores / 3).sum())
    assert_allclose(fit.pdf(x), terms.sum(axis=1))
    assert_allclose(fit.sharpened, terms @ centres / terms.sum(axis=1))
    assert_allclose(np.log(fit.widths), terms @ np.log(widths) / terms.sum(axis=1))
    assert fit.bandwidth == pytest.approx(stats.gmean(widths, weights=weights))


def test_adaptive_em_matches_its_transfer_function(monkeypatch):
    # One kernel a node and a linear layout give starting kernels of equal width, 0.5.
    x, frequency = np.linspace(-60, 60, 481), 4.4
    monkeypatch.setattr(default, "SCORED_STEPS", range(7))
    monkeypatch.setattr(default, "PENALTY", 0)
    data = Nodes(x, 1e6 * (1 + 1e-5 * np.cos(frequency * x)))
    layout, amplitudes = np.arange(-240, 241) / 481, []
    for candidate in default.fit_start(data, layout, 481, 6, UNBOUNDED):
        crest, trough = candidate.mixture.pdf(np.array([0, np.pi / frequency]))
        amplitudes.append((crest - trough) / (crest + trough) / 1e-5)
    # The start is one step from a level density, so compare the proportions that remain missing.
    expected = [1 - compute_transfer_function("adaptive", t, np.array(2.2)) for t in range(7)]
    missing = 1 - np.array(amplitudes)
    assert_allclose(missing / missing[0], expected / expected[0], rtol=2e-3)


@pytest.mark.parametrize("shape", [2, 3, 6, 10])
@pytest.mark.parametrize("n", [200, 2000])
def test_pooling_and_pruning_change_density_by_under_one_percent(shape, n, monkeypatch):
    x, t = marron_wand(shape).sample(np.random.default_rng(n), n), np.linspace(-3, 3, 400)
    fast = st.fit_density(x).pdf(t)
    monkeypatch.setattr(default, "MIN_CELL_COUNT", n)
    monkeypatch.setattr(default, "MIN_RELATIVE_WEIGHT", 0)
    assert_allclose(fast, st.fit_density(x).pdf(t), rtol=0, atol=0.01 * fast.max())


def test_small_cluster_of_galaxies_is_kept():
    velocities = st.load_dataset("galaxies").iloc[:, -1]
    cluster, gap = 82 * np.diff(st.fit_density(velocities).cdf([9000, 11_000, 16_000]))
    assert cluster > 5 and gap < 1.5


def test_close_pair_in_small_sample_gives_no_spike():
    assert st.fit_density([4.1, 5.02, 5.03, 6.2, 7.4, 3.3]).pdf(np.linspace(3, 8, 999)).max() < 0.6
    for x in np.random.default_rng(0).normal(size=(30, 8)):
        assert st.fit_density(x).pdf(x).max() * x.std() < 0.7


def test_outliers_give_no_spikes():
    x = np.append(make_quantiles(400), [7, 13])
    assert st.fit_density(x).pdf([7, 13]).max() < 0.5 / len(x)


def test_search_reaches_enough_kernels_for_claw():
    x = make_quantiles(600, marron_wand(10))
    fit = st.fit_density(x)
    assert fit.pdf([-0.5, 0, 0.5]).min() > 1.3 * fit.pdf([-0.25, 0.25]).max()


@pytest.mark.parametrize(
    ("truth", "n", "bounds", "max_ratio"),
    [
        (stats.gamma(3), 10**5, None, 0.9),  # Needs kernels that crowd towards the ends.
        (stats.laplace(), 10**6, None, 1.3),
        (stats.lognorm(1), 1000, (0, None), 0.9),
        (stats.expon(), 1000, (0, None), 0.7),  # Needs cut kernels that slope.
    ],
    ids=["gamma", "Laplace", "lognormal", "exponential"],
)
def test_error_at_jumps_and_cusps_relative_to_kde(truth, n, bounds, max_ratio):
    t, errors = np.linspace(*truth.ppf([1e-4, 0.99]), 1500), np.zeros(2)
    for x in truth.rvs((2 if n > 10**5 else 6, n), random_state=3):
        fits = [st.fit_density(x, method=method, bounds=bounds) for method in ("em", "kde")]
        errors += [np.sum((fit.pdf(t) - truth.pdf(t)) ** 2) for fit in fits]
    assert errors[0] / errors[1] < max_ratio


@pytest.mark.parametrize("truth", [stats.uniform(), stats.expon()], ids=["uniform", "exponential"])
def test_kernels_do_not_collapse_on_bins_beside_a_jump(truth):
    fit = st.fit_density(truth.rvs(10**6, random_state=1))
    assert fit.pdf(np.linspace(0, 0.02, 2000)).max() < 1.5


def test_search_skips_starts_that_cannot_compete():
    def list_kernel_counts(distribution):
        data = count_values(make_quantiles(10_000, distribution), None)
        return {len(each.mixture.centres) for each in default.generate_candidates(data)}

    assert list_kernel_counts(stats.norm) >= {1, 8, 16, 32}
    assert min(list_kernel_counts(stats.lognorm(1))) >= 16


def test_segments_are_fitted_independently():
    x, t = np.random.default_rng(1).normal(size=50), np.linspace(-3, 3, 30)
    assert np.diff(st.fit_density(x + np.repeat([0, 1000], 25)).cdf([10, 990])) < 0.005
    assert_allclose(st.fit_density([*x, 999]).pdf(t) * 51, st.fit_density(x).pdf(t) * 50)


def test_differences_of_readings_are_fitted_as_if_rounded():
    rng, t = np.random.default_rng(0), np.linspace(-2, 2, 401)
    before = rng.normal(37, 0.5, 1000)
    change = (before + rng.normal(0, 0.5, 1000)).round(1) - before.round(1)
    for method in "em", "kde":
        rounded = st.fit_density(change.round(1), method=method).pdf(t)
        assert_allclose(st.fit_density(change, method=method).pdf(t), rounded, atol=1e-9)
    with pytest.raises(ValueError, match="all equal"):
        st.fit_density(np.array([5.2, 6.4, 4.9, 7.3, 6.0]) - [5.1, 6.3, 4.8, 7.2, 5.9])


@pytest.mark.parametrize("n", [300, 100_000])
@pytest.mark.parametrize("whole", [False, True])
def test_survey_weights_passed_as_frequencies_give_one_mode(n, whole):
    rng = np.random.default_rng(0)
    x, weights = rng.normal(size=n), rng.uniform(500, 3000, n).round(0 if whole else 9)
    assert count_modes(st.fit_density(x, weights=weights), -2.5, 2.5) == 1
    logs = st.fit_density(x, method="kde", bandwidth=0.3, weights=weights)
    assert logs.log_likelihood == pytest.approx(weights @ logs.logpdf(x), rel=1e-4)


def test_frequency_table_keeps_its_size():
    values = np.arange(-40, 41) / 10
    counts = (1e4 * stats.norm.pdf(values)).round()
    fit = st.fit_density(values, method="kde", bandwidth="nrd0", weights=counts)
    assert fit.bandwidth == pytest.approx(0.9 * counts.sum() ** -0.2, rel=0.05)


@pytest.mark.parametrize("method", METHODS)
def test_only_the_proportions_of_sampling_weights_matter(method):
    rng, t = np.random.default_rng(4), np.linspace(-3, 3, 30)
    x, weights = rng.normal(size=120), rng.lognormal(size=120)
    small, large = (
        st.fit_density(x, method=method, sampling_weights=k * weights) for k in (1e-200, 1e200)
    )
    assert_allclose(small.pdf(t), large.pdf(t), atol=1e-9)
    equal = st.fit_density(x, method=method, sampling_weights=np.full(120, 7.0))
    assert_allclose(equal.pdf(t), st.fit_density(x, method=method).pdf(t), atol=1e-9)


def test_sampling_weights_undo_a_bias_and_smooth_by_the_effective_size():
    x = make_quantiles(2000, stats.norm(1))
    weights, t = stats.norm.pdf(x) / stats.norm.pdf(x, 1), np.linspace(-1, 2, 9)
    assert_allclose(
        st.fit_density(x, sampling_weights=weights).pdf(t), stats.norm.pdf(t), atol=0.015
    )
    effective = stats.gaussian_kde(x, weights=weights).neff
    fit = st.fit_density(x, method="kde", bandwidth="nrd0", sampling_weights=weights)
    assert fit.bandwidth == pytest.approx(0.9 * effective**-0.2, rel=0.03)
    with pytest.raises(ValueError, match="not both"):
        st.fit_density(x, weights=weights, sampling_weights=weights)
    with pytest.raises(ValueError, match="add up to 1,.*sampling_weights"):
        st.fit_density(x, weights=weights / weights.sum())


@pytest.mark.parametrize("n", [400, 200_000])
def test_neither_bins_nor_sampling_weights_are_taken_for_rounding(n):
    x = np.append(make_quantiles(n // 2) / 1000, make_quantiles(n // 2, stats.norm(0.5)))
    fit = st.fit_density(x, sampling_weights=1 + np.arange(n) % 3)
    assert fit.pdf(0) == pytest.approx(200, rel=0.15)


def test_error_for_ratings_recommends_bar_chart():
    with pytest.raises(ValueError, match="62 of its 118.*ratings.*bar chart") as refusal:
        st.fit_density([1, 2, 3, 4, 5], weights=[8, 20, 62, 22, 6])
    assert "x[x !=" not in str(refusal.value)


def test_plot_counts_values_outside_its_range():
    ax = Figure().subplots()
    assert not st.fit_density(make_quantiles(200)).plot(ax).texts
    notes = [
        note.get_text()
        for note in st.fit_density([-90, *make_quantiles(200), 70, 99]).plot(ax).texts
    ]
    assert [note.split()[:3] for note in notes] == [
        ["1", "value", "below"],
        ["2", "values", "above"],
    ]


@pytest.mark.parametrize("options", [{}, {"bounds": (-3, None)}, {"method": "order6"}], ids=str)
def test_fit_pickles_and_makes_a_table(options):
    fit = st.fit_density(make_quantiles(80), **options)
    table = pickle.loads(pickle.dumps(fit)).to_frame()
    assert_allclose(table["estimate"], fit.pdf(table["t"]))
    assert np.trapezoid(table["estimate"], table["t"]) == pytest.approx(1, abs=0.002)
    assert fit.to_frame([0, 1])["t"].tolist() == [0, 1]


def test_random_gaps_do_not_split_small_samples():
    samples = np.random.default_rng(5).normal(size=(300, 6))
    assert all(len(default.split_segments(count_values(x, None))) == 1 for x in samples)


def test_few_ties_in_a_small_sample_are_not_refused():
    assert st.fit_density([*make_quantiles(23), *[0.3] * 7]).cdf(0.31) > 0.5


def test_error_for_many_integers_recommends_dropping_point_mass():
    with pytest.raises(ValueError, match=r"x\[x != 0\]"):
        st.fit_density([*[0] * 60, *range(1, 40)])


def test_frequencies_too_large_to_count_are_refused():
    with pytest.raises(ValueError, match="limited to"):
        st.fit_density([1, 2, 4], weights=[1e20, 1e20, 1e20])


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("factor", [0.5, 2])
def test_bandwidth_factor_scales_the_bandwidth_and_the_roughness(method, factor):
    x, t = st.load_dataset("faithful")["eruptions"], np.linspace(0, 7, 701)
    usual, scaled = (st.fit_density(x, method=method, bandwidth_factor=k) for k in (1, factor))
    assert scaled.bandwidth == pytest.approx(factor * usual.bandwidth, rel=0.03)
    roughness = [np.sum(np.diff(fit.pdf(t), 2) ** 2) for fit in (usual, scaled)]
    assert np.log(roughness[0] / roughness[1]) / np.log(factor) > 2
    assert np.trapezoid(scaled.pdf(t), t) == pytest.approx(1, abs=0.01)


def test_bandwidth_factor_applies_to_a_given_bandwidth_and_within_bounds():
    x = make_quantiles(200, stats.expon)
    assert st.fit_density(x, bandwidth=0.2, bandwidth_factor=3).bandwidth == pytest.approx(0.6)
    fit, t = st.fit_density(x, bounds=(0, None), bandwidth_factor=2), np.linspace(0, 30, 3000)
    assert np.trapezoid(fit.pdf(t), t) == pytest.approx(1, abs=1e-3)


def test_negligible_candidates_are_dropped():
    shares = [each.share for each in st.fit_density(make_quantiles(500)).candidates]
    assert min(shares) > max(shares) / 51
