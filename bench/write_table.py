"""Makes an Iceberg table of Parquet files with PyIceberg. Arguments: mode, warehouse, schema, table, files.

The mode "add" registers the files as they are. The mode "append" writes each one again, as PyIceberg does by default:
with pyarrow and zstd.
"""

import sys

import pyarrow.parquet
from pyiceberg.catalog.sql import SqlCatalog
from pyiceberg.table import Table

mode, warehouse, schema, name, *paths = sys.argv[1:]
catalog: SqlCatalog = SqlCatalog("lakehouse", uri=f"sqlite:///{warehouse}/catalog.db", warehouse=f"file://{warehouse}")
catalog.create_namespace_if_not_exists(schema)
table: Table = catalog.create_table((schema, name), pyarrow.parquet.read_schema(paths[0]))
for path in paths:
    if mode == "add":
        table.add_files([f"file://{path}"])
    else:
        table.append(pyarrow.parquet.read_table(path))
