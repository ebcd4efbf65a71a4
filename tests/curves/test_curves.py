import pickle

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from scipy import optimize, stats
from scipy.special import expit, ndtr, ndtri

import sharptrim as st

RNG = np.random.default_rng(5)
X, Y = RNG.lognormal(1, 0.8, 40), RNG.gamma(2, 1.5, 60)
GBSG = st.load_dataset("gbsg_er")
SAMPLES = {
    "skewed": (X, Y),
    "integers": (RNG.poisson(4, 60), RNG.poisson(6, 200)),
    "float32": (X.astype(np.float32), Y.astype(np.float32)),
    "cauchy": (5 + RNG.standard_cauchy(40), RNG.standard_cauchy(25)),
    "ratings": (RNG.binomial(4, 0.7, 40), RNG.binomial(4, 0.5, 25)),
    "tiny": ([1, 2, 6, 7, 11, 12], [3, 7.5, 8, 9, 20, 21]),
    "outlier": (np.append(X[:6], 1e9), Y),
    "apart": (X + 1000, Y),
    "zeros": (np.append(X, np.zeros(20)), np.append(Y, np.zeros(30))),
    "gbsg": (GBSG.er[GBSG.grade == 2], GBSG.er[GBSG.grade == 1]),
}
KINDS = ["qdiff", "fdiff", "qq", "pp", "roc"]
every_kind = pytest.mark.parametrize("kind", KINDS)


def stack_band(curve):
    low, high = curve.confidence_band()
    return np.array([low, curve.estimate, high])


@every_kind
@pytest.mark.parametrize("name", SAMPLES)
def test_bands_nest_and_their_limits_have_a_pvalue_of_five_percent(kind, name):
    curve = st.el_curve(*SAMPLES[name], kind)
    assert curve.supported.all()
    wide_low, wide_high = curve.confidence_band(0.99)
    low, estimate, high = stack_band(curve)
    assert (wide_low <= low).all() and (low <= estimate).all()
    assert (estimate <= high).all() and (high <= wide_high).all()
    assert curve.test(estimate).statistic == pytest.approx(0, abs=1e-5)
    bounds = {"pp": [0, 1], "roc": [0, 1], "fdiff": [-1, 1]}.get(kind, [-np.inf, np.inf])
    for limit in low, high:
        inner = ~np.isin(limit, [*bounds, 0])  # A limit can lie on the point mass at 0.
        pvalues = curve.test(np.where(inner, limit, estimate)).pvalue
        assert pvalues[inner] == pytest.approx(0.05, abs=1e-4)


@pytest.mark.parametrize("kind", ["qdiff", "fdiff"])
@pytest.mark.parametrize("name", ["skewed", "outlier", "gbsg", "ratings"])
def test_swapping_the_groups_mirrors_a_difference(kind, name):
    x, y = SAMPLES[name]
    at = [0.45, 0.5, 0.55] if kind == "qdiff" else np.quantile(x, [0.4, 0.5, 0.6])
    forward, backward = (st.el_curve(*xy, kind, at=at) for xy in ((x, y), (y, x)))
    assert -stack_band(backward)[::-1] == pytest.approx(stack_band(forward), abs=1e-6)


@every_kind
@pytest.mark.parametrize(("unit", "origin"), [(1e-9, 0), (1e9, 0), (1, 1e9)])
def test_units_origin_and_order_do_not_matter(kind, unit, origin):
    plain = st.el_curve(X, Y, kind)
    moved = st.el_curve(X[::-1] * unit + origin, np.sort(Y) * unit + origin, kind)
    values = stack_band(moved) - origin * (kind == "qq")
    assert values / (unit if kind in ("qdiff", "qq") else 1) == pytest.approx(
        stack_band(plain), abs=2e-5
    )


def test_reflection_turns_pp_into_roc_and_reverses_the_quantiles():
    assert stack_band(st.el_curve(-X, -Y, "pp")) == pytest.approx(
        stack_band(st.el_curve(X, Y, "roc")), abs=1e-6
    )
    reflected = -stack_band(st.el_curve(-X, -Y, "qdiff"))[::-1, ::-1]
    assert reflected == pytest.approx(stack_band(st.el_curve(X, Y, "qdiff")), abs=1e-5)


@every_kind
def test_a_batch_equals_a_loop(kind):
    curve = st.el_curve(X, Y, kind)
    for index in (0, 20, -1):
        single = st.el_curve(X, Y, kind, at=curve.at[index])
        assert stack_band(single)[:, 0] == pytest.approx(stack_band(curve)[:, index])


