"""Makes an Iceberg table of a Parquet file as it is. Arguments: warehouse, schema, table, file."""

import sys

import pyarrow.parquet
from pyiceberg.catalog.sql import SqlCatalog

warehouse, schema, name, path = sys.argv[1:]
catalog: SqlCatalog = SqlCatalog("lakehouse", uri=f"sqlite:///{warehouse}/catalog.db", warehouse=f"file://{warehouse}")
catalog.create_namespace_if_not_exists(schema)
catalog.create_table((schema, name), pyarrow.parquet.read_schema(path)).add_files([f"file://{path}"])
