import java.io.IOException;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.util.*;
import org.apache.iceberg.*;
import org.apache.iceberg.expressions.Expression;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.expressions.Literal;
import org.apache.iceberg.transforms.Transforms;
import org.apache.iceberg.types.Comparators;
import org.apache.iceberg.types.Conversions;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;

/** Writes a seeded table with evolving specs, promoted columns and deletes, and plans random filters on it. */
class RandomScans {
  private record Column(String name, String type, String transforms, String values) {}

  /** `mayDiffer` marks a filter on which Dredge is documented to keep more files. */
  private record Filter(String sql, Expression expression, boolean mayDiffer) {}

  private static final String TIMES = "1968-12-31T23:00:00 1969-12-31T23:59:59 1970-01-01T00:00:00 2024-01-31T23:30:00 2024-02-01T00:00:00 2024-02-01T01:00:00";
  private static final String PERIODS = "identity bucket[3] year month day hour";
  private static final List<Column> COLUMNS = List.of(
      new Column("i", "int", "identity bucket[3] truncate[10]", "-11 -10 -1 0 9 10 34"),
      new Column("l", "long", "identity bucket[5] truncate[100]", "-5000000000 -1 0 99 100 5000000000"),
      new Column("s", "string", "identity bucket[3] truncate[2]", "a ab abc abd b \u00e9\u00e9\u2022 iceberg"),
      new Column("m", "decimal(9,2)", "identity bucket[3] truncate[50]", "-327.69 -0.01 0.00 0.49 0.50 14.20"),
      new Column("d", "date", "identity bucket[3] year month day", "1968-12-31 1969-12-31 1970-01-01 2024-01-31 2024-02-01"),
      new Column("t", "time", "identity bucket[2]", "00:00:00 12:00:00.5 23:59:59"),
      new Column("ts", "timestamp", PERIODS, TIMES),
      new Column("tz", "timestamptz", PERIODS, TIMES.replace(" ", "+01:00 ") + "+00:00"),
      new Column("b", "boolean", "identity", "false true"),
      new Column("f", "float", "identity", "-2.5 0.25 3.0 64.0"),
      new Column("x", "double", "identity", "-2.5 0.1 3.0 NaN"),
      new Column("raw", "binary", "identity bucket[3] truncate[1]", "00 7fff 80 80ff ff"),
      new Column("fix", "fixed[2]", "bucket[3]", "0000 7fff 8000"),
      new Column("u", "uuid", "bucket[3]", "10000000-0000-0000-9000-000000000000 f79c3e09-677c-4bbd-a479-3f349cb785e7"),
      new Column("ns", "timestamp_ns", PERIODS, TIMES + ".000000001"));

  private final Random random;
  private final int version;
  private final List<Column> columns;
  private final MemoryOperations operations;
  private final Table table;
  private int files = 0;

  RandomScans(String location, int seed) {
    random = new Random(seed * 7919L);
    version = 1 + seed % 3;
    columns = COLUMNS.subList(0, COLUMNS.size() - (version == 3 ? 0 : 1));
    List<Types.NestedField> fields = new ArrayList<>();
    columns.forEach(column -> fields.add(Types.NestedField.optional(fields.size() + 1, column.name, Types.fromPrimitiveString(column.type))));
    String codec = List.of("gzip", "snappy", "zstd", "uncompressed").get(seed % 4);
    var properties = Map.of("format-version", "" + version, "write.avro.compression-codec", codec, "write.manifest.compression-codec", codec);
    operations = new MemoryOperations(TableMetadata.newTableMetadata(new Schema(fields), PartitionSpec.unpartitioned(), location, properties), MemoryOperations.LOCAL);
    table = operations.table();
    for (int round = 0; round < 4; round++) {
      writeFiles();
      if (round == 2) {
        table.updateSchema().updateColumn("i", Types.LongType.get()).updateColumn("f", Types.DoubleType.get()).updateColumn("m", Types.DecimalType.of(20, 2)).commit();
      }
      changeSpec(columns.get((seed * 3 + round) % columns.size()), round);
    }
    operations.save();
  }

