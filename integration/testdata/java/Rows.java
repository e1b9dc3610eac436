import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.apache.iceberg.ContentFile;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.data.parquet.GenericParquetReaders;
import org.apache.iceberg.deletes.Deletes;
import org.apache.iceberg.deletes.PositionDeleteIndex;
import org.apache.iceberg.io.CloseableIterable;
import org.apache.iceberg.io.DeleteSchemaUtil;
import org.apache.iceberg.parquet.Parquet;

/** Reads a table with the library: it plans the scan, matches delete files to data files, and decodes both. */
class Rows {
  /** Returns each row as its values with | between them. */
  static List<String> of(Table table) throws IOException {
    List<String> rows = new ArrayList<>();
    try (CloseableIterable<FileScanTask> tasks = table.newScan().planFiles()) {
      for (FileScanTask task : tasks) {
        addRows(table, task, rows);
      }
    }
    return rows;
  }

  private static void addRows(Table table, FileScanTask task, List<String> rows) throws IOException {
    List<CloseableIterable<Record>> deletes = new ArrayList<>();
    for (DeleteFile file : task.deletes()) {
      deletes.add(read(table, file, DeleteSchemaUtil.pathPosSchema()));
    }
    PositionDeleteIndex deleted = Deletes.toPositionIndex(task.file().path(), deletes);
    long position = 0;
    try (CloseableIterable<Record> records = read(table, task.file(), table.schema())) {
      for (Record record : records) {
        if (!deleted.isDeleted(position)) {
          rows.add(textOf(record));
        }
        position++;
      }
    }
  }

  private static CloseableIterable<Record> read(Table table, ContentFile<?> file, Schema schema) {
    return Parquet.read(table.io().newInputFile(file.path().toString()))
        .project(schema)
        .createReaderFunc(stored -> GenericParquetReaders.buildReader(schema, stored))
        .build();
  }

  private static String textOf(Record record) {
    List<String> values = new ArrayList<>();
    for (int i = 0; i < record.size(); i++) {
      values.add(record.get(i) == null ? "NULL" : record.get(i).toString());
    }
    return String.join("|", values);
  }
}
