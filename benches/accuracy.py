"""Five-fold accuracy, Brier score, AUC or R² with default settings, on a folder of tables, as Markdown.

A table is a parquet file with a column `target`. It is for regression if that column is float, or if it lies in
a folder named `regression`. Tables with a rare class lie in a folder named `rare`. Subfolders of these names are taken.

The peers' figures come from `peer_accuracy.csv` and `peer_scores.csv`, in a table's folder or the one above. Their
columns are table, contestant, and any of accuracy, leaves, brier, auc and r2. The first also chooses the folder's
classification tables.
"""

import argparse
import sys
from pathlib import Path

from comparison.datasets import UnavailableError
from five_fold import classification, regression, tables

MODELS = [*classification.MODELS, *regression.MODELS]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", type=Path, required=True, metavar="FOLDER", help="a folder of parquet files")
    parser.add_argument("--models", nargs="+", choices=MODELS, default=MODELS)
    arguments = parser.parse_args()
    # Its name and its parent matter, and "." has neither.
    folder = arguments.tables.resolve()
    reports = []
    for models, peers, sections in (
        (classification.MODELS, tables.classification(folder), classification.sections),
        (classification.MODELS, tables.rare(folder), classification.rare_sections),
        (regression.MODELS, tables.regression(folder), regression.sections),
    ):
        names = [name for name in arguments.models if name in models]
        if names and peers:
            reports.append(sections(names, peers))
    if not reports:
        parser.error(f"no tables in {arguments.tables} for {', '.join(arguments.models)}")
    try:
        for report in reports:
            for section in report:
                print(section, flush=True)
    except UnavailableError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