@pytest.mark.parametrize("null", [-1, 0, 1.5])
def test_the_profile_is_the_lowest_of_many_local_minima(null):
    def compute_statistic(sample, u):
        w = ndtr((u - sample) / 0.02) - 0.6
        if w.min() * w.max() >= 0:
            return 1e9
        ends = (1e-9 - 1) / w.max(), (1e-9 - 1) / w.min()
        return 2 * np.log1p(optimize.brentq(lambda t: (w / (1 + t * w)).sum(), *ends) * w).sum()

    def sum_statistics(theta):
        return compute_statistic(X, theta + null) + compute_statistic(Y, theta)

    grid = np.arange(1, 6, 0.01)
    best = grid[np.argmin([sum_statistics(theta) for theta in grid])]
    literal = optimize.minimize_scalar(sum_statistics, bounds=(best - 0.01, best + 0.01)).fun
    curve = st.el_curve(X, Y, "qdiff", at=0.6, bandwidth=(0.02, 0.02), method="el-chi2")
    assert curve.test(null).statistic[0] == pytest.approx(literal, abs=1e-4)


def test_no_difference_in_proportions_is_nearly_the_g_test():
    x, y = RNG.normal(0.15, 1, 2000), RNG.normal(0, 1, 3000)
    table = [[(sample <= 1).sum(), (sample > 1).sum()] for sample in (x, y)]
    expected = stats.chi2_contingency(table, correction=False, lambda_="log-likelihood")
    result = st.el_curve(x, y, "fdiff", at=1).test()
    assert result.statistic[0] == pytest.approx(expected.statistic, rel=0.03)


def test_the_estimate_is_made_of_hazens_quantiles():
    curve = st.el_curve(X, Y, "qdiff")
    x, y = (np.quantile(sample, curve.at, method="hazen") for sample in (X, Y))
    assert curve.estimate == pytest.approx(x - y)


def test_beside_a_known_population_a_quantile_gets_its_exact_interval():
    x, known = np.arange(1.0, 101), np.linspace(-1e-6, 1e-6, 1001)
    low, high = st.el_curve(x, known, "qdiff", at=0.3).confidence_band()
    # F at the k-th smallest value has a beta distribution.
    tails = [stats.beta.cdf(0.3, k[0], 101 - k[0]) for k in (low, high)]
    assert tails == pytest.approx([0.975, 0.025], abs=0.003)


@pytest.mark.parametrize("kind", ["pp", "roc"])
@pytest.mark.parametrize("name", ["skewed", "ratings", "zeros"])
@pytest.mark.parametrize("transform", [np.sqrt, lambda v: v**12, lambda v: expit(v / 2)])
def test_no_increasing_transformation_changes_a_pp_or_roc_curve(kind, name, transform):
    x, y = (np.asarray(sample, float) for sample in SAMPLES[name])
    moved = st.el_curve(transform(x), transform(y), kind)
    assert np.array_equal(stack_band(moved), stack_band(st.el_curve(x, y, kind)))


def test_a_confident_classifier_gets_the_roc_curve_of_its_scores():
    q = ndtri((np.arange(357) + 0.5) / 357)
    curve = st.el_curve(expit(6 * (q + 1)), expit(6 * q), "roc")
    assert curve.estimate == pytest.approx(ndtr(1 + ndtri(curve.at)), abs=0.005)
    assert curve.at[0] < 0.01 and curve.at[-1] > 0.99


def test_ratings_get_the_trapezoid_roc_curve_and_the_grouped_median():
    x, y = np.repeat([1, 2, 3], [100, 300, 600]), np.repeat([1, 2, 3], [500, 400, 100])
    roc = st.el_curve(x, y, "roc", at=[0.05, 0.3, 0.75])
    assert roc.estimate == pytest.approx([0.3, 0.75, 0.95])
    medians = 2.5 + 100 / 600, 1.5
    shift = st.el_curve(x, y, "qdiff", at=0.5)
    assert shift.estimate == pytest.approx(medians[0] - medians[1], abs=1e-3)


