import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import optimize, stats

import sharptrim as st
from sharptrim.likelihood import solver
from sharptrim.likelihood.joint import compute_bartlett_factor, compute_whitening

X = np.array([2, 4, 5, 7, 8, 9, 11, 13, 16, 400.0])
ROWS = np.random.default_rng(6).lognormal(1, 0.5, (25, 3))
NOISE = np.array([5.2, 6.4, 4.9, 7.3, 6.0]) - [5.1, 6.3, 4.8, 7.2, 5.9]
TRIANGLE = [[0, 0], [1, 0], [0, 1], [0.2, 0.2]] * 2
both_methods = pytest.mark.parametrize("method", ["el", "el-chi2"])


def evaluate_line(rows, beta):
    residuals = rows[:, 1] - beta[0] - beta[1] * rows[:, 0]
    return np.column_stack([residuals, residuals * rows[:, 0]])


def evaluate_moments(x, theta):
    return np.column_stack([x - theta[0], (x - theta[0]) ** 2 - theta[1]])


@both_methods
@pytest.mark.parametrize("equation", [None, lambda x, theta: 3 * (theta - x)])
def test_a_mean_is_an_untrimmed_trimmed_mean(method, equation):
    x = ROWS[:, 0]
    general = st.el_1samp(x, 2.5, equation=equation, method=method)
    trimmed = st.trimmed_1samp(x, 2.5, trim=0, method=method)
    for name in ("estimate", "statistic", "pvalue", "df", "weights"):
        assert getattr(general, name) == pytest.approx(getattr(trimmed, name), rel=1e-6)
    assert general.confidence_interval(0.9) == pytest.approx(trimmed.confidence_interval(0.9))
    assert general.profile([2, 3]) == pytest.approx(trimmed.profile([2, 3]))


@both_methods
@pytest.mark.parametrize("unit", [1e-9, 1e9])
def test_an_equation_needs_no_start_at_any_scale(method, unit):
    geometric = st.el_1samp(X * unit, 1, equation=lambda x, t: np.log(x / t), method=method)
    of_logs = st.el_1samp(np.log(X), 0, method=method)
    assert geometric.estimate == pytest.approx(stats.gmean(X) * unit, rel=1e-9, abs=0)
    limits = np.array(geometric.confidence_interval()) / unit
    assert limits == pytest.approx(np.exp(of_logs.confidence_interval()))


@pytest.mark.parametrize(("unit", "origin"), [(1, 0), (1e-9, 0), (1e9, 0), (1, 1e9)])
def test_mean_and_variance_together(unit, origin):
    x = ROWS[:, 0]
    moved = st.el_1samp(
        x * unit + origin, [3 * unit + origin, 2 * unit**2], equation=evaluate_moments
    )
    assert (moved.estimate - [origin, 0]) / [unit, unit**2] == pytest.approx([x.mean(), x.var()])
    as_means = st.el_1samp(evaluate_moments(x, [3, 2]), [0, 0])
    assert moved.pvalue == pytest.approx(as_means.pvalue, rel=1e-5)


def test_a_regression_is_found_from_a_distant_null():
    rows = st.load_dataset("engel").to_numpy()
    result = st.el_1samp(rows, [0, 0], equation=evaluate_line)
    assert result.estimate == pytest.approx(np.polyfit(*rows.T, 1)[::-1])


@both_methods
def test_a_vector_test_ignores_any_change_of_coordinates(method):
    null, mixing = np.array([3, 3.2, 2.8]), np.array([[1, 2, 0], [0, 1, 5], [1, 0, 1]])
    mixing = mixing * [1e-9, 1, 1e9]
    plain = st.el_1samp(pd.DataFrame(ROWS), null, method=method)
    mixed = st.el_1samp(ROWS[::-1] @ mixing, null @ mixing, method=method)
    assert mixed.statistic == pytest.approx(plain.statistic)
    assert mixed.weights[::-1] == pytest.approx(plain.weights)
    assert plain.profile([null, plain.estimate]) == pytest.approx([plain.statistic, 0], abs=1e-9)
    with pytest.raises(TypeError, match="no single interval"):
        plain.confidence_interval()


