"""Adult, from a raw frame to a tuned, evaluated, explained and saved model, and the README's picture of it.

Run it as `python examples/adult.py adult.parquet picture.png`. The table's label is its column `target`.
"""

import sys

import pandas as pd
from matplotlib.figure import Figure

import nearwood as nw

frame = pd.read_parquet(sys.argv[1])
labels = frame.pop("target")
model = nw.KNNClassifier().fit(frame, labels)
report = nw.evaluate(model, frame, labels, cv=5)
print(report, model.explain(frame.iloc[0]), sep="\n\n")
model.save("adult.nearwood")

figure = Figure(figsize=(12, 3.8), layout="constrained")
left, middle, right = figure.subplots(1, 3)
nw.plot.confusion_matrix(report, ax=left)
nw.plot.roc(report, ax=middle)
nw.plot.k_curve(model, ax=right)
figure.savefig(sys.argv[2], dpi=80)