  List<Map<String, Object>> plans(int count) throws IOException {
    List<Map<String, Object>> plans = new ArrayList<>();
    Table saved = MemoryOperations.open(operations.metadataFileLocation("v1.metadata.json")).table();
    while (plans.size() < count) {
      Filter filter = filter(plans.size() % 3);
      Map<String, List<String>> kept = new TreeMap<>();
      try (var tasks = saved.newScan().filter(filter.expression).planFiles()) {
        tasks.forEach(task -> kept.put(task.file().location(), task.deletes().stream().map(DeleteFile::location).sorted().toList()));
      }
      plans.add(Map.of("sql", filter.sql, "files", kept, "may_differ", filter.mayDiffer));
    }
    return plans;
  }

  private void changeSpec(Column column, int round) {
    UpdatePartitionSpec update = table.updateSpec();
    if (round == 2) {
      update.removeField("p0");
    }
    update.addField("p" + round, Expressions.transform(column.name, Transforms.fromString(pick(column.transforms)))).commit();
  }

  private void writeFiles() {
    List<DataFile> added = new ArrayList<>();
    for (int commit = 0; commit < 3; commit++) {
      AppendFiles append = table.newFastAppend();
      for (int i = 0; i < 3; i++) {
        added.add(dataFile());
        append.appendFile(added.get(added.size() - 1));
      }
      append.commit();
    }
    table.newDelete().deleteFile(added.get(8)).commit();
    if (version > 1) {
      DataFile target = added.get(0);
      var positions = deleteFile(target).ofPositionDeletes();
      if (version == 3) {
        positions.withFormat(FileFormat.PUFFIN).withContentOffset(4).withContentSizeInBytes(6);
      }
      if (version == 3 || random.nextBoolean()) {
        positions.withReferencedDataFile(target.location());
      }
      var keys = deleteFile(added.get(1)).ofEqualityDeletes(2).withMetrics(metrics(List.of(row(), row()), List.of(columns.get(1))));
      table.newRowDelta().addDeletes(positions.build()).addDeletes(keys.build()).addRows(dataFile()).commit();
    }
  }

  private FileMetadata.Builder deleteFile(DataFile beside) {
    return FileMetadata.deleteFileBuilder(table.spec()).withPath(nextPath()).withFileSizeInBytes(10).withRecordCount(1).withPartition(beside.partition());
  }

  private String nextPath() { return table.location() + "/data/" + files++ + ".parquet"; }

  @SuppressWarnings({"unchecked", "rawtypes"})
  private DataFile dataFile() {
    Map<String, Object> first = row();
    Map<String, Object> second = row();
    PartitionData partition = new PartitionData(table.spec().partitionType());
    for (int i = 0; i < table.spec().fields().size(); i++) {
      PartitionField field = table.spec().fields().get(i);
      Types.NestedField source = table.schema().findField(field.sourceId());
      second.put(source.name(), first.get(source.name()));
      partition.set(i, ((org.apache.iceberg.transforms.Transform) field.transform()).bind(source.type()).apply(first.get(source.name())));
    }
    Metrics metrics = random.nextInt(3) == 0 ? new Metrics(2) : metrics(List.of(first, second), columns);
    return DataFiles.builder(table.spec()).withPath(nextPath()).withFileSizeInBytes(10).withPartition(partition).withMetrics(metrics).build();
  }

  private Map<String, Object> row() {
    Map<String, Object> row = new HashMap<>();
    columns.forEach(column -> row.put(column.name, random.nextInt(6) == 0 ? null : value(column, pick(column.values))));
    return row;
  }