@pytest.mark.parametrize(
    ("x", "null"),
    [
        (X, 500),
        (X, -1000),
        (X, 1e300),
        (ROWS, [1e200, 3, 3]),
        (TRIANGLE, [0.6, 0.6]),  # Within the range of each column.
        (TRIANGLE, [0.5, 0.5]),  # On an edge.
    ],
)
def test_outside_the_hull(x, null):
    published = st.el_1samp(x, null, method="el-chi2")
    assert (published.statistic, published.pvalue) == (np.inf, 0)
    assert "convex hull" in repr(published)
    with pytest.raises(ValueError, match="no weights"):
        _ = published.weights
    assert st.el_1samp(x, null).pvalue > 0


def test_a_bounded_equation_has_a_pvalue_beyond_the_data():
    median = st.el_1samp(X, 1000, equation=lambda x, theta: (x <= theta) - 0.5)
    assert 0 < median.pvalue < 0.01
    assert (np.diff(median.profile([9.5, 12, 14, 20, 1000])) > 0).all()


@pytest.mark.parametrize("median", [0, 20])
def test_a_median_of_tied_values_has_a_finite_interval(median):
    x = median + np.repeat([-3, -2, -1, 0, 1, 2, 3], [4, 4, 6, 8, 7, 6, 6])
    result = st.el_1samp(x, median + 0.5, equation=lambda x, theta: (x <= theta) - 0.5)
    assert result.confidence_interval() == pytest.approx((median, median + 1), abs=1e-4)


def test_a_reciprocal_is_unbounded_if_the_mean_may_be_zero():
    result = st.el_1samp(X - X.mean() + 9, 1, equation=lambda x, theta: x - 1 / theta)
    assert result.confidence_interval() == (-np.inf, np.inf)


def test_the_joint_statistic_keeps_rising_outside_the_hull():
    nulls = ROWS.mean(0) + np.geomspace(0.1, 1e12, 40)[:, None] * [1, -2, 0.5]
    statistics = st.el_1samp(ROWS, nulls[0]).profile(nulls)
    assert np.isfinite(statistics).all() and (np.diff(statistics) > 0).all()


def test_the_joint_default_holds_its_level_where_the_published_test_does_not():
    samples = np.random.default_rng(1).normal(7, 1, (400, 15, 4))
    size = {
        method: np.mean([st.el_1samp(x, [7] * 4, method=method).pvalue < 0.05 for x in samples])
        for method in ("el", "el-chi2")
    }
    assert 0.02 < size["el"] < 0.08 and size["el-chi2"] > 0.2


def test_the_joint_default_holds_its_level_on_skewed_columns():
    samples = np.random.default_rng(0).lognormal(size=(600, 50, 3))
    pvalues = np.array([st.el_1samp(x, [np.exp(0.5)] * 3).pvalue for x in samples])
    assert 0.025 < np.mean(pvalues < 0.05) < 0.07


def test_the_kurtosis_measures_each_row_against_the_others():
    (n, d), squares = ROWS.shape, []
    for i, row in enumerate(ROWS):
        others = np.delete(ROWS, i, axis=0)
        deviation = row - others.mean(0)
        squares.append(
            deviation @ np.linalg.solve(np.cov(others.T, ddof=0), deviation) * (n - 1) / n
        )
    kurtosis = np.mean(np.square(squares)) / d
    assert compute_bartlett_factor(
        compute_whitening(ROWS.T) @ (ROWS - ROWS.mean(0)).T
    ) == pytest.approx(1 + (kurtosis - 3) / n)


def test_a_single_one_among_zeros_cannot_hide_an_effect_in_another_column():
    x = np.column_stack([np.arange(60) == 0, stats.norm.ppf((np.arange(60) + 0.5) / 60)])
    assert st.el_1samp(x, [1 / 60, 1.5]).pvalue < 0.001


