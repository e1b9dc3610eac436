"""Runs SQL in ClickHouse's embedded build. Argument: the path of libchdb.so.

Each line of input is a statement as a JSON string. Each line of output is a JSON object with its "rows" or its "error".
"""

import ctypes
import json
import sys
from typing import Any

library: ctypes.CDLL = ctypes.CDLL(sys.argv[1])


def call(name: str, returns: Any, *arguments: Any) -> Any:
    function: Any = getattr(library, name)
    function.restype = returns
    return function(*arguments)


def run(connection: ctypes.c_void_p, sql: str) -> bytes:
    result: ctypes.c_void_p = ctypes.c_void_p(call("chdb_query", ctypes.c_void_p, connection, sql.encode(), b"JSONCompactEachRow"))
    try:
        error: bytes | None = call("chdb_result_error", ctypes.c_char_p, result)
        if error:
            return json.dumps({"error": error.decode(errors="replace")}).encode()
        start: int | None = call("chdb_result_buffer", ctypes.c_void_p, result)
        rows: bytes = ctypes.string_at(start, call("chdb_result_length", ctypes.c_size_t, result)) if start else b""
        return b'{"rows": [' + b",".join(rows.splitlines()) + b"]}"
    finally:
        call("chdb_destroy_query_result", None, result)


def main() -> None:
    # Its own handler would wait five minutes before it let a crash end the process.
    call("chdb_set_signal_handlers_enabled", None, 0)
    handle: Any = call("chdb_connect", ctypes.POINTER(ctypes.c_void_p), 1, (ctypes.c_char_p * 1)(b"clickhouse"))
    for line in sys.stdin:
        sys.stdout.buffer.write(run(ctypes.c_void_p(handle[0]), json.loads(line)) + b"\n")
        sys.stdout.buffer.flush()
    call("chdb_close_conn", None, handle)


main()
