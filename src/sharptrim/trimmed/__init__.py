"""Trimmed means: estimators, and tests for one, two or many groups."""
