"""Hypothesis profiles: quick and repeatable by default, long and random when asked to soak."""

import os

from hypothesis import HealthCheck, settings

EXAMPLES = 24

common = {"deadline": None, "database": None, "suppress_health_check": list(HealthCheck)}
settings.register_profile("quick", max_examples=EXAMPLES, derandomize=True, **common)
settings.register_profile("soak", max_examples=30 * EXAMPLES, derandomize=False, print_blob=True, **common)
settings.load_profile(os.environ.get("HYPOTHESIS_PROFILE", "quick"))
