import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.UUID;
import org.apache.iceberg.*;
import org.apache.iceberg.types.Types;

/** Writes a seeded history with branches, tags, rollbacks and staged writes. Every data file is one given Parquet file. */
class RandomHistory {
  private static final long DAY = Duration.ofDays(1).toMillis();

  private final Random random;
  private final Table table;
  private final byte[] data;
  private final byte[] deletes;
  private final List<DataFile> removed = new ArrayList<>();

  RandomHistory(Table table, JsonNode request) throws IOException {
    this.random = new Random(request.path("seed").asInt() * 7919L);
    this.table = table;
    this.data = request.get("data").binaryValue();
    this.deletes = request.get("deletes").binaryValue();
  }

  RandomHistory(String name, JsonNode request) throws IOException {
    this(IcebergReference.create(name, new Schema(Types.NestedField.optional(1, "id", Types.LongType.get())),
        properties(request.get("seed").asInt())), request);
  }

  private static Map<String, String> properties(int seed) {
    Map<String, String> properties = new HashMap<>(Map.of(
        "format-version", seed % 4 == 3 ? "1" : "2",
        "commit.retry.num-retries", "30", "commit.retry.min-wait-ms", "5", "commit.retry.max-wait-ms", "200",
        "commit.manifest.min-count-to-merge", "4",
        "write.metadata.previous-versions-max", "5",
        "write.metadata.delete-after-commit.enabled", String.valueOf(seed % 2 == 0),
        "write.metadata.compression-codec", seed % 3 == 0 ? "gzip" : "none"));
    if (seed % 3 == 1) {
      properties.put("history.expire.max-snapshot-age-ms", String.valueOf(8 * DAY));
      properties.put("history.expire.min-snapshots-to-keep", "2");
      properties.put("history.expire.max-ref-age-ms", String.valueOf(12 * DAY));
    }
    return properties;
  }

  /** Returns the table's location. */
  String write(int steps) throws IOException {
    append(2);
    for (int step = 0; step < steps; step++) {
      step(step);
    }
    spreadOverDays();
    return table.location();
  }

  int append(int commits) throws IOException {
    for (int i = 0; i < commits; i++) {
      table.newAppend().appendFile(dataFile()).commit();
    }
    return commits;
  }

  private void step(int step) throws IOException {
    String branch = pick(table.refs().keySet().stream().filter(name -> !name.startsWith("tag")).sorted().toList());
    List<Snapshot> snapshots = new ArrayList<>();
    table.snapshots().forEach(snapshots::add);
    long snapshot = pick(snapshots).snapshotId();
    switch (random.nextInt(14)) {
      case 0 -> table.newFastAppend().appendFile(dataFile()).appendFile(dataFile()).toBranch(branch).commit();
      case 1 -> table.newAppend().appendFile(dataFile()).stageOnly().commit();
      case 2 -> addRef("tag" + step, snapshot);
      case 3, 4 -> addRef("branch" + step, snapshot);
      case 5 -> table.manageSnapshots().setCurrentSnapshot(snapshot).commit();
      case 6 -> table.rewriteManifests().clusterBy(file -> "all").commit();
      case 7 -> addStatistics(snapshot);
      case 8 -> changeDeletes(branch);
      case 9 -> {
        DataFile file = removed.isEmpty() ? dataFile() : pick(removed);
        boolean isLive = liveFiles(branch).stream().anyMatch(live -> live.location().equals(file.location()));
        table.newAppend().appendFile(isLive ? dataFile() : file).toBranch(branch).commit();
      }
      default -> {
        DataFile old = pick(liveFiles(branch));
        table.newOverwrite().deleteFile(old).addFile(dataFile()).toBranch(branch).commit();
        removed.add(old);
      }
    }
  }

  private void addRef(String name, long snapshot) {
    boolean isTag = name.startsWith("tag");
    ManageSnapshots change = isTag ? table.manageSnapshots().createTag(name, snapshot) : table.manageSnapshots().createBranch(name, snapshot);
    if (random.nextBoolean()) {
      change.setMaxRefAgeMs(name, (1 + random.nextInt(15)) * DAY);
    }
    if (!isTag && random.nextBoolean()) {
      change.setMinSnapshotsToKeep(name, 1 + random.nextInt(3));
    }
    if (!isTag && random.nextBoolean()) {
      change.setMaxSnapshotAgeMs(name, (1 + random.nextInt(15)) * DAY);
    }
    change.commit();
  }

  private void addStatistics(long snapshot) throws IOException {
    table.updateStatistics().setStatistics(new GenericStatisticsFile(snapshot, put("metadata/", ".stats", data), data.length, 0, List.of())).commit();
    table.updatePartitionStatistics().setPartitionStatistics(ImmutableGenericPartitionStatisticsFile.builder()
        .snapshotId(snapshot).path(put("metadata/", ".parquet", data)).fileSizeInBytes(data.length).build()).commit();
  }

  /** Adds a position delete file that removes no row, in place of any earlier one. */
  private void changeDeletes(String branch) throws IOException {
    if (TableUtil.formatVersion(table) == 1) {
      return;
    }
    RowDelta delta = table.newRowDelta().toBranch(branch);
    try (var tasks = table.newScan().useRef(branch).planFiles()) {
      tasks.forEach(task -> task.deletes().forEach(delta::removeDeletes));
    }
    delta.addDeletes(FileMetadata.deleteFileBuilder(table.spec()).ofPositionDeletes().withPath(put("data/", ".parquet", deletes))
        .withFileSizeInBytes(deletes.length).withRecordCount(1).build()).commit();
  }

  /** Makes the snapshots a day apart and the newest half a day old, so that no age is near a limit. */
  private void spreadOverDays() throws IOException {
    TableOperations operations = ((HasTableOperations) table).operations();
    TableMetadata base = operations.refresh();
    JsonNode document = IcebergReference.JSON.readTree(TableMetadataParser.toJson(base));
    for (String list : List.of("snapshots", "snapshot-log")) {
      long time = System.currentTimeMillis() - document.get(list).size() * DAY - DAY / 2;
      for (JsonNode entry : document.get(list)) {
        ((ObjectNode) entry).put("timestamp-ms", time += DAY);
      }
    }
    operations.commit(base, TableMetadataParser.fromJson(document.toString()));
  }

  private List<DataFile> liveFiles(String branch) throws IOException {
    List<DataFile> files = new ArrayList<>();
    try (var tasks = table.newScan().useRef(branch).planFiles()) {
      tasks.forEach(task -> files.add(task.file()));
    }
    files.sort(Comparator.comparing(DataFile::location));
    return files;
  }

  private DataFile dataFile() throws IOException {
    return DataFiles.builder(table.spec()).withPath(put("data/", ".parquet", data)).withFileSizeInBytes(data.length).withRecordCount(1).build();
  }

  private int written = 0;

  /** Names sort in the order of writing, which keeps the seeded choices the same on every run. */
  private String put(String folder, String ending, byte[] content) throws IOException {
    String path = String.format("%s/%s%04d-%s%s", table.location(), folder, written++, UUID.randomUUID(), ending);
    try (var stream = table.io().newOutputFile(path).createOrOverwrite()) {
      stream.write(content);
    }
    return path;
  }

  private <T> T pick(List<T> items) {
    return items.get(random.nextInt(items.size()));
  }
}