@pytest.mark.parametrize("equation", [None, lambda x, theta: np.log(x / theta)])
@pytest.mark.parametrize("level", [0.3, 0.5, 0.9])
def test_a_one_sided_limit_has_the_pvalue_of_its_level(equation, level):
    for alternative, limit in ("greater", 0), ("less", 1):
        options = {"equation": equation, "alternative": alternative}
        limits = st.el_1samp(ROWS[:, 0], 3, **options).confidence_interval(level)
        assert np.isinf(limits[1 - limit])
        assert st.el_1samp(ROWS[:, 0], limits[limit], **options).pvalue == pytest.approx(1 - level)


@pytest.mark.parametrize(
    ("x", "null", "equation"),
    [
        (X, 9, None),
        (X, 9, np.subtract),
        (ROWS, [3] * 3, None),
        (ROWS[:, 0], [3, 2], evaluate_moments),
    ],
)
def test_results_pickle(x, null, equation):
    result = st.el_1samp(x, null, equation=equation)
    copy = pickle.loads(pickle.dumps(result))
    assert repr(copy) == repr(result) and (copy.weights == result.weights).all()


def test_a_table_of_means_has_each_columns_name():
    frame = st.el_1samp(pd.DataFrame(ROWS, columns=["a", "b", "c"]), [3] * 3).to_frame()
    assert frame.loc["b", "estimate"] == pytest.approx(ROWS[:, 1].mean())


def test_the_published_statistic_is_infinite_just_outside_the_hull():
    for cloud in np.random.default_rng(2).normal(size=(60, 8, 4)):
        weights = optimize.linprog(np.zeros(8), A_eq=[*cloud.T, np.ones(8)], b_eq=[0, 0, 0, 0, 1])
        statistic = st.el_1samp(cloud, np.zeros(4), method="el-chi2").statistic
        assert np.isfinite(statistic) == weights.success


def test_incomplete_rows_are_dropped_and_counted():
    incomplete = np.insert(ROWS, 2, [1, np.nan, 1], axis=0)
    result, complete = (
        st.el_1samp(incomplete, [3] * 3, nan_policy="omit"),
        st.el_1samp(ROWS, [3] * 3),
    )
    assert result.weights == pytest.approx(np.insert(complete.weights, 2, 0))
    assert result.counts["x"] == (25, 0, 0, 1)


