"""Memari's filters, which the fuzzy method clusters, and the fitted pixel classifier of ``--method threshold``."""
