"""Writes into a warehouse with PyIceberg, and Parquet files of many encodings into a folder. Arguments: both."""

import datetime
import decimal
import random
import sys

import pyarrow as pa
import pyarrow.parquet as pq
from pyiceberg.catalog.sql import SqlCatalog

warehouse, folder = sys.argv[1:]
catalog = SqlCatalog("lakehouse", uri=f"sqlite:///{warehouse}/catalog.db")
ours = catalog.load_table("public.shared")
ours.append(pa.table({"id": [2], "note": ["from PyIceberg"]}))
with ours.update_schema() as update:
    update.rename_column("note", "remark")

random.seed(1)
rows = 5000


def column(make, kind):
    return pa.array([None if random.random() < 0.2 else make(i) for i in range(rows)], kind)


table = pa.table({
    "id": pa.array(range(rows), pa.int64()),
    "small": column(lambda i: random.randint(-2**31, 2**31 - 1), pa.int32()),
    "single": column(lambda i: i / 8, pa.float32()),
    "wide": column(lambda i: random.random(), pa.float64()),
    "flag": column(lambda i: i % 3 == 0, pa.bool_()),
    "word": column(lambda i: "é" * (i % 4) + str(i // 50) * (i % 3), pa.string()),
    "price": column(lambda i: decimal.Decimal(random.randint(-10**8, 10**8)) / 100, pa.decimal128(12, 2)),
    "huge": column(lambda i: decimal.Decimal(random.randint(-10**27, 10**27)), pa.decimal128(38, 0)),
    "moment": column(lambda i: datetime.datetime(1960, 1, 1) + datetime.timedelta(milliseconds=i * 10**8 + 1), pa.timestamp("ms")),
    "list": column(lambda i: [None if j == 2 else j for j in range(i % 5)], pa.list_(pa.int32())),
    "pair": column(lambda i: {"a": i, "b": None if i % 2 else "x"}, pa.struct({"a": pa.int64(), "b": pa.string()})),
    "labels": column(lambda i: [("k", i)] * (i % 2), pa.map_(pa.string(), pa.int64())),
})
delta = {"id": "DELTA_BINARY_PACKED", "small": "DELTA_BINARY_PACKED", "word": "DELTA_BYTE_ARRAY", "huge": "DELTA_BYTE_ARRAY", "flag": "RLE"}
split = {name: "BYTE_STREAM_SPLIT" for name in ["id", "small", "single", "wide", "price"]} | {"word": "DELTA_LENGTH_BYTE_ARRAY"}
for name, options in {
    "plain": dict(use_dictionary=False, compression="none"),
    "dictionary": dict(compression="snappy", write_page_index=True),
    "overflowing": dict(compression="gzip", dictionary_pagesize_limit=600),
    "delta": dict(use_dictionary=False, column_encoding=delta, compression="brotli", data_page_version="2.0"),
    "split": dict(use_dictionary=False, column_encoding=split, compression="lz4", write_page_index=True, write_page_checksum=True),
    "legacy": dict(use_deprecated_int96_timestamps=True, use_compliant_nested_type=False, version="1.0", store_decimal_as_integer=True),
    "second": dict(compression="zstd", data_page_version="2.0", write_page_index=True, write_statistics=["id"]),
}.items():
    pq.write_table(table, f"{folder}/{name}.parquet", row_group_size=2100, data_page_size=700, write_batch_size=130, **options)
for name in ["id", "small", "wide"]:
    print(sum(value for value in table[name].to_pylist() if value is not None) if name != "wide" else table[name].null_count)
