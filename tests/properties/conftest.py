"""Hypothesis profiles: quick and repeatable by default, long and random when asked to soak."""

import os

import pytest
from hypothesis import HealthCheck, settings

from nearwood import _core

EXAMPLES = 24

common = {"deadline": None, "database": None, "suppress_health_check": list(HealthCheck)}
settings.register_profile("quick", max_examples=EXAMPLES, derandomize=True, **common)
settings.register_profile("soak", max_examples=30 * EXAMPLES, derandomize=False, print_blob=True, **common)
settings.load_profile(os.environ.get("HYPOTHESIS_PROFILE", "quick"))


@pytest.fixture(autouse=True, scope="module")
def _screens_on_small_tables():
    """The reference is too slow for tables on which a screen would pay."""
    _core.use_screens(True, forced=True)
    yield
    _core.use_screens(True)
