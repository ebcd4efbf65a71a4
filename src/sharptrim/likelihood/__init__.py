"""Empirical likelihood: one solver, and the parameters that are defined on top of it."""
