"""Lets the pickles of version 0.1 load. They name their classes as `nearwood.classifiers.<module>.<class>`."""

import sys
from importlib import import_module

for _module in ("knn", "least_squares", "prototypes", "rote", "tree"):
    sys.modules[f"{__name__}.{_module}"] = import_module(f"nearwood.estimators.{_module}")
