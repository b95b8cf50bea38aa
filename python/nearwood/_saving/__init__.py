"""Model files: what Python adds to them, and how they reach the disk."""
