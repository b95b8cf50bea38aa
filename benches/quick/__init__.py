"""Timing within one process, for scripts that measure many small cases."""