def test_inside_a_tie_the_band_has_the_variance_of_partly_counted_values():
    x, y = np.repeat([1, 2, 3], [1000, 8000, 3000]), np.repeat([1, 2, 3], [3000, 6000, 3000])
    error = np.hypot(*(stats.sem((sample < 2) + (sample == 2) / 2) for sample in (x, y)))
    low, high = st.el_curve(x, y, "fdiff", at=2).confidence_band()
    assert high - low == pytest.approx(2 * 1.96 * error, rel=0.01)


@every_kind
def test_values_that_differ_by_round_off_are_tied(kind):
    x, y = SAMPLES["integers"]
    before = RNG.normal(37, 1, len(x)).round(1)
    noisy = st.el_curve((before + x / 10).round(1) - before, y / 10, kind)
    assert stack_band(noisy) == pytest.approx(
        stack_band(st.el_curve(x / 10, y / 10, kind)), abs=1e-9
    )


def test_small_integers_are_not_noise_beside_huge_scores():
    x, y = np.append(X - 3, Y), [0, 1, 2, 3] * 5
    huge = st.el_curve(np.where(x > 3, x * 1e20, x), y, "roc")
    assert np.array_equal(stack_band(huge), stack_band(st.el_curve(x, y, "roc")))


def test_noise_around_zero_is_tied_with_zero():
    x, y = [0.1 + 0.2 - 0.3] * 6 + [1, 2, 2], [0] * 9 + [-1, 1, 1]
    exact = st.el_curve(np.round(x), y, "roc")
    assert np.array_equal(stack_band(st.el_curve(x, y, "roc")), stack_band(exact))


def test_a_limit_on_a_point_mass_agrees_with_the_test():
    curve = st.el_curve(*SAMPLES["zeros"], "qq")
    on_zero = curve.confidence_band(0.5).low == 0
    assert on_zero.any() and (curve.test(0).pvalue[on_zero] > 0.5).all()


def test_ties_on_an_uneven_scale_are_not_spread_into_each_other():
    x = np.repeat([1, 2, 5, 10, 20, 50], 20)
    assert (np.diff(st.el_curve(x, Y, "qq").estimate) > 0).all()


@every_kind
@pytest.mark.parametrize("options", [{}, {"bandwidth": 0.5, "method": "el-chi2"}], ids=str)
def test_a_curve_pickles_prints_and_makes_a_frame(kind, options):
    at = [2, 3] if kind in ("fdiff", "qq") else [0.4, 0.6]
    curve = st.el_curve(X, Y, kind, at=at, **options)
    copy = pickle.loads(pickle.dumps(curve))
    assert (
        pytest.approx(stack_band(curve))
        == copy.to_frame()[["low", "estimate", "high"]].to_numpy().T
    )
    assert copy.to_frame()["at"].tolist() == at
    assert "40 used" in repr(copy) and "array" not in repr(copy)
    assert pickle.loads(pickle.dumps(curve.test())).pvalue == pytest.approx(curve.test().pvalue)


def test_smoothing_cannot_support_a_threshold_with_no_case_below_it():
    with pytest.warns(UserWarning, match="1 of the 2 point"):
        curve = st.el_curve(X + 2, Y, "roc", at=[0.2, 0.9], bandwidth=0.3)
    assert curve.supported.tolist() == [True, False]


def test_two_curves_on_one_axes_have_distinct_styles():
    ax = Figure().subplots()
    st.el_curve(X, Y, "roc").plot(ax)
    st.el_curve(2 * X, Y, "roc").plot(ax)
    first, _, second, _ = ax.lines
    assert first.get_color() != second.get_color()
    assert first.get_linestyle() != second.get_linestyle()
    labels = [text.get_text() for text in ax.get_legend().get_texts()]
    assert len(labels) == len(set(labels)) == 4


def test_a_perfect_marker_has_a_band_below_one():
    low, estimate, high = stack_band(st.el_curve(X + 1000, Y, "roc", at=[0.2, 0.8]))
    assert (estimate == 1).all() and (high == 1).all()
    assert low == pytest.approx(stats.binomtest(40, 40).proportion_ci().low, abs=0.01)


def test_the_pvalue_is_bounded_below_for_distant_nulls():
    curve = st.el_curve(X, Y, "qdiff", at=0.5)
    pvalues = [curve.test(null).pvalue[0] for null in (1, 2, 4, 1e3, 1e12)]
    assert (np.diff(pvalues) <= 1e-15).all() and 0 < pvalues[-1] < 1e-11


