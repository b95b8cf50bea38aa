"""The commands and their options."""

import argparse
from typing import NoReturn

from nearwood._core import VERSION

# Spelt out because the classes import scikit-learn.
CLASSIFIERS = ("knn", "tree", "centroid", "medoid", "rote", "least-squares")
REGRESSORS = ("knn-regressor", "tree-regressor")
MODELS = CLASSIFIERS + REGRESSORS


class UsageError(Exception):
    """The command line itself is wrong."""


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message} (see {self.prog} --help)")


def parser() -> argparse.ArgumentParser:
    top = _Parser(prog="nearwood", description="Fit, evaluate and apply models on CSV, TSV and Parquet files.")
    top.add_argument("--version", action="version", version=f"nearwood {VERSION}")
    commands = top.add_subparsers(dest="command", required=True)

    fit = commands.add_parser("fit", help="fit a model and save it")
    _add_training(fit)
    fit.add_argument("-o", "--output", required=True, metavar="PATH", help="the model file to write")

    evaluate = commands.add_parser("evaluate", help="cross-validate a model and print a report")
    _add_training(evaluate)
    evaluate.add_argument("--cv", type=int, default=5, metavar="N", help="the number of folds (default: 5)")
    evaluate.add_argument("--seed", type=int, default=0, metavar="N", help="shuffles the folds (default: 0)")
    evaluate.add_argument("--html", metavar="PATH", help="also write the report as a page with plots")

    predict = commands.add_parser("predict", help="copy a table, adding a saved model's predictions")
    predict.add_argument("model", help="a model file")
    _add_reading(predict)
    predict.add_argument("-o", "--output", metavar="PATH", help="a CSV, TSV or Parquet file (default: print CSV)")
    predict.add_argument("--proba", action="store_true", help="add each class's probability (classifiers)")
    predict.add_argument("--column", default="prediction", metavar="NAME", help="the new column (default: prediction)")
    predict.add_argument("--jobs", type=int, metavar="N", help="threads for scoring (default: every core)")

    show = commands.add_parser("show", help="describe a saved model")
    show.add_argument("model", help="a model file")
    return top


def _add_training(command: argparse.ArgumentParser) -> None:
    command.add_argument("--target", required=True, metavar="COLUMN", help="the column to predict")
    command.add_argument("--model", choices=MODELS, default="knn", help="the classifier or regressor (default: knn)")
    for flag, metavar, purpose in [
        ("--param", "NAME=VALUE", "an option of the model, such as max_depth=4"),
        ("--drop", "COLUMN", "columns to leave out"),
        ("--categorical", "COLUMN", "columns that hold categories, whatever they look like"),
    ]:
        command.add_argument(flag, action="append", default=[], metavar=metavar, help=f"{purpose}; can be repeated")
    _add_reading(command)


def _add_reading(command: argparse.ArgumentParser) -> None:
    command.add_argument("data", help="a CSV, TSV or Parquet file")
    group = command.add_argument_group("reading text")
    group.add_argument("--sep", help=r"the separator, such as ';' or '\t' (default: sniffed)")
    group.add_argument("--skip", type=int, metavar="N", help="lines above the header (default: sniffed)")
    group.add_argument("--encoding", default="utf-8", help="such as cp1252 or utf-16 (default: utf-8)")
    group.add_argument("--decimal", choices=[".", ","], default=".", metavar="MARK", help="'.' (default) or ','")
    group.add_argument("--na", action="append", default=[], metavar="TEXT", help="text for a gap; can be repeated")
    group.add_argument("--date-format", metavar="FORMAT", help="such as %%d/%%m/%%Y, for dates that are not ISO 8601")