  private Metrics metrics(List<Map<String, Object>> rows, List<Column> measured) {
    Map<Integer, Long> values = new HashMap<>(), nulls = new HashMap<>(), nans = new HashMap<>();
    Map<Integer, ByteBuffer> lower = new HashMap<>(), upper = new HashMap<>();
    for (Column column : measured) {
      Types.NestedField field = table.schema().findField(column.name);
      List<Object> present = rows.stream().map(row -> row.get(column.name)).filter(Objects::nonNull).toList();
      List<Object> ordered = present.stream().filter(value -> !value.equals(Double.NaN)).sorted(Comparators.forType(field.type().asPrimitiveType())).toList();
      values.put(field.fieldId(), (long) rows.size());
      nulls.put(field.fieldId(), (long) rows.size() - present.size());
      if (column.type.equals("float") || column.type.equals("double")) {
        nans.put(field.fieldId(), (long) present.size() - ordered.size());
      }
      if (!ordered.isEmpty()) {
        lower.put(field.fieldId(), Conversions.toByteBuffer(field.type(), ordered.get(0)));
        upper.put(field.fieldId(), Conversions.toByteBuffer(field.type(), ordered.get(ordered.size() - 1)));
      }
    }
    return new Metrics((long) rows.size(), null, values, nulls, nans, lower, upper);
  }

  private Object value(Column column, String text) {
    Type type = table.schema().findType(column.name);
    return switch (type.typeId()) {
      case BINARY, FIXED -> ByteBuffer.wrap(HexFormat.of().parseHex(text));
      case DECIMAL -> new BigDecimal(text);
      case DATE, TIME, TIMESTAMP, TIMESTAMP_NANO -> Literal.of(text).to(type).value();
      default -> Conversions.fromPartitionString(type, text);
    };
  }

  private Filter filter(int depth) {
    if (depth == 0) {
      return leaf();
    }
    Filter left = filter(depth - 1), right = filter(depth - 1);
    boolean mayDiffer = left.mayDiffer || right.mayDiffer;
    return switch (random.nextInt(3)) {
      case 0 -> new Filter("NOT (" + left.sql + ")", Expressions.not(left.expression), left.mayDiffer);
      case 1 -> new Filter("(" + left.sql + " AND " + right.sql + ")", Expressions.and(left.expression, right.expression), mayDiffer);
      default -> new Filter("(" + left.sql + " OR " + right.sql + ")", Expressions.or(left.expression, right.expression), mayDiffer);
    };
  }

  private Filter leaf() {
    List<PartitionField> fields = table.spec().fields();
    Column column = columns.get(random.nextBoolean() ? random.nextInt(columns.size()) : fields.get(random.nextInt(fields.size())).sourceId() - 1);
    String name = column.name, text = pick(column.values), other = pick(column.values);
    if (text.equals("NaN") || other.equals("NaN")) {
      return new Filter(name + " IS NAN", Expressions.isNaN(name), false);
    }
    String quote = name.equals("raw") || name.equals("fix") ? "X'" : "'";
    String literal = quote + text + "'";
    Object a = name.equals("ns") ? text : value(column, text), b = name.equals("ns") ? other : value(column, other);
    boolean mayDiffer = name.equals("x") || name.equals("u");
    // Java orders UUIDs in its own way, so only equality means the same to both.
    return switch (name.equals("u") ? 4 + random.nextInt(4) : random.nextInt(name.equals("s") ? 10 : 8)) {
      case 0 -> new Filter(name + " < " + literal, Expressions.lessThan(name, a), mayDiffer);
      case 1 -> new Filter(name + " <= " + literal, Expressions.lessThanOrEqual(name, a), mayDiffer);
      case 2 -> new Filter(name + " > " + literal, Expressions.greaterThan(name, a), mayDiffer);
      case 3 -> new Filter(name + " >= " + literal, Expressions.greaterThanOrEqual(name, a), mayDiffer);
      case 4 -> new Filter(name + " = " + literal, Expressions.equal(name, a), mayDiffer);
      case 5 -> new Filter(name + " != " + literal, Expressions.notEqual(name, a), mayDiffer);
      case 6 -> new Filter(name + " IN (" + literal + ", " + quote + other + "')", Expressions.in(name, a, b), mayDiffer);
      case 7 -> new Filter(name + " IS NULL", Expressions.isNull(name), false);
      default -> new Filter(name + " LIKE '" + text + "%'", Expressions.startsWith(name, text), false);
    };
  }

  private String pick(String words) {
    String[] choices = words.split(" ");
    return choices[random.nextInt(choices.length)];
  }
}
