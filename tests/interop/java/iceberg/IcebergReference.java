import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.util.Map;
import org.apache.hadoop.conf.Configuration;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.hadoop.HadoopTables;
import org.apache.iceberg.types.Types;

/** Iceberg's Java library as a service: one JSON request on each line of input, one reply on each of output. */
public class IcebergReference {
  static final ObjectMapper JSON = new ObjectMapper();
  static final HadoopTables PATH_TABLES = new HadoopTables(new Configuration());
  private static RestServer server;

  public static void main(String[] arguments) throws Exception {
    var input = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    var output = new PrintStream(System.out, true, StandardCharsets.UTF_8);
    int status = 0;
    try {
      for (String line = input.readLine(); line != null; line = input.readLine()) {
        output.println(JSON.writeValueAsString(answer(JSON.readTree(line))));
      }
    } catch (Throwable failure) {
      failure.printStackTrace();
      status = 1;
    }
    System.exit(status);
  }

  private static Object answer(JsonNode request) throws Exception {
    String name = request.path("table").asText();
    int count = request.path("count").asInt();
    return switch (request.get("do").asText()) {
      case "serve" -> (server = new RestServer(request)).url();
      case "create" -> create(name, new Schema(Types.NestedField.optional(1, "id", Types.LongType.get())),
          Map.of("format-version", request.get("version").asText())).location();
      case "random_scans" -> new RandomScans(name, request.get("seed").asInt()).plans(count);
      case "random_history" -> new RandomHistory(name, request).write(count);
      case "expiry" -> Maintenance.expiry(load(name), request);
      case "read_all" -> Maintenance.readAll(load(name));
      case "append" -> new RandomHistory(load(name), request).append(count);
      case "write_scan_workload" -> Workloads.writeForScan(name, count);
      case "write_expiry_workload" -> Workloads.writeForExpiry(name);
      case "time_scan" -> Workloads.timeScan(name);
      case "time_expiry" -> Workloads.timeExpiry(name);
      default -> throw new IllegalArgumentException(request.toString());
    };
  }

  /** A name is a folder, or else a table of the REST server. */
  static Table load(String name) {
    return name.startsWith("/") ? PATH_TABLES.load(name) : server.catalog.loadTable(TableIdentifier.parse(name));
  }

  static Table create(String name, Schema schema, Map<String, String> properties) {
    PartitionSpec spec = PartitionSpec.unpartitioned();
    return name.startsWith("/")
        ? PATH_TABLES.create(schema, spec, properties, name)
        : server.catalog.createTable(TableIdentifier.parse(name), schema, spec, properties);
  }
}