@pytest.mark.parametrize(
    ("name", "kind", "at"),
    [
        ("skewed", "qdiff", [0.01, 0.5]),
        ("skewed", "roc", [0, 0.5]),
        ("skewed", "qq", [1000, 3]),
        ("skewed", "fdiff", [-5, 3]),
        ("zeros", "qdiff", [0.2, 0.6]),
        ("zeros", "fdiff", [0, 3]),
    ],
)
def test_unsupported_points_are_reported(name, kind, at):
    with pytest.warns(UserWarning, match="1 of the 2 point"):
        curve = st.el_curve(*SAMPLES[name], kind, at=at)
    assert curve.supported.tolist() == [False, True]
    columns = np.vstack([stack_band(curve), curve.test().pvalue])
    assert np.isnan(columns[:, 0]).all() and np.isfinite(columns[:, 1]).all()
    assert "cannot support" in repr(curve.test())
    with pytest.warns(UserWarning, match="1 of the 1 point"):
        empty = st.el_curve(*SAMPLES[name], kind, at=at[0])
    assert np.isnan([*empty.confidence_band(simultaneous=True), empty.test().pvalue]).all()


@every_kind
def test_simultaneous_bands_are_seeded_and_wider(kind):
    curve = st.el_curve(X, Y, kind)
    band = np.array(curve.confidence_band(simultaneous=True, rng=1))
    assert np.array_equal(band, curve.confidence_band(simultaneous=True, rng=1))
    low, high = curve.confidence_band()
    bonferroni = curve.confidence_band(1 - 0.05 / len(curve.at))
    assert (bonferroni.low <= band[0]).all() and (band[0] < low)[low > 0].all()
    assert (high <= band[1]).all() and (band[1] <= bonferroni.high).all()


def test_the_critical_value_for_two_distant_points_is_sidaks():
    x = stats.norm(5).ppf((np.arange(100_000) + 0.5) / 100_000)
    curve = st.el_curve(x, 2 * x, "qdiff", at=[0.01, 0.99])
    band = curve.confidence_band(simultaneous=True, rng=2)
    assert curve.test(band.low).pvalue == pytest.approx(1 - 0.95**0.5, abs=0.01)


@every_kind
def test_the_plot_shows_the_estimate_and_no_difference(kind):
    curve, ax = st.el_curve(X, Y, kind), Figure().subplots()
    assert curve.plot(ax, simultaneous=True, rng=1, c="black") is ax
    estimate, reference = ax.lines
    assert estimate.get_ydata() == pytest.approx(curve.estimate)
    assert reference.get_ydata() == pytest.approx(0 if "diff" in kind else curve.at)
    assert ax.get_xlabel() and ax.get_ylabel()
    assert "95% simultaneous band" in [text.get_text() for text in ax.get_legend().get_texts()]


def test_an_infinite_limit_is_drawn_at_the_edge_of_the_axes():
    curve = st.el_curve(*SAMPLES["tiny"], "qdiff")
    assert np.isinf(curve.confidence_band(0.999)).any()
    ax = curve.plot(plt.subplots()[1], confidence_level=0.999)
    heights = ax.collections[0].get_paths()[0].vertices[:, 1]
    assert (heights.min(), heights.max()) == ax.get_ylim()
    plt.close(ax.figure)


def test_missing_values_are_dropped_and_counted():
    curve = st.el_curve([*X, np.nan, None], Y, "qq", nan_policy="omit")
    assert curve.estimate == pytest.approx(st.el_curve(X, Y, "qq").estimate)
    assert curve.counts["x"] == (40, 0, 0, 2)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: st.el_curve([7] * 6, Y, "qq"), "all equal"),
        (lambda: st.el_curve([1, 2, 3], Y, "qq"), "at least 5"),
        (lambda: st.el_curve([*X, np.nan], Y, "qq"), "omit"),
        (lambda: st.el_curve(X, Y, "QQ"), "kind"),
        (lambda: st.el_curve(X, Y, "roc", at=[10, 50]), "between 0 and 1"),
        (lambda: st.el_curve(X, Y, "qq", at=np.ones(10_001)), "limit is 10,000"),
        (lambda: st.el_curve(X, Y, "qq", bandwidth=(1, 0)), "positive"),
        (lambda: st.el_curve([0.3, 0.1 + 0.2] * 9, Y, "qq"), "all equal"),
        (lambda: st.el_curve([1, 2, 3, 4, 5], Y, "qdiff"), "too few values"),
        (lambda: st.el_curve([0] * 99 + [1], Y, "qdiff"), "support no point"),
        (lambda: st.el_curve(X, Y, "roc").test(1.5), "between 0 and 1"),
        (lambda: st.el_curve(X, Y, "roc").test([0.2, 0.3]), "one for each"),
        (lambda: st.el_curve(X, Y, "roc").confidence_band(95), "0.95"),
    ],
)
def test_errors_name_the_cause(call, message):
    with pytest.raises(ValueError, match=message):
        call()


