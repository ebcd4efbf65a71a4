"""The robust standardised difference."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import sharptrim as st
from sharptrim.trimmed.effect_size import EffectSize
from sharptrim.trimmed.functional import CUT_MOVEMENT
from sharptrim.trimmed.model import build_independent_model
from sharptrim.trimmed.sample import TrimmedSample

TEETH = st.load_dataset("tooth_growth")
X, Y = np.random.default_rng(0).gamma([[5], [3]], size=(2, 25))


@pytest.mark.parametrize(
    ("rows", "trim", "expected"), [(60, 0.2, 0.63926166), (47, 0.1, 0.10501312)]
)
def test_estimate_matches_wrs2_akp_effect(rows, trim, expected):
    result = st.estimate_effect_size(TEETH[:rows].groupby("supp")["len"], trim=trim)
    assert_allclose(result.estimate, expected, rtol=1e-7)


def test_untrimmed_estimate_is_cohens_d():
    expected = np.mean(X - Y) / np.sqrt((X.var(ddof=1) + Y.var(ddof=1)) / 2)
    assert_allclose(st.estimate_effect_size(X, Y, trim=0).estimate, expected)


def test_influence_values_predict_small_shifts_of_spread(monkeypatch):
    monkeypatch.setattr("sharptrim.trimmed.effect_size.SPREAD_WIDTH", CUT_MOVEMENT)
    samples = [TrimmedSample(np.sort(x)[None], (0.2, 0.2)) for x in (X + 1e4, Y)]
    functional = EffectSize(build_independent_model(samples, "el"), 1)
    step = 1e-6 * np.random.default_rng(1).normal(size=(1, 2, 25))
    step -= step.mean(-1, keepdims=True)
    shift = functional.compute_shift(1 / 25 + step, np.zeros(1, int))
    assert_allclose(shift, (step * functional.influence).sum(), rtol=2e-3)


def test_interval_ignores_units_and_agrees_with_pvalue():
    limits = st.estimate_effect_size(X, Y).confidence_interval()
    assert_allclose(st.estimate_effect_size(9 + X / 50, 9 + Y / 50).confidence_interval(), limits)
    assert_allclose([st.estimate_effect_size(X, Y, x).pvalue for x in limits], 0.05, rtol=1e-4)


def test_pairing_shortens_interval_for_correlated_samples():
    y = X + np.random.default_rng(2).normal(0, 0.5, 25)
    paired, unpaired = (st.estimate_effect_size(X, y, paired=x) for x in (True, False))
    assert_allclose(paired.estimate, unpaired.estimate)
    assert np.ptp(paired.confidence_interval()) < 0.5 * np.ptp(unpaired.confidence_interval())


def test_interval_covers_normal_effect():
    x, y = np.random.default_rng(3).normal([[[0.8]], [[0]]], size=(2, 15, 2000))
    assert 0.02 < np.mean(st.estimate_effect_size(x, y, 0.8).pvalue < 0.05) < 0.075


def test_constant_winsorized_samples_are_refused():
    with pytest.raises(ValueError, match="no variation"):
        st.estimate_effect_size([1, 2, 5, 5, 5, 5, 5, 5, 8, 9], [4] * 10)


def test_clear_paired_difference_gives_clearly_positive_effect_size():
    days = st.load_dataset("sleep_study").pivot(index="subject", columns="day", values="reaction")
    result = st.estimate_effect_size(days[9], days[2], paired=True)
    assert result.pvalue < 10 * st.trimmed_2samp(days[9], days[2], paired=True).pvalue
    low = result.confidence_interval().low
    assert low > 0
    assert_allclose(st.estimate_effect_size(days[9], days[2], low, paired=True).pvalue, 0.05, 1e-4)


@pytest.mark.filterwarnings("ignore:.*slices retain too few values")
def test_ratings_with_unequal_spreads_are_covered():
    ratings = np.random.default_rng(1).choice(5, p=[0.1, 0.2, 0.4, 0.2, 0.1], size=(2, 15, 4000))
    # The winsorized variances are 0.6 and 5.4, and the constant is 0.642.
    shift = 0.8 * np.sqrt(3) / 0.642
    result = st.estimate_effect_size(3 * (ratings[0] - 2) + shift, ratings[1] - 2)
    low, high = result.confidence_interval()
    assert np.mean((low > 0.8) | (high < 0.8)) < 0.075
