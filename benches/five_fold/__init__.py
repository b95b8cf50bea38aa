"""The parts of `accuracy.py`: the tables, the folds, and a report for each kind of target."""
