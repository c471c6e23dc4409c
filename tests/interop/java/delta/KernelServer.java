import io.delta.kernel.Scan;
import io.delta.kernel.Snapshot;
import io.delta.kernel.Table;
import io.delta.kernel.data.FilteredColumnarBatch;
import io.delta.kernel.data.Row;
import io.delta.kernel.defaults.engine.DefaultEngine;
import io.delta.kernel.defaults.internal.data.DefaultRowBasedColumnarBatch;
import io.delta.kernel.engine.Engine;
import io.delta.kernel.engine.FileReadResult;
import io.delta.kernel.internal.InternalScanFileUtils;
import io.delta.kernel.internal.data.ScanStateRow;
import io.delta.kernel.internal.fs.Path;
import io.delta.kernel.internal.snapshot.MetadataCleanup;
import io.delta.kernel.internal.util.Utils;
import io.delta.kernel.internal.util.VectorUtils;
import io.delta.kernel.utils.CloseableIterator;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.apache.hadoop.conf.Configuration;

/** Runs Delta Kernel on request, so that one warm JVM serves many. A request is a line of tab-separated words. */
public final class KernelServer {
  private final Engine engine = DefaultEngine.create(new Configuration());

  public static void main(String[] arguments) throws Exception {
    PrintStream replies = System.out;
    System.setOut(System.err);
    KernelServer server = new KernelServer();
    BufferedReader requests = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    for (String line = requests.readLine(); line != null; line = requests.readLine()) {
      try {
        replies.println("ok " + server.answer(line.split("\t")));
      } catch (Exception error) {
        replies.println("error " + error.toString().replace('\n', ' '));
      }
      replies.flush();
    }
  }

  private String answer(String[] words) throws Exception {
    Table table = Table.forPath(engine, words[1]);
    switch (words[0]) {
      case "cleanup":
        long now = Long.parseLong(words[2]);
        return "" + MetadataCleanup.cleanupExpiredLogs(engine, () -> now, new Path(words[1]), Long.parseLong(words[3]));
      case "checkpoint":
        table.checkpoint(engine, Long.parseLong(words[2]));
        return "";
      case "files":
        return countFiles(table.getLatestSnapshot(engine));
      case "rows":
        return digestRows(table.getSnapshotAsOfVersion(engine, Long.parseLong(words[2])));
      default:
        throw new IllegalArgumentException(words[0]);
    }
  }

  private String countFiles(Snapshot snapshot) throws Exception {
    long files = 0;
    try (var batches = snapshot.getScanBuilder().build().getScanFiles(engine)) {
      while (batches.hasNext()) {
        for (CloseableIterator<Row> rows = batches.next().getRows(); rows.hasNext(); rows.next()) {
          files++;
        }
      }
    }
    return "" + files;
  }

  /** The number of rows, and a hash of their values that does not depend on their order. */
  private String digestRows(Snapshot snapshot) throws Exception {
    Scan scan = snapshot.getScanBuilder().build();
    Row state = scan.getScanState(engine);
    List<String> rows = new ArrayList<>();
    for (FilteredColumnarBatch files : scan.getScanFiles(engine).toInMemoryList()) {
      for (Row file : files.getRows().toInMemoryList()) {
        var physical =
            engine
                .getParquetHandler()
                .readParquetFiles(
                    Utils.singletonCloseableIterator(InternalScanFileUtils.getAddFileStatus(file)),
                    ScanStateRow.getPhysicalDataReadSchema(state),
                    Optional.empty())
                .map(FileReadResult::getData);
        for (var batch : Scan.transformPhysicalData(engine, state, file, physical).toInMemoryList()) {
          batch.getRows().forEachRemaining(row -> rows.add(describe(row)));
        }
      }
    }
    rows.sort(null);
    return rows.size() + " " + rows.hashCode();
  }

  private static String describe(Object value) {
    if (value instanceof Row row) {
      List<Object> fields = new ArrayList<>();
      var batch = new DefaultRowBasedColumnarBatch(row.getSchema(), List.of(row));
      for (int i = 0; i < row.getSchema().length(); i++) {
        fields.add(VectorUtils.getValueAsObject(batch.getColumnVector(i), row.getSchema().at(i).getDataType(), 0));
      }
      return describe(fields);
    }
    if (value instanceof List<?> items) {
      return items.stream().map(KernelServer::describe).toList().toString();
    }
    if (value instanceof Map<?, ?> pairs) {
      Map<String, String> sorted = new TreeMap<>();
      pairs.forEach((key, item) -> sorted.put(describe(key), describe(item)));
      return sorted.toString();
    }
    return value instanceof byte[] bytes ? Arrays.toString(bytes) : String.valueOf(value);
  }
}
