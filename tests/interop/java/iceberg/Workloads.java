import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.*;
import org.apache.iceberg.*;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.types.Conversions;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;

/** The benchmarks' tables as Java writes them, and Java's times on them. They match benchmarks/peers/iceberg_tables.py. */
class Workloads {
  private static final List<Type> TYPES = List.of(Types.LongType.get(), Types.IntegerType.get(), Types.DoubleType.get(), Types.StringType.get());
  private static final int COLUMNS = 16;

  private static MemoryOperations create(String location) {
    List<Types.NestedField> fields = new ArrayList<>();
    for (int i = 0; i < COLUMNS; i++) {
      fields.add(Types.NestedField.optional(i + 1, "c" + i, TYPES.get(i % 4)));
    }
    Schema schema = new Schema(fields);
    PartitionSpec spec = PartitionSpec.builderFor(schema).identity("c1").build();
    var properties = Map.of("format-version", "2", "commit.manifest-merge.enabled", "false");
    return new MemoryOperations(TableMetadata.newTableMetadata(schema, spec, location, properties), MemoryOperations.LOCAL);
  }

  /** Column c0 has one of a hundred ranges, so that c0 = 4200 keeps 1% of the files of every manifest. */
  private static DataFile file(Table table, int partition, int number, Random random) {
    Map<Integer, Long> sizes = new HashMap<>(), values = new HashMap<>(), nulls = new HashMap<>(), nans = new HashMap<>();
    Map<Integer, ByteBuffer> lower = new HashMap<>(), upper = new HashMap<>();
    long records = 100_000 + random.nextInt(100_000);
    for (int i = 0; i < COLUMNS; i++) {
      int low = i == 0 ? number % 100 * 100 : random.nextInt(1_000_000_000);
      sizes.put(i + 1, 100_000L + random.nextInt(900_000));
      values.put(i + 1, records);
      nulls.put(i + 1, (long) random.nextInt(100));
      if (i % 4 == 2) {
        nans.put(i + 1, 0L);
      }
      lower.put(i + 1, bound(i, i == 1 ? partition : low));
      upper.put(i + 1, bound(i, i == 1 ? partition : low + 99));
    }
    String path = String.format("%s/data/c1=%d/00000-%d-%s.parquet", table.location(), partition, number, new UUID(random.nextLong(), random.nextLong()));
    return DataFiles.builder(table.spec()).withPath(path).withPartitionPath("c1=" + partition).withFileSizeInBytes(8_000_000)
        .withSplitOffsets(List.of(4L)).withMetrics(new Metrics(records, sizes, values, nulls, nans, lower, upper)).build();
  }

  private static ByteBuffer bound(int column, int number) {
    Object value = List.of((long) number, number, number / 7.0, "value-" + (1_000_000_000 + number)).get(column % 4);
    return Conversions.toByteBuffer(TYPES.get(column % 4), value);
  }

  /** Each manifest has 1,000 files of one partition. */
  static int writeForScan(String location, int manifests) {
    MemoryOperations operations = create(location);
    Table table = operations.table();
    Random random = new Random(1);
    AppendFiles append = table.newFastAppend();
    for (int partition = 0; partition < manifests; partition++) {
      var output = table.io().newOutputFile(operations.metadataFileLocation(UUID.randomUUID() + "-m0.avro"));
      ManifestWriter<DataFile> writer = ManifestFiles.write(2, table.spec(), output, null);
      try (writer) {
        for (int number = 0; number < 1000; number++) {
          writer.add(file(table, partition, number, random));
        }
      } catch (IOException failure) {
        throw new java.io.UncheckedIOException(failure);
      }
      append.appendManifest(writer.toManifestFile());
    }
    append.commit();
    operations.save();
    return manifests * 1000;
  }

  /** 1,000 commits, each adding a partition of 200 empty files and dropping the one from 500 commits before. */
  static int writeForExpiry(String location) throws IOException {
    MemoryOperations operations = create(location);
    Table table = operations.table();
    Random random = new Random(1);
    for (int commit = 0; commit < 1000; commit++) {
      if (commit == 999) {
        operations.save();
        table = IcebergReference.load(location);
      }
      OverwriteFiles overwrite = table.newOverwrite().overwriteByRowFilter(Expressions.equal("c1", commit - 500));
      new java.io.File(location + "/data/c1=" + commit).mkdirs();
      for (int number = 0; number < 200; number++) {
        DataFile file = file(table, commit, number, random);
        new java.io.File(file.location()).createNewFile();
        overwrite.addFile(file);
      }
      overwrite.commit();
    }
    return 200_000;
  }

  static Map<String, Object> timeScan(String metadataFile) throws IOException {
    long started = System.nanoTime();
    List<String> paths = new ArrayList<>();
    try (var tasks = MemoryOperations.open(metadataFile).table().newScan().filter(Expressions.equal("c0", 4200)).planFiles()) {
      tasks.forEach(task -> paths.add(task.file().location()));
    }
    return Map.of("seconds", (System.nanoTime() - started) / 1e9, "paths", paths);
  }

  /** Its commit stays in memory and its deletes are only collected, so this is the time to plan. */
  static Map<String, Object> timeExpiry(String metadataFile) throws ReflectiveOperationException {
    long started = System.nanoTime();
    ExpireSnapshots expiry = MemoryOperations.open(metadataFile).table().expireSnapshots();
    Set<String> paths = Maintenance.filesExpiredBy(expiry.expireOlderThan(System.currentTimeMillis()).retainLast(100));
    return Map.of("seconds", (System.nanoTime() - started) / 1e9, "paths", paths);
  }
}
