"""A pytest plugin with the Hypothesis profile of `make test-arm`."""

from hypothesis import HealthCheck, settings

# Emulated Python is slow, and the reference is plain Python.
EXAMPLES = 4

settings.register_profile(
    "emulated",
    max_examples=EXAMPLES,
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
