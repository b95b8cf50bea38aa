"""Checking a model's answers, and its fit, against `nearwood.reference`."""

from nearwood.verification.report import Mismatch, Verification
from nearwood.verification.run import verify

__all__ = ["Mismatch", "Verification", "verify"]