@pytest.mark.parametrize(
    ("x", "null", "options", "message"),
    [
        ([7] * 6, 7, {}, "all equal"),
        (NOISE, 0, {}, "all equal"),
        (pd.DataFrame({"a": X, "b": np.tile(NOISE, 2)}), [5, 0], {}, "'b' of x is constant"),
        (np.random.default_rng(0).lognormal(size=(30, 10)), [1] * 10, {}, "too few rows"),
        (ROWS, [3] * 3, {"alternative": "less"}, "no direction"),
        (X, 5, {"alternative": "above"}, "alternative"),
        ([], 0, {}, "at least 2"),
        ([1, np.nan, 3], 0, {}, "omit"),
        (["<0.5", 1, 2], 0, {}, "<0.5"),
        (X, np.inf, {}, "null must be finite"),
        (X, np.nan, {}, "null must be finite"),
        (X, 5, {"equation": 3}, "callable, got int"),
        (X, 5, {"start": [1, 2]}, "start has size 2"),
        (ROWS, 3, {}, "3 column"),
        (ROWS[:3], [3] * 3, {}, "at least 4"),
        (ROWS[:, [0, 1, 0]], [3] * 3, {}, "follows from the others"),
        (X, np.zeros(101), {}, "up to 100"),
        (X, 5, {"method": "yuen"}, "method"),
        (X, 5, {"equation": lambda x, theta: x.mean() - theta}, "each observation"),
        (X - X.mean(), 0.1, {"equation": lambda x, theta: x - np.tanh(theta - 0.1)}, "determine"),
        (X, 5, {"equation": lambda x, theta: x + theta**2}, "no parameters"),
        (
            X,
            [5, 5],
            {"equation": lambda x, theta: evaluate_moments(x, theta) ** 2},
            "no parameters",
        ),
    ],
)
def test_errors_name_the_cause(x, null, options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        st.el_1samp(x, null, **options)


@pytest.mark.parametrize("seed", range(8))
def test_a_column_that_is_the_sum_of_others_is_refused_whatever_the_round_off(seed):
    x = np.random.default_rng(seed).normal(size=(40, 2))
    with pytest.raises(ValueError, match="follows from the others"):
        st.el_1samp(np.c_[x, x.sum(axis=1)], [0, 0, 0])


def test_a_dual_problem_that_does_not_converge_is_an_error(monkeypatch):
    monkeypatch.setattr(solver, "MAX_ITERATIONS", 1)
    with pytest.raises(ValueError, match="did not converge"):
        st.el_1samp(ROWS, [3] * 3)


@both_methods
def test_each_mean_has_its_own_test(method):
    result = st.el_1samp(ROWS, [3, 2.5, 4], method=method)
    frame = result.to_frame(0.9)
    for index, null in enumerate(result.null):
        expected = st.el_1samp(ROWS[:, index], null, method=method).to_frame(0.9).iloc[0]
        assert frame.iloc[index][expected.index].tolist() == pytest.approx(expected.tolist())
    assert result.standard_error == pytest.approx(frame["standard_error"].to_numpy())
    assert (frame["joint_pvalue"] == result.pvalue).all()


@both_methods
def test_each_coefficient_has_its_own_interval_and_pvalue(method):
    rows, null = st.load_dataset("engel"), pd.Series({"intercept": 100, "slope": 0.5})
    frame = st.el_1samp(rows, null, equation=evaluate_line, method=method).to_frame()
    assert list(frame.index) == ["intercept", "slope"] and frame["pvalue"].is_unique
    for limit in "low", "high":
        at_limit = st.el_1samp(rows, frame[limit], equation=evaluate_line, method=method)
        assert at_limit.to_frame()["pvalue"].tolist() == pytest.approx([0.05, 0.05], rel=1e-4)


def test_the_standard_errors_of_a_regression_are_the_sandwich_estimates():
    rows = st.load_dataset("engel").to_numpy()
    design = np.vander(rows[:, 0], 2, increasing=True)
    result = st.el_1samp(rows, [0, 0], equation=evaluate_line)
    influence = np.linalg.pinv(design) * (rows[:, 1] - design @ result.estimate)
    assert result.standard_error == pytest.approx(np.linalg.norm(influence, axis=1))


@pytest.mark.parametrize("slope", [0.4, 0.55])
def test_the_published_test_of_a_coefficient_is_the_minimum_of_the_joint_statistic(slope):
    rows = st.load_dataset("engel")
    result = st.el_1samp(rows, [0, slope], equation=evaluate_line, method="el-chi2")
    expected = optimize.minimize_scalar(lambda b: result.profile([b, slope]), bounds=(70, 250))
    assert result.to_frame()["statistic"].iloc[1] == pytest.approx(expected.fun, rel=1e-5)


def test_a_slope_has_a_finite_interval_and_holds_its_level_with_a_skewed_predictor():
    rng, rejections = np.random.default_rng(4), []
    for x, noise in zip(rng.lognormal(size=(60, 25)), rng.normal(size=(60, 25)), strict=True):
        slope = st.el_1samp(np.c_[x, x + noise], [0, 1], equation=evaluate_line).to_frame().iloc[1]
        assert np.isfinite([slope["low"], slope["high"]]).all()
        assert (slope["low"] < 1 < slope["high"]) == (slope["pvalue"] > 0.05)
        rejections.append(slope["pvalue"] < 0.05)
    assert sum(rejections) <= 7


def test_a_polars_frame_is_matched_with_the_null_by_name():
    null = pd.Series({"c": 4, "a": 3, "b": 2.5})
    result = st.el_1samp(pl.DataFrame(ROWS, schema=["a", "b", "c"]), null)
    assert result.labels == ["a", "b", "c"]
    assert result.pvalue == pytest.approx(st.el_1samp(ROWS, [3, 2.5, 4]).pvalue)
    assert st.el_1samp(pl.Series("dose", X), 9).subject == "mean of dose"
