"""Writes a table as a streaming upsert job leaves it, and prints its live rows' count and sum of v.

Usage: write_upserts.py FOLDER COMMITS

Each commit has a data file of 1,000 random keys, whose v is the commit's number, and an equality delete file of the same keys.
No Python library writes equality deletes, so this makes the manifests itself.
"""
import json
import os
import random
import sys
import uuid

import pyarrow as pa
import pyarrow.parquet as pq
from pyiceberg import manifest
from pyiceberg.conversions import to_bytes
from pyiceberg.io.pyarrow import PyArrowFileIO
from pyiceberg.partitioning import UNPARTITIONED_PARTITION_SPEC
from pyiceberg.schema import Schema
from pyiceberg.typedef import Record
from pyiceberg.types import LongType, NestedField

KEYS_PER_COMMIT = 1000
SNAPSHOT = 1
SCHEMA = Schema(NestedField(1, "id", LongType(), required=True), NestedField(2, "v", LongType(), required=True))

folder = sys.argv[1]
commits = int(sys.argv[2])
io = PyArrowFileIO()


class DeleteManifestWriter(manifest.ManifestWriterV2):
    def content(self):
        return manifest.ManifestContent.DELETES

    @property
    def _meta(self):
        return {**super()._meta, "content": "deletes"}


def open_manifest(kind, name):
    return kind(UNPARTITIONED_PARTITION_SPEC, SCHEMA, io.new_output(f"{folder}/metadata/{name}.avro"), SNAPSHOT, "deflate")


def add_file(writer, commit, content, columns, **more):
    """Writes the first columns of the schema to a file, and lists that with a commit's sequence number."""
    fields = [pa.field(f.name, pa.int64(), False, {"PARQUET:field_id": str(f.field_id)}) for f in SCHEMA.fields[: len(columns)]]
    path = f"{folder}/data/{content.name.lower()}-{commit}.parquet"
    pq.write_table(pa.table(columns, schema=pa.schema(fields)), path)
    by_id = dict(enumerate(columns, 1))
    file = manifest.DataFile.from_args(
        content=content,
        file_path=path,
        file_format=manifest.FileFormat.PARQUET,
        partition=Record(),
        record_count=KEYS_PER_COMMIT,
        file_size_in_bytes=os.path.getsize(path),
        null_value_counts=dict.fromkeys(by_id, 0),
        lower_bounds={field: to_bytes(LongType(), min(values)) for field, values in by_id.items()},
        upper_bounds={field: to_bytes(LongType(), max(values)) for field, values in by_id.items()},
        **more,
    )
    writer.add_entry(
        manifest.ManifestEntry.from_args(
            status=manifest.ManifestEntryStatus.EXISTING,
            snapshot_id=SNAPSHOT,
            sequence_number=commit,
            file_sequence_number=commit,
            data_file=file,
        )
    )


os.makedirs(f"{folder}/metadata")
os.makedirs(f"{folder}/data")
random.seed(commits)
live = {}
with open_manifest(manifest.ManifestWriterV2, "data") as data, open_manifest(DeleteManifestWriter, "deletes") as deletes:
    for commit in range(1, commits + 1):
        # Whatever the table's size, about a fifth of the rows are replaced.
        keys = random.sample(range(2 * KEYS_PER_COMMIT * commits), KEYS_PER_COMMIT)
        live.update(dict.fromkeys(keys, commit))
        add_file(data, commit, manifest.DataFileContent.DATA, [keys, [commit] * len(keys)])
        add_file(deletes, commit, manifest.DataFileContent.EQUALITY_DELETES, [keys], equality_ids=[1])

manifest_list = f"{folder}/metadata/list.avro"
with manifest.write_manifest_list(2, io.new_output(manifest_list), SNAPSHOT, None, commits, "deflate") as writer:
    writer.add_manifests([data.to_manifest_file(), deletes.to_manifest_file()])

snapshot = {
    "snapshot-id": SNAPSHOT,
    "sequence-number": commits,
    "timestamp-ms": 1,
    "manifest-list": manifest_list,
    "summary": {"operation": "overwrite"},
}
metadata = {
    "format-version": 2,
    "table-uuid": str(uuid.uuid4()),
    "location": folder,
    "last-sequence-number": commits,
    "last-updated-ms": 1,
    "last-column-id": len(SCHEMA.fields),
    "schemas": [json.loads(SCHEMA.model_dump_json())],
    "current-schema-id": 0,
    "partition-specs": [{"spec-id": 0, "fields": []}],
    "default-spec-id": 0,
    "last-partition-id": 999,
    "sort-orders": [{"order-id": 0, "fields": []}],
    "default-sort-order-id": 0,
    "current-snapshot-id": SNAPSHOT,
    "snapshots": [snapshot],
}
with open(f"{folder}/metadata/v1.metadata.json", "w") as out:
    json.dump(metadata, out)
print(len(live), sum(live.values()))
