"""The counts, slice names and weights of a result."""

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose

import sharptrim as st

X, Y, Z = np.random.default_rng(0).normal(5, size=(3, 12, 3))


@pytest.mark.parametrize("missing_count", [0, 2])
def test_counts_print_as_plain_integers(missing_count):
    result = st.trimmed_1samp([*X[:, 0], *[np.nan] * missing_count], nan_policy="omit")
    expected = f"Counts(used=8, trimmed_low=2, trimmed_high=2, dropped={missing_count})"
    assert repr(result.counts["x"]) == expected


def test_frames_are_aligned_by_name_when_the_first_group_is_one_column():
    y, z = (pd.DataFrame(values, columns=[*"abc"]) for values in (Y, Z))
    result = st.trimmed_anova(X[:, 0], y, z[[*"cab"]], method="yuen")
    assert result.slices == [*"abc"]
    assert_allclose(result.estimate[2], st.trimmed_mean(Z))


def test_weights_with_covariates_follow_the_rows_of_each_group():
    rng = np.random.default_rng(1)
    baseline = rng.normal(size=60)
    frame = pd.DataFrame({"arm": np.arange(60) % 2, "baseline": baseline})
    frame["score"] = baseline + rng.normal(size=60)
    options = {"value": "score", "group": "arm", "covariates": ["baseline"]}
    forward = st.trimmed_2samp(st.split_groups(frame, **options), null=0.3)
    swapped = st.split_groups(frame, **options).select([1, 0])
    assert np.ptp(forward.weights[1]) > 0
    assert_allclose(st.trimmed_2samp(swapped, null=-0.3).weights[::-1], forward.weights, 1e-5)


def test_weights_of_a_pooled_sample_satisfy_the_null_hypothesis():
    x = np.random.default_rng(2).lognormal(size=5000)
    null = st.trimmed_mean(x) + 0.02
    assert_allclose(st.trimmed_1samp(x, null, method="el-chi2").weights @ x, null, rtol=1e-6)


def test_no_group_has_weights_in_a_slice_whose_convex_hulls_are_disjoint():
    weights = st.trimmed_anova(X, Y + [0, 100, 0], method="el-chi2").weights
    assert np.isnan(weights).any(axis=1).tolist() == [[False, True, False]] * 2


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: st.trimmed_1samp(X).profile([1, 2]), "values must have one number for each"),
        (lambda: st.trimmed_contrast({"a": X}, pd.Series([1, -1], [*"aa"])), "'a' twice"),
        (lambda: st.choose_trim(X[:, 0], 0.2), "candidates must be a list"),
        (lambda: st.choose_trim([3] * 9), "all equal"),
        (lambda: st.plot_trim(X, ax=Figure().subplots()), "one-dimensional"),
        (lambda: st.plot_trim(X[:, 0], trims=[0, 20], ax=Figure().subplots()), "pass 0.2"),
        (lambda: st.plot_trim(X[:, 0], trims=[], ax=Figure().subplots()), "trims"),
    ],
)
def test_bad_arguments_are_refused_by_cause(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()