@pytest.mark.parametrize(
    ("values", "x_counts", "y_counts"),
    [
        ([1, 2, 3, 4, 5], [35, 20, 40, 80, 325], [35, 20, 40, 82, 323]),
        ([1, 2, 3, 4, 5], [35, 20, 40, 80, 333], [35, 20, 40, 82, 326]),
        ([1, 2, 3, 4], [150, 0, 200, 150], [150, 1, 199, 150]),
    ],
    ids=["point mass in x only", "point mass when pooled", "value in y only"],
)
@every_kind
def test_ties_are_treated_alike_in_both_samples(kind, values, x_counts, y_counts):
    curve = st.el_curve(np.repeat(values, x_counts), np.repeat(values, y_counts), kind)
    assert curve.test().pvalue.min() > 0.5
    if kind == "fdiff" and sum(x_counts) == sum(y_counts):
        assert abs(curve.estimate).max() <= 0.004 + 1e-12


def test_a_point_mass_of_one_continuous_sample_is_one_in_both():
    x, y = np.random.default_rng(0).normal(100, 1, (2, 10_000))
    x[:51], y[:49] = 0, 0
    assert abs(st.el_curve(x, y, "fdiff", at=1).estimate) < 3 / 10_000


def test_samples_on_different_grids_keep_their_own_rounding_intervals():
    latent = stats.norm(0, 2).ppf((np.arange(2000) + 0.5) / 2000)
    curve = st.el_curve(latent.round(), latent.round(1), "qdiff")
    # Linear interpolation errs by step^2 / 8 times the log density's slope, which is below 1.
    assert len(curve.at) == 51 and abs(curve.estimate).max() < 1 / 8


def test_an_roc_curve_refuses_labels_and_scores():
    labels = np.arange(len(X)) % 2
    with pytest.raises(ValueError, match=r"scores\[labels == 1\], scores\[labels == 0\]"):
        st.el_curve(labels, X, "roc")


def test_named_series_label_the_curve_as_plain_text():
    curve = st.el_curve(pd.Series(X, name="$US {a}"), pd.Series(Y, name="$NZ"), "qdiff")
    label = curve.plot(Figure().subplots()).yaxis.label
    assert label.get_text() == r"quantile difference, \$US {a} minus \$NZ"
    assert label.get_parse_math() and list(curve.counts) == ["$US {a}", "$NZ"]


@every_kind
@pytest.mark.parametrize("name", ["skewed", "rounded", "zeros"])
def test_thinning_moves_a_band_by_a_small_fraction_of_a_standard_error(kind, name, monkeypatch):
    samples = np.random.default_rng(3).lognormal([[0.2], [0]], 1, (2, 200_000))
    x, y = {"skewed": samples, "rounded": samples.round(1), "zeros": (samples - 0.5).clip(0)}[name]
    levels = np.array([0.4, 0.5, 0.6] if kind == "roc" else [0.4, 0.6, 0.9, 0.9999])
    at = np.quantile(y, levels) if kind in ("fdiff", "qq") else levels
    thinned = stack_band(st.el_curve(x, y, kind, at=at))
    monkeypatch.setattr("sharptrim.curves.ranks.MAX_UNTHINNED_SIZE", np.inf)
    exact = stack_band(st.el_curve(x, y, kind, at=at))
    assert (abs(thinned - exact) < np.ptp(exact, axis=0) / 3.92 / 10).all()


def test_the_default_simultaneous_band_is_deterministic():
    curve = st.el_curve(X, Y, "qdiff")
    assert np.array_equal(*(curve.confidence_band(simultaneous=True) for _ in range(2)))


def test_the_standard_error_of_a_median_difference_is_the_asymptotic_one():
    x = ndtri((np.arange(5000) + 0.5) / 5000)
    result = st.el_curve(x, x + 1, "qdiff", at=0.5).test()
    assert result.standard_error == pytest.approx(np.sqrt(np.pi / 5000), rel=0.01)
