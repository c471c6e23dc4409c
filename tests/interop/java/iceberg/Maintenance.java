import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.iceberg.ContentFile;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.ExpireSnapshots;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.HasTableOperations;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;

/** What Java's own expiry would do to a table, and whether Java can read it. */
class Maintenance {
  /** Runs the expiry with reachability cleanup, and returns the files that it would delete. */
  static Set<String> filesExpiredBy(ExpireSnapshots expiry) throws ReflectiveOperationException {
    var incremental = expiry.getClass().getDeclaredMethod("withIncrementalCleanup", boolean.class);
    incremental.setAccessible(true);
    incremental.invoke(expiry, false);
    Set<String> deleted = ConcurrentHashMap.newKeySet();
    expiry.deleteWith(deleted::add).commit();
    return deleted;
  }

  static Map<String, Object> expiry(Table table, JsonNode request) throws ReflectiveOperationException {
    TableMetadata before = ((HasTableOperations) table).operations().current();
    var dryRun = new MemoryOperations(before, table.io());
    ExpireSnapshots expiry = dryRun.table().expireSnapshots();
    if (request.has("older_than_days")) {
      expiry.expireOlderThan(System.currentTimeMillis() - Duration.ofDays(request.get("older_than_days").asInt()).toMillis());
    }
    if (request.has("keep_last")) {
      expiry.retainLast(request.get("keep_last").asInt());
    }
    Set<String> deleted = filesExpiredBy(expiry);
    TableMetadata after = dryRun.current();
    if (before.propertyAsBoolean("write.metadata.delete-after-commit.enabled", false)) {
      before.previousFiles().stream().filter(entry -> !after.previousFiles().contains(entry)).forEach(entry -> deleted.add(entry.file()));
    }
    return Map.of("deleted", deleted, "state", state(after));
  }

  private static Map<String, Object> state(TableMetadata metadata) {
    return Map.of(
        "snapshots", metadata.snapshots().stream().map(Snapshot::snapshotId).sorted().toList(),
        "refs", metadata.refs().entrySet().stream().map(Object::toString).sorted().toList(),
        "history", metadata.snapshotLog().stream().map(entry -> entry.snapshotId()).toList(),
        "statistics", List.of(metadata.statisticsFiles().size(), metadata.partitionStatisticsFiles().size()));
  }

  /** Plans every snapshot and reads each of its files. Returns the state, and each snapshot's records. */
  static Map<String, Object> readAll(Table table) throws IOException {
    Map<Long, Long> records = new HashMap<>();
    Set<String> read = ConcurrentHashMap.newKeySet();
    for (Snapshot snapshot : table.snapshots()) {
      records.put(snapshot.snapshotId(), 0L);
      try (var tasks = table.newScan().useSnapshot(snapshot.snapshotId()).planFiles()) {
        for (FileScanTask task : tasks) {
          records.merge(snapshot.snapshotId(), task.file().recordCount(), Long::sum);
          readOnce(table, task.file(), read);
          for (DeleteFile file : task.deletes()) {
            readOnce(table, file, read);
          }
        }
      }
    }
    return Map.of("records", records, "state", state(((HasTableOperations) table).operations().current()));
  }

  private static void readOnce(Table table, ContentFile<?> file, Set<String> read) throws IOException {
    if (read.add(file.location())) {
      try (var stream = table.io().newInputFile(file.location()).newStream()) {
        if (stream.readAllBytes().length != file.fileSizeInBytes()) {
          throw new IOException("wrong size: " + file.location());
        }
      }
    }
  }
}
