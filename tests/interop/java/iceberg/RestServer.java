import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.URLDecoder;
import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.Map;
import org.apache.iceberg.catalog.Namespace;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.exceptions.CommitFailedException;
import org.apache.iceberg.exceptions.NoSuchNamespaceException;
import org.apache.iceberg.exceptions.NoSuchTableException;
import org.apache.iceberg.exceptions.NotAuthorizedException;
import org.apache.iceberg.jdbc.JdbcCatalog;
import org.apache.iceberg.rest.CatalogHandlers;
import org.apache.iceberg.rest.RESTCatalogProperties.SnapshotMode;
import org.apache.iceberg.rest.credentials.ImmutableCredential;
import org.apache.iceberg.rest.requests.UpdateTableRequest;
import org.apache.iceberg.rest.responses.ConfigResponse;
import org.apache.iceberg.rest.responses.ErrorResponse;
import org.apache.iceberg.rest.responses.LoadTableResponse;

/** Iceberg's CatalogHandlers over a JDBC catalog on the test MinIO. Unlike the stock server, it binds to loopback only. */
class RestServer {
  private static final String TOKEN = "issued-token";

  final JdbcCatalog catalog = new JdbcCatalog();
  private final Map<String, String> storage = Map.of(
      "s3.endpoint", System.getenv("AWS_ENDPOINT_URL"), "s3.path-style-access", "true", "client.region", "us-east-1",
      "s3.access-key-id", System.getenv("AWS_ACCESS_KEY_ID"), "s3.secret-access-key", System.getenv("AWS_SECRET_ACCESS_KEY"));
  private final String secret;
  private final ObjectMapper mapper;
  private final HttpServer server = HttpServer.create(new InetSocketAddress("127.0.0.1", 0), 0);

  RestServer(JsonNode request) throws Exception {
    secret = request.get("secret").asText();
    Map<String, String> properties = new HashMap<>(storage);
    properties.putAll(Map.of("uri", "jdbc:sqlite:" + request.get("database").asText(), "clients", "1",
        "warehouse", request.get("warehouse").asText(), "io-impl", "org.apache.iceberg.aws.s3.S3FileIO"));
    catalog.initialize("test", properties);
    var makeMapper = Class.forName("org.apache.iceberg.rest.RESTObjectMapper").getDeclaredMethod("mapper");
    makeMapper.setAccessible(true);
    mapper = (ObjectMapper) makeMapper.invoke(null);
    server.createContext("/", this::handle);
    server.start();
  }

  String url() { return "http://127.0.0.1:" + server.getAddress().getPort(); }

  private void handle(HttpExchange exchange) throws IOException {
    int status = 200;
    Object reply;
    try {
      reply = route(exchange);
    } catch (RuntimeException failure) {
      status = Map.<Class<?>, Integer>of(NotAuthorizedException.class, 401, NoSuchTableException.class, 404,
          NoSuchNamespaceException.class, 404, CommitFailedException.class, 409).getOrDefault(failure.getClass(), 500);
      reply = ErrorResponse.builder().responseCode(status).withType(failure.getClass().getSimpleName()).withMessage(failure.toString()).build();
    }
    byte[] body = mapper.writeValueAsBytes(reply);
    exchange.getResponseHeaders().set("Content-Type", "application/json");
    exchange.sendResponseHeaders(status, body.length);
    try (var stream = exchange.getResponseBody()) {
      stream.write(body);
    }
  }

  /** Lists come one item to a page. */
  private Object route(HttpExchange exchange) throws IOException {
    String body = new String(exchange.getRequestBody().readAllBytes(), StandardCharsets.UTF_8);
    String path = exchange.getRequestURI().getPath();
    if (path.equals("/v1/oauth/tokens") && secret.equals(fields(body).get("client_secret"))) {
      return Map.of("access_token", TOKEN, "token_type", "bearer");
    }
    if (!("Bearer " + TOKEN).equals(exchange.getRequestHeaders().getFirst("Authorization"))) {
      throw new NotAuthorizedException("not signed in");
    }
    if (path.equals("/v1/config")) {
      return ConfigResponse.builder().withOverride("prefix", "lake").build();
    }
    Map<String, String> query = fields(exchange.getRequestURI().getRawQuery());
    String page = query.getOrDefault("pageToken", "");
    String[] parts = path.substring("/v1/lake/".length()).split("/");
    if (parts.length == 1) {
      return CatalogHandlers.listNamespaces(catalog, namespace(query.get("parent")), page, "1");
    }
    if (parts.length == 3) {
      return CatalogHandlers.listTables(catalog, namespace(parts[1]), page, "1");
    }
    TableIdentifier table = TableIdentifier.of(namespace(parts[1]), parts[3]);
    LoadTableResponse loaded = exchange.getRequestMethod().equals("POST")
        ? CatalogHandlers.updateTable(catalog, table, mapper.readValue(body, UpdateTableRequest.class))
        : CatalogHandlers.loadTable(catalog, table, "refs".equals(query.get("snapshots")) ? SnapshotMode.REFS : SnapshotMode.ALL);
    return LoadTableResponse.builder().withTableMetadata(loaded.tableMetadata())
        .addCredential(ImmutableCredential.builder().prefix(loaded.tableMetadata().location()).config(storage).build()).build();
  }

  private static Namespace namespace(String joined) {
    return joined == null ? Namespace.empty() : Namespace.of(joined.split("\u001f"));
  }

  private static Map<String, String> fields(String form) {
    Map<String, String> fields = new HashMap<>();
    for (String pair : form == null ? new String[0] : form.split("&")) {
      String[] sides = pair.split("=", 2);
      fields.put(sides[0], sides.length == 2 ? URLDecoder.decode(sides[1], StandardCharsets.UTF_8) : "");
    }
    return fields;
  }
}
