"""Reads tables with PyIceberg. Arguments: a warehouse, then a table, a row filter and a Parquet file to write, repeated."""

import sys

import pyarrow.parquet
from pyiceberg.catalog.sql import SqlCatalog

catalog = SqlCatalog("lakehouse", uri=f"sqlite:///{sys.argv[1]}/catalog.db")
for table, row_filter, path in zip(*[iter(sys.argv[2:])] * 3):
    pyarrow.parquet.write_table(catalog.load_table(table).scan(row_filter).to_arrow(), path)
