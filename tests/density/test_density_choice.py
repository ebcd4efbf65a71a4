"""The automatic choices, judged by their error against known densities."""

import numpy as np
import pytest
from scipy import stats

import sharptrim as st
from sharptrim.density.methods import METHODS, apply_method
from sharptrim.density.risk import compute_roughness
from sharptrim.numerics.pooling import count_values
from sharptrim.studies import Population, marron_wand


def compute_error_ratio(population, n, runs, **options):
    """Return the squared error over that of the ordinary estimate with Sheather-Jones."""
    samples = population.sample(np.random.default_rng(n), (runs, n))
    t = np.linspace(*np.quantile(samples, [0.001, 0.999]), 300)
    errors = [
        [np.sum((st.fit_density(x, **each).pdf(t) - population.pdf(t)) ** 2) for x in samples]
        for each in (options, {"method": "kde"})
    ]
    return np.sum(errors[0]) / np.sum(errors[1])


@pytest.mark.parametrize(
    ("population", "max_ratio"),
    [
        (marron_wand(1), 0.5),
        (marron_wand(3), 0.6),
        (marron_wand(10), 0.8),
        (Population("Gumbel", [stats.gumbel_r(20)]), 0.8),
    ],
    ids=str,
)
def test_default_beats_sheather_jones(population, max_ratio):
    assert compute_error_ratio(population, 1000, 15) < max_ratio


@pytest.mark.parametrize("method", METHODS[2:])
def test_chosen_bandwidth_beats_sheather_jones_for_each_method(method):
    chosen = compute_error_ratio(marron_wand(7), 1000, 8, method=method)
    assert chosen < min(
        0.9, compute_error_ratio(marron_wand(7), 1000, 8, method=method, bandwidth="sj")
    )


def test_more_steps_go_with_a_wider_bandwidth():
    x = marron_wand(6).sample(np.random.default_rng(0), 2000)
    widths = [st.fit_density(x, iterations=steps).bandwidth for steps in (0, 1, 4, 32)]
    assert (np.diff(widths) > 0).all()
    narrow, wide = (st.fit_density(x, bandwidth=h).iterations for h in (0.1, 0.5))
    assert narrow == 1 and wide >= 8


def test_cross_validation_does_not_undersmooth():
    samples = np.random.default_rng(1).normal(20, 1, (7, 200))
    chosen = [st.fit_density(x, bandwidth="cv", iterations=8).bandwidth for x in samples]
    usual = [st.fit_density(x, method="kde").bandwidth for x in samples]
    assert np.median(np.divide(chosen, usual)) > 1.4


@pytest.mark.parametrize("method", ["em", "fourth-order", "multiplicative"])
def test_roughness_is_the_integral_of_the_square(method):
    data, t = count_values(np.array([2.0, 3, 5, 9, 14]), None), np.linspace(1, 15, 2001)
    mixture = apply_method(data, method, 2.0, 3, (1, 15))
    expected = np.trapezoid(mixture.reflect_kernels().pdf(t) ** 2, t)
    assert compute_roughness(mixture) == pytest.approx(expected)


def test_five_rounded_ties_are_not_a_point_mass():
    readings = st.load_dataset("gravity").query("series == 7")["g"]
    assert (readings == 79).sum() == 5
    assert 77 < st.fit_density(readings).ppf(0.5) < 80
