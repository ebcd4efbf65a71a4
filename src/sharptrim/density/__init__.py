"""Density estimation by data sharpening (Kang 2016), and the estimators it is compared with."""

from sharptrim.density.fit import fit_density
from sharptrim.density.result import DensityFit

__all__ = ["DensityFit", "fit_density"]
