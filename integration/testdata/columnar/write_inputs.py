"""Writes with pyarrow a table of every Arrow type, in each format, to a folder: write_inputs.py FOLDER.

expected.json lists each column's name, the SQL type that it should get, and the text of its value. Each column has
that value in rows 1 and 3, and NULL in row 2.
"""

import json
import sys
import uuid
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

LONG = "a string that is too long for a view"
MOMENT = datetime(2024, 2, 29, 1, 2, 3)
UUID = "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"


def column(value, arrow_type):
    """The first row is sliced off, so that every array has an offset."""
    return pa.array([None, value, None, value], arrow_type)


# pyarrow writes these to Parquet too.
COMMON = [
    ("bool", column(True, pa.bool_()), "boolean", "t"),
    ("int8", column(-128, pa.int8()), "integer", "-128"),
    ("int16", column(-32768, pa.int16()), "integer", "-32768"),
    ("int32", column(-(2**31), pa.int32()), "integer", "-2147483648"),
    ("int64", column(2**63 - 1, pa.int64()), "bigint", "9223372036854775807"),
    ("uint8", column(255, pa.uint8()), "integer", "255"),
    ("uint16", column(65535, pa.uint16()), "integer", "65535"),
    ("uint32", column(2**32 - 1, pa.uint32()), "bigint", "4294967295"),
    ("uint64", column(2**64 - 1, pa.uint64()), "numeric(20,0)", "18446744073709551615"),
    ("float16", column(1.5, pa.float32()).cast(pa.float16()), "real", "1.5"),
    ("float32", column(0.1, pa.float32()), "real", "0.1"),
    ("float64", column(float("nan"), pa.float64()), "double precision", "NaN"),
    ("decimal128", column(Decimal("-1" + "0" * 29 + ".5"), pa.decimal128(38, 2)), "numeric(38,2)", "-1" + "0" * 29 + ".50"),
    ("decimal256", column(Decimal("-1.25"), pa.decimal256(30, 2)), "numeric(30,2)", "-1.25"),
    ("string", column(LONG, pa.string()), "text", LONG),
    ("large_string", column("é", pa.large_string()), "text", "é"),
    ("binary", column(b"\x00\xff", pa.binary()), "bytea", "\\x00ff"),
    ("large_binary", column(b"", pa.large_binary()), "bytea", "\\x"),
    ("fixed_binary", column(b"ab", pa.binary(2)), "bytea", "\\x6162"),
    ("uuid", column(uuid.UUID(UUID).bytes, pa.binary(16)).cast(pa.uuid()), "uuid", UUID),
    ("date32", column(date(1969, 12, 31), pa.date32()), "date", "1969-12-31"),
    ("date64", column(date(1969, 12, 31), pa.date64()), "date", "1969-12-31"),
    ("time_s", column(time(1, 2, 3), pa.time32("s")), "time without time zone", "01:02:03"),
    ("time_ns", column(time(1, 2, 3, 4), pa.time64("ns")), "time without time zone", "01:02:03.000004"),
    ("moment_s", column(MOMENT, pa.timestamp("s")), "timestamp without time zone", "2024-02-29 01:02:03"),
    ("moment_ns", column(MOMENT, pa.timestamp("ns")), "timestamp without time zone", "2024-02-29 01:02:03"),
    ("zoned_ms", column(MOMENT, pa.timestamp("ms", "Asia/Tokyo")), "timestamp with time zone", "2024-02-29 01:02:03+00"),
    ("dictionary", column(LONG, pa.string()).dictionary_encode(), "text", LONG),
    ("list", column([1, None], pa.list_(pa.int64())), "bigint[]", "{1,NULL}"),
    ("large_list", column([LONG], pa.large_list(pa.large_string())), "text[]", '{"' + LONG + '"}'),
    ("moments", column([MOMENT], pa.list_(pa.timestamp("ns"))), "timestamp without time zone[]", '{"2024-02-29 01:02:03"}'),
    ("lists", column([[1], [], None], pa.list_(pa.list_(pa.int32()))), "jsonb", "[[1], [], null]"),
    ("struct", column({"a": 1, "b": ["x"]}, None), "record", "(1,{x})"),
    ("structs", column([{"a": 1.5}, None], None), "record[]", "{(1.5),NULL}"),
    ("map", column([("k", [1]), ("a", None)], pa.map_(pa.string(), pa.list_(pa.int8()))), "jsonb", '{"a": null, "k": [1]}'),
]

ARROW_ONLY = [
    ("nulls", pa.nulls(4), "text", None),
    ("null_list", column([None], None), "text[]", "{NULL}"),
    ("decimal32", column(Decimal("1.5"), pa.decimal32(5, 1)), "numeric(5,1)", "1.5"),
    ("decimal64", column(Decimal("1.5"), pa.decimal64(15, 3)), "numeric(15,3)", "1.500"),
    ("hundreds", column(Decimal("1200"), pa.decimal128(3, -2)), "numeric(5,0)", "1200"),
    ("string_view", column(LONG, pa.string_view()), "text", LONG),
    ("binary_view", column(b"\x01", pa.binary_view()), "bytea", "\\x01"),
    ("json", column("[1]", pa.string()).cast(pa.json_()), "text", "[1]"),
    ("bool8", column(7, pa.int8()).cast(pa.bool8()), "boolean", "t"),
    ("duration", column(timedelta(hours=30), pa.duration("ns")), "interval", "30:00:00"),
    ("interval", column((14, -3, 1000), pa.month_day_nano_interval()), "interval", "1 year 2 mons -3 days +00:00:00.000001"),
    ("coded_numbers", column(7, pa.int64()).dictionary_encode(null_encoding="encode"), "bigint", "7"),
    ("runs", pc.run_end_encode(column(LONG, pa.string())), "text", LONG),
    ("fixed_list", column([0.5, 1], pa.list_(pa.float32(), 2)), "real[]", "{0.5,1}"),
    ("list_view", column([True], pa.list_view(pa.bool_())), "boolean[]", "{t}"),
    ("large_list_view", column([2], pa.large_list_view(pa.uint8())), "integer[]", "{2}"),
    ("durations", column([timedelta(seconds=1)], pa.list_(pa.duration("s"))), "interval[]", "{00:00:01}"),
]


def table_of(columns):
    return pa.table({name: values for name, values, _, _ in columns}).slice(1)


folder = Path(sys.argv[1])
table = table_of(COMMON + ARROW_ONLY)
for name, start, compression in [
    ("plain.arrows", pa.ipc.new_stream, None),
    ("zstd.arrows", pa.ipc.new_stream, "zstd"),
    ("plain.arrow", pa.ipc.new_file, None),
    ("lz4.feather", pa.ipc.new_file, "lz4"),
]:
    with start(folder / name, table.schema, options=pa.ipc.IpcWriteOptions(compression=compression)) as writer:
        writer.write_table(table, max_chunksize=2)
pq.write_table(table_of(COMMON), folder / "common.parquet")

# The second dictionary adds to the first, and the third replaces both.
batches = [pa.record_batch({"word": pa.array(words).dictionary_encode()}) for words in (["a"], ["a", "b"], ["c"])]
with pa.ipc.new_stream(folder / "words.arrows", batches[0].schema, options=pa.ipc.IpcWriteOptions(emit_dictionary_deltas=True)) as writer:
    for batch in batches:
        writer.write_batch(batch)

expected = [{"Name": name, "Type": sql_type, "Text": text} for name, _, sql_type, text in COMMON + ARROW_ONLY]
(folder / "expected.json").write_text(json.dumps(expected))
