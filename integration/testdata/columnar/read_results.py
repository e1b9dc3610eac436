"""Checks with pyarrow the files that COPY wrote of every type: read_results.py ARROW_STREAM PARQUET_FILE."""

import sys
import uuid
from datetime import date, datetime, time, timezone
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq

# Each column has this value in its first row, and NULL in its second.
EXPECTED = {
    "bool": (pa.bool_(), True),
    "int2": (pa.int16(), -32768),
    "int4": (pa.int32(), 2147483647),
    "int8": (pa.int64(), -9223372036854775807),
    "float4": (pa.float32(), 1.5),
    "float8": (pa.float64(), float("-inf")),
    "short": (pa.decimal128(5, 2), Decimal("-123.45")),
    "long": (pa.decimal128(38, 4), Decimal("1234567890123456789012345678901234.5678")),
    "free": (pa.string(), "0.33333333333333333333"),
    "known": (pa.decimal128(38, 4), Decimal("15239.9025")),
    "hundreds": (pa.decimal128(5, 0), Decimal("12300")),
    "tiny": (pa.decimal128(5, 5), Decimal("0.00123")),
    "vast": (pa.string(), "1" + "0" * 44),
    "text": (pa.string(), "héllo, a string that is too long for a view"),
    "varchar": (pa.string(), "abc"),
    "char": (pa.string(), "a  "),
    "bytea": (pa.binary(), b"\x00\xff"),
    "uuid": (pa.uuid(), uuid.UUID("a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11")),
    "date": (pa.date32(), date(1969, 12, 31)),
    "time": (pa.time64("us"), time(23, 59, 59, 999999)),
    "timestamp": (pa.timestamp("us"), datetime(2024, 2, 29, 1, 2, 3, 456789)),
    "timestamptz": (pa.timestamp("us", "UTC"), datetime(2024, 2, 28, 23, tzinfo=timezone.utc)),
    "interval": (pa.month_day_nano_interval(), pa.MonthDayNano([14, -3, 4_000_001_000])),
    "json": (pa.string(), '{"b":1,  "a":2}'),
    "jsonb": (pa.string(), '{"a": 2, "b": 1}'),
    "oid": (pa.int64(), 4294967295),
    "timetz": (pa.string(), "01:02:03+04"),
    "regtype": (pa.string(), "integer"),
    "bit": (pa.string(), "101"),
    "ints": (pa.list_(pa.int16()), [1, None, 3]),
    "texts": (pa.list_(pa.string()), ["a", "", None]),
    "empty": (pa.list_(pa.float32()), []),
    "pair": (pa.struct([("n", pa.int32()), ("tags", pa.list_(pa.string()))]), {"n": 1, "tags": ["x"]}),
    "pairs": (pa.list_(pa.struct([("n", pa.int32()), ("tags", pa.list_(pa.string()))])), [{"n": 1, "tags": ["x"]}, None]),
}


def check(table, expected):
    table.validate(full=True)
    assert table.column_names == list(expected), table.column_names
    for name, (arrow_type, value) in expected.items():
        assert table[name].type == arrow_type, (name, table[name].type)
        assert table[name].to_pylist() == [value, None], (name, table[name].to_pylist())


check(pa.ipc.open_stream(sys.argv[1]).read_all(), EXPECTED)
check(pq.read_table(sys.argv[2]), EXPECTED | {"interval": (pa.string(), "P1Y2M-3DT4.000001S")})
