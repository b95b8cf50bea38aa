"""Comparing the core's reading of a table with the reference's."""

import math

from nearwood._input.containers import read_table
from nearwood.reference.cells import type_of
from nearwood.reference.content_order import cell_key
from nearwood.verification.fields import plain_category

UNSEEN = "a category that training never saw"


def described(kind, categories):
    """With the types, since True equals 1. Only levels have an order."""
    categories = categories if kind == "ordered" else sorted(categories, key=cell_key)
    return kind, [(type_of(category), category) for category in categories]


def core_fields(schema):
    return [described(kind, list(map(plain_category, schema.categories(j)))) for j, kind in enumerate(schema.kinds)]


def reference_fields(schema):
    return [described(field.kind, field.categories) for field in schema.fields]


def core_cells(schema, table):
    known = {j: [*schema.categories(j), UNSEEN] for j, kind in enumerate(schema.kinds) if kind == "category"}
    return [
        [None if math.isnan(cell) else known[j][int(cell)] if j in known else cell for j, cell in enumerate(row)]
        for row in schema.encode(read_table(table, schema))[0].tolist()
    ]


def reference_cells(schema, rows):
    known = schema.categories
    return [
        [UNSEEN if j in known and cell is not None and cell not in known[j] else cell for j, cell in enumerate(row)]
        for row in schema.read(rows, allow_gaps=True)
    ]
