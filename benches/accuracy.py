"""Five-fold accuracy or R² with default settings, on a folder of tables, as Markdown.

A table is a parquet file with a column `target`. It is for regression if that column is float, or if it lies in
a folder named `regression`, and the subfolder of that name is taken too.

If the folder has a `peer_accuracy.csv` (columns table, contestant, accuracy, leaves), that chooses the
classification tables and gives the peers' figures. For a regression table they come from a `peer_scores.csv`
(columns table, contestant, r2) in its folder or the one above.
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
    for task, peers in ((classification, tables.classification(folder)), (regression, tables.regression(folder))):
        names = [name for name in arguments.models if name in task.MODELS]
        if names and peers:
            reports.append(task.sections(names, peers))
    if not reports:
        parser.error(f"no tables in {arguments.tables} for {', '.join(arguments.models)}")
    try:
        for sections in reports:
            for section in sections:
                print(section, flush=True)
    except UnavailableError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
