"""Checking parameters, and putting them in the core's terms."""
