"""Every case in reference/density.json: values from SciPy and from four R packages."""

import json
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

import sharptrim as st
from sharptrim.density.kernels import build_kde
from sharptrim.density.rules import compute_spreads, sum_pairwise_derivatives
from sharptrim.numerics.pooling import count_values

CASES = json.loads((Path(__file__).parents[1] / "reference/density.json").read_text())["cases"]


def select_cases(*prefixes):
    chosen = [case for case in CASES if case["id"].startswith(prefixes)]
    return pytest.mark.parametrize("case", chosen, ids=[case["id"] for case in chosen])


@select_cases("kde_normal", "kde_t3", "kde_faithful")
def test_ordinary_estimate(case):
    given, expected = case["inputs"], case["outputs"]
    fit = st.fit_density(
        given["x"], method="kde", bandwidth=given["h"], weights=given.get("weights")
    )
    assert_allclose(fit.pdf(given["points"]), expected["pdf"], rtol=1e-11)
    if "cdf" in expected:
        assert_allclose(fit.cdf(given["points"]), expected["cdf"], rtol=1e-11)
        assert_allclose(fit.logpdf(given["far_points"]), expected["logpdf_far"], rtol=1e-11)


@select_cases("kde_derivatives")
def test_derivatives(case):
    x, h, points = (np.array(case["inputs"][key]) for key in ("x", "h", "points"))
    _, first, second = build_kde(count_values(x, None), h).evaluate_derivatives(points, 2)
    assert_allclose(first / h, case["outputs"]["d1"], rtol=1e-11)
    assert_allclose(second / h**2, case["outputs"]["d2"], rtol=1e-11)


@select_cases("bw_")
@pytest.mark.parametrize(("rule", "key"), [("sj", "sj_ste"), ("ucv", "ucv"), ("nrd0", "nrd0")])
def test_bandwidth_rules(case, rule, key):
    fit = st.fit_density(case["inputs"]["x"], method="kde", bandwidth=rule)
    assert fit.bandwidth == pytest.approx(case["outputs"][key], rel=case["accuracy"])


@select_cases("bw_")
def test_pair_sums_give_the_direct_plug_in_rule(case):
    data = count_values(np.array(case["inputs"]["x"], float), None)
    n, (sd, iqr) = data.size, compute_spreads(data)

    def estimate_functional(order, g):
        return sum_pairwise_derivatives(data, g, order) / (n * (n - 1) * g ** (order + 1))

    pilot = (
        -2.394 / (n * estimate_functional(6, 1.23 * min(sd, iqr / 1.349) * n ** (-1 / 9)))
    ) ** (1 / 7)
    h = (2 * np.sqrt(np.pi) * n * estimate_functional(4, pilot)) ** -0.2
    assert h == pytest.approx(case["outputs"]["sj_dpi"], rel=case["accuracy"])


@select_cases("choi_hall")
@pytest.mark.parametrize("rounds", [1, 2, 3])
def test_choi_hall(case, rounds):
    points, h = case["inputs"]["x"], case["inputs"]["h"] / 2 ** ((rounds - 1) / 2)
    for _ in range(rounds):
        points = st.fit_density(points, method="choi-hall", bandwidth=h).sharpened
    assert_allclose(points, case["outputs"][f"v{rounds}"], rtol=1e-10)


@select_cases("kang_em")
@pytest.mark.parametrize("steps", [0, 1, 2, 10, 100])
def test_em(case, steps):
    x, expected = case["inputs"]["x"], case["outputs"]
    fit = st.fit_density(x, bandwidth=case["inputs"]["h"], iterations=steps)
    assert_allclose(fit.sharpened, expected["centres"][str(steps)] if steps else x, rtol=1e-9)
    assert fit.log_likelihood == pytest.approx(expected["loglik"][str(steps)], rel=1e-11)
