"""Runs queries in Spark on the data files of a warehouse's tables.

Usage: spark.py WAREHOUSE ZONE TABLE... < queries.json

For each query it prints a line of JSON: a list with the columns and rows that Spark gives with ANSI mode on, as is the default from
Spark 4, and off, as it was before. A mode in which the query fails adds nothing.
"""

import json
import sys
from typing import Any

from pyspark.errors import PySparkException
from pyspark.sql import Column, DataFrame, SparkSession, functions

POSTGRES_TYPES = {
    "string": "text", "double": "float8", "float": "real", "tinyint": "int", "smallint": "int", "void": "text",
    "timestamp": "timestamptz", "timestamp_ntz": "timestamp",
}


def as_text(name: str, spark_type: str) -> Column:
    if spark_type == "timestamp":
        return functions.date_format(name, "yyyy-MM-dd HH:mm:ss.SSSSSSXXXXX")
    return functions.col(name).cast("string")


def answer(frame: DataFrame) -> dict[str, Any]:
    columns = [f"{name} {POSTGRES_TYPES.get(spark_type, spark_type)}" for name, spark_type in frame.dtypes]
    rows = frame.select([as_text(name, spark_type) for name, spark_type in frame.dtypes]).collect()
    return {"columns": columns, "rows": [list(row) for row in rows]}


def main(warehouse: str, zone: str, *tables: str) -> None:
    builder = SparkSession.builder.master("local[1]")
    for key, value in {
        "spark.ui.enabled": "false", "spark.driver.host": "127.0.0.1", "spark.driver.bindAddress": "127.0.0.1",
        "spark.sql.shuffle.partitions": "1", "spark.sql.session.timeZone": zone,
    }.items():
        builder = builder.config(key, value)
    spark = builder.getOrCreate()
    spark.sparkContext.setLogLevel("OFF")
    for table in tables:
        files = spark.read.parquet(f"{warehouse}/public/{table}/data")
        # Spark answers most queries of rows in its own memory without a job, which is a hundred times faster.
        spark.createDataFrame(files.toArrow(), files.schema).createOrReplaceTempView(table)
    for query in json.load(sys.stdin):
        answers = []
        for is_ansi in (True, False):
            spark.conf.set("spark.sql.ansi.enabled", is_ansi)
            try:
                found = answer(spark.sql(query))
            except PySparkException:
                continue
            if found not in answers:
                answers.append(found)
        print(json.dumps(answers))


main(*sys.argv[1:])
