"""Pairs, clusters, sampling weights and covariates: against R, formulas and invariances."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import sharptrim as st
from sharptrim.trimmed.model import compute_calibration

# R's data set `sleep`: extra hours of sleep of ten patients under two drugs (Student 1908).
DRUG_1 = np.array([0.7, -1.6, -0.2, -1.2, -0.1, 3.4, 3.7, 0.8, 0, 2])
DRUG_2 = np.array([1.9, 0.8, 1.1, 0.1, -0.1, 4.4, 5.5, 1.6, 4.6, 3.4])
SLEEP = st.load_dataset("sleep_study").query("day in (0, 2, 4)")
both_methods = pytest.mark.parametrize("method", ["el", "yuen"])


def get_numbers(result):
    return np.array([result.estimate, *result.confidence_interval(), result.pvalue])


def simulate_trial(seed=0, size=120):
    rng = np.random.default_rng(seed)
    site, baseline = rng.integers(20, size=size), rng.normal(size=size)
    score = np.exp(0.5 * (baseline + rng.normal(size=20)[site] + rng.normal(size=size))).round(1)
    arm = np.arange(size) % 2
    columns = {"arm": arm, "site": site, "baseline": baseline, "score": score}
    return pd.DataFrame(columns | {"weight": rng.uniform(1, 3, size), "row": range(size)})


def split_trial(trial, **design):
    return st.split_groups(trial, value="score", group="arm", **design).select([0, 1])


def test_paired_yuen_matches_wrs2_yuend():
    result = st.trimmed_2samp(DRUG_1, DRUG_2, paired=True, method="yuen")
    assert_allclose([result.statistic, result.df, result.pvalue], [-2.728211, 5, 0.0413683], 2e-6)


def test_mixed_design_matches_wrs2_bwtrim():
    data = SLEEP.assign(arm=SLEEP["subject"].rank(method="dense") > 8)
    cells = st.split_groups(data, value="reaction", group=["arm", "day"], cluster="subject")
    table = st.trimmed_factorial(cells, method="yuen")
    assert_allclose(table["statistic"], [0.00160367438878, 4.52808358441681, 0.58991501230814])
    assert_allclose(table["pvalue"], [0.9689807601099, 0.0451983960003, 0.5752527557474])


def test_clustered_standard_error_matches_survey_svymean():
    sample = st.split_groups(SLEEP, value="reaction", cluster="subject")
    assert_allclose(st.trimmed_1samp(sample, trim=0).standard_error, 6.83464262345)


@both_methods
def test_untrimmed_pairs_equal_one_sample_test_of_differences(method):
    paired = st.trimmed_2samp(DRUG_1, DRUG_2, paired=True, trim=0, method=method)
    expected = st.trimmed_1samp(DRUG_1 - DRUG_2, trim=0, method=method)
    assert_allclose(get_numbers(paired), get_numbers(expected), rtol=1e-6)


def test_paired_weights_are_shared_and_satisfy_constraint():
    rng = np.random.default_rng(1)
    x, y = rng.normal(size=400) + rng.normal(size=(2, 400))
    p, q = st.trimmed_2samp(x, y, 0.2, paired=True, trim=0).weights
    assert_allclose(p, q)
    assert_allclose(p @ (x - y), 0.2, rtol=2e-3)


def test_integer_sampling_weights_estimate_like_repeated_values():
    x, weights = np.arange(10.0) ** 2, [1, 2, 3, 1, 2, 3, 1, 2, 3, 2]
    sample = st.split_groups(pd.DataFrame({"x": x, "w": weights}), value="x", sampling_weights="w")
    assert_allclose(st.trimmed_1samp(sample).estimate, stats.trim_mean(np.repeat(x, weights), 0.2))


@both_methods
def test_singleton_clusters_and_equal_weights_give_independent_test(method):
    trial = simulate_trial().assign(weight=2.5)
    expected = get_numbers(st.trimmed_2samp(split_trial(trial), method=method))
    groups = split_trial(trial, cluster="row", sampling_weights="weight")
    assert (get_numbers(st.trimmed_2samp(groups, method=method)) == expected).all()
    groups.sampling_weights[0] = groups.sampling_weights[0] + 1e-7 * np.arange(60)
    assert_allclose(get_numbers(st.trimmed_2samp(groups, method=method)), expected, rtol=1e-4)


@both_methods
@pytest.mark.parametrize("test", [st.trimmed_2samp, st.trimmed_ratio])
def test_row_order_cluster_labels_and_units_make_no_difference(test, method):
    design = {"cluster": "site", "sampling_weights": "weight", "covariates": ["baseline"]}
    trial = simulate_trial()
    changed = trial.sample(frac=1, random_state=0).eval("weight = 7 * weight")
    changed = changed.assign(site=(99 - changed["site"]).astype(str), score=1e-6 * changed["score"])
    changed["baseline"] = 1e3 - 50 * changed["baseline"]
    expected, actual = (test(split_trial(x, **design), method=method) for x in (trial, changed))
    scale = 1 if test is st.trimmed_ratio else 1e-6
    assert_allclose(get_numbers(actual), get_numbers(expected) * [scale, scale, scale, 1], 1e-5)
    assert_allclose(get_numbers(pickle.loads(pickle.dumps(actual))), get_numbers(actual))


@both_methods
@pytest.mark.parametrize(
    "design", [{"cluster": "site"}, {"sampling_weights": "weight"}, {"covariates": ["baseline"]}]
)
def test_every_function_honours_design_consistently(design, method):
    groups = split_trial(trial := simulate_trial(2), **design)
    result = st.trimmed_2samp(groups, method=method)
    assert (
        abs(result.pvalue / st.trimmed_2samp(split_trial(trial), method=method).pvalue - 1) > 0.01
    )
    for limit in result.confidence_interval():
        assert_allclose(st.trimmed_2samp(groups, null=limit, method=method).pvalue, 0.05, 1e-4)
    others = [
        st.trimmed_anova(groups, method=method).pvalue,
        st.trimmed_contrast(groups, [2, -2], method=method).pvalue,
        st.trimmed_ratio(groups, method=method).pvalue,
        st.trimmed_pairs(groups, method=method)["pvalue"][0],
    ]
    assert_allclose(others, result.pvalue, rtol=1e-5)


def test_adjustment_without_trimming_is_ancova():
    trial = simulate_trial(3)
    z = trial["baseline"].clip(*trial["baseline"].quantile([0.1, 0.9]))
    design = np.column_stack([trial["arm"] == 0, trial["arm"] == 1, z - z.mean()])
    expected = np.linalg.lstsq(design, trial["score"])[0][:2]
    groups = split_trial(trial, covariates=["baseline"])
    assert_allclose(st.trimmed_anova(groups, trim=0).estimate, expected)
    unadjusted = st.trimmed_2samp(split_trial(trial))
    assert st.trimmed_2samp(groups).standard_error < 0.9 * unadjusted.standard_error


def test_rare_indicator_covariate_is_not_winsorized_away():
    trial = simulate_trial().eval("rare = row < 6")
    assert 0 < st.trimmed_2samp(split_trial(trial, covariates=["rare"])).pvalue < 1


@both_methods
def test_paired_batch_and_missing_visits_equal_long_frame(method):
    x, y = np.column_stack([DRUG_1, DRUG_1]), np.column_stack([DRUG_2, DRUG_2])
    x[3, 1] = np.nan
    batch = st.trimmed_2samp(x, y, paired=True, nan_policy="omit", method=method)
    long = pd.DataFrame({"score": [*x[:, 1], *DRUG_2], "arm": np.repeat([0, 1], 10)})
    groups = split_trial(long.assign(site=[*range(10)] * 2).dropna(), cluster="site")
    complete = st.trimmed_2samp(DRUG_1, DRUG_2, paired=True, method=method)
    expected = [get_numbers(complete), get_numbers(st.trimmed_2samp(groups, method=method))]
    assert_allclose(get_numbers(batch).T, expected, rtol=1e-6)


def test_paired_series_are_aligned_by_index():
    x, y = pd.Series(DRUG_1, name="one"), pd.Series(DRUG_2, name="two")
    result = st.trimmed_2samp(x, y.sort_values(), paired=True)
    assert_allclose(result.pvalue, st.trimmed_2samp(DRUG_1, DRUG_2, paired=True).pvalue)
    assert result.subject == "20% trimmed mean of one minus 20% trimmed mean of two"


def test_wide_frame_states_independence_assumption():
    result = st.trimmed_anova(pd.DataFrame({"before": DRUG_1, "after": DRUG_2}))
    assert "paired=True" in result.notes[0]


def test_repeated_measures_hold_level():
    rng, rejections = np.random.default_rng(0), 0
    groups = st.Groups(dict.fromkeys(range(5)))
    groups.clusters = dict.fromkeys(groups, np.arange(20))
    for _ in range(600):
        groups.update(enumerate(rng.normal(size=20) + rng.normal(size=(5, 20))))
        rejections += st.trimmed_anova(groups).pvalue < 0.05
    assert 0.023 < rejections / 600 < 0.072


@pytest.mark.parametrize(
    ("formula", "design", "cause"),
    [
        ("site = row % 4", {"cluster": "site"}, "too few clusters: 2"),
        ("weight = 1 + 1e4 * (row < 2)", {"sampling_weights": "weight"}, "comparable weight"),
        ("copy = 2 * baseline + 1", {"covariates": ["baseline", "copy"]}, "'copy' is collinear"),
        ("age = baseline + 2 * arm", {"covariates": ["age"]}, "'age'.*chance.*sampling_weights"),
        ("site = row % 7", {"cluster": "site", "covariates": ["baseline", "row"]}, "too many"),
    ],
)
def test_bad_design_is_refused_by_cause(formula, design, cause):
    with pytest.raises(ValueError, match=cause):
        st.trimmed_2samp(split_trial(simulate_trial().eval(formula), **design))


@both_methods
def test_degenerate_designs_are_refused_by_cause(method):
    with pytest.raises(ValueError, match="standard error of 0"):
        st.trimmed_2samp(DRUG_1, DRUG_1 + 1, paired=True, method=method)
    with pytest.raises(ValueError, match="equal lengths"):
        st.trimmed_2samp(DRUG_1, DRUG_2[1:], paired=True, method=method)
    wide = pd.DataFrame(np.random.default_rng(0).normal(size=(4, 5)), columns=[*"abcde"])
    with pytest.raises(ValueError, match="too few clusters: 4.*at least 5"):
        st.trimmed_anova(st.split_groups(wide, value=[*"abcde"], paired=True), method=method)
    ratings = pd.DataFrame({"x": [1, 2, 3, 4, 5] * 4, "w": [1, 1, 90, 1, 1] * 4})
    with pytest.raises(ValueError, match="one value has all the retained sampling weight"):
        st.trimmed_1samp(st.split_groups(ratings, value="x", sampling_weights="w"), method=method)


@pytest.mark.parametrize("method", ["el-chi2", "bootstrap-t", "bootstrap-percentile"])
def test_other_methods_refuse_design_by_name(method):
    with pytest.raises(ValueError, match=f"{method}.*clusters"):
        st.trimmed_2samp(split_trial(simulate_trial(), cluster="site"), method=method)
    with pytest.raises(ValueError, match=f"paired=True.*{method}"):
        st.trimmed_2samp(DRUG_1, DRUG_2, paired=True, method=method)


@pytest.mark.parametrize("trim", [0, 0.2])
def test_many_visits_of_few_subjects_hold_level(trim):
    tables = np.random.default_rng(4).normal(size=(300, 8, 12)).cumsum(axis=1)
    frames = (pd.DataFrame(table.T).melt(ignore_index=False).reset_index() for table in tables)
    designs = (st.split_groups(x, value="value", group="variable", cluster="index") for x in frames)
    assert np.mean([st.trimmed_anova(x, trim=trim).pvalue < 0.05 for x in designs]) < 0.09


def test_df_of_huge_groups_do_not_overflow():
    n = np.array([10**7])
    assert_allclose(compute_calibration(n, n // 5, n // 5, n).likelihood_df, 9.6e19, rtol=1e-6)
