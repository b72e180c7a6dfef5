"""Prints as JSON the types of a Parquet file's columns and the rows of some of them, as pyarrow and DuckDB read it.

Usage: read_parquet.py FILE COLUMN...
"""

import json
import sys

import duckdb
import pyarrow.parquet


def main(path: str, columns: list[str]) -> None:
    table = pyarrow.parquet.read_table(path)
    relation = duckdb.read_parquet(path)
    found = {
        "pyarrow": {
            "types": [f"{field.name} {field.type}" for field in table.schema],
            "rows": table.select(columns).to_pylist(),
        },
        "duckdb": {
            "types": [f"{name} {kind}" for name, kind in zip(relation.columns, relation.types, strict=True)],
            "rows": [dict(zip(columns, row, strict=True)) for row in relation.select(*columns).fetchall()],
        },
    }
    json.dump(found, sys.stdout)


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2:])
