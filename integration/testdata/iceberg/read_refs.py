"""Prints each ref of a table, with its kind and the values of its first column. Arguments: a warehouse and a table."""

import sys

from pyiceberg.catalog.sql import SqlCatalog

table = SqlCatalog("lakehouse", uri=f"sqlite:///{sys.argv[1]}/catalog.db").load_table(sys.argv[2])
for name, ref in sorted(table.refs().items()):
    values = table.scan(snapshot_id=ref.snapshot_id).to_arrow().column(0).to_pylist()
    print(name, ref.snapshot_ref_type.value, sorted(values))
print("current", sorted(table.scan().to_arrow().column(0).to_pylist()))
