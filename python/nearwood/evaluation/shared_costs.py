"""Judging all the models of a comparison by the one table of costs that some of them name."""

from collections.abc import Iterable

from nearwood._records import Costs
from nearwood.evaluation.classifiers import Assessment
from nearwood.evaluation.decisions import CostTable


def check_one_table(tables: list[CostTable]) -> None:
    if not tables:
        raise ValueError(
            "scoring='cost' needs a model with costs, such as one with decision={'costs': {(actual, assigned): 5}}"
        )
    if len(tables) > 1:
        raise ValueError(f"scoring='cost' needs one table of costs, but the models name {tables[0]} and {tables[1]}")


def charge_all(assessments: Iterable[Assessment], table: CostTable) -> None:
    for report, outcomes in assessments:
        # A fitted model may name a class that neither the tested rows nor another model have.
        places = {label: at for at, label in enumerate(outcomes.labels)}
        known = [
            (places[actual], places[assigned], cost)
            for (actual, assigned), cost in table.items()
            if actual in places and assigned in places
        ]
        report._charge(outcomes, Costs(sorted(known)))


def cost_notes(scoring: str, tables: list[CostTable]) -> list[str]:
    if len(tables) > 1:
        return ["the models name different costs, so their mean costs cannot be compared"]
    if tables and scoring != "cost":
        return ["the ranking takes no notice of the costs. To rank by mean cost, pass scoring='cost'"]
    return []
