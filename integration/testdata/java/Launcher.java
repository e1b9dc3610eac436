import com.fasterxml.jackson.annotation.JsonAutoDetect;
import com.fasterxml.jackson.annotation.PropertyAccessor;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.PropertyNamingStrategies;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.lang.reflect.Field;
import java.net.InetSocketAddress;
import java.net.URLDecoder;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.catalog.Namespace;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.exceptions.AlreadyExistsException;
import org.apache.iceberg.exceptions.CommitFailedException;
import org.apache.iceberg.exceptions.NamespaceNotEmptyException;
import org.apache.iceberg.inmemory.InMemoryCatalog;
import org.apache.iceberg.rest.CatalogHandlers;
import org.apache.iceberg.rest.RESTSerializers;
import org.apache.iceberg.rest.requests.CommitTransactionRequest;
import org.apache.iceberg.rest.requests.CreateNamespaceRequest;
import org.apache.iceberg.rest.requests.CreateTableRequest;
import org.apache.iceberg.rest.requests.RenameTableRequest;
import org.apache.iceberg.rest.requests.UpdateNamespacePropertiesRequest;
import org.apache.iceberg.rest.requests.UpdateTableRequest;

/**
 * Serves the REST protocol with Iceberg's own CatalogHandlers, one request at a time. The arguments are a port and a
 * folder. Each prefix is a catalog of its own, which is empty at its first request.
 *
 * <p>One route is not the protocol's: GET .../tables/NAME/rows gives the rows that the library reads.
 */
public class Launcher {
  private static final ObjectMapper JSON = new ObjectMapper();

  private final InMemoryCatalog catalog = new InMemoryCatalog();
  private final Views views;

  public static void main(String[] arguments) throws IOException {
    System.setProperty("sun.net.httpserver.nodelay", "true");
    JSON.setVisibility(PropertyAccessor.FIELD, JsonAutoDetect.Visibility.ANY);
    JSON.setPropertyNamingStrategy(PropertyNamingStrategies.KEBAB_CASE);
    JSON.disable(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES);
    RESTSerializers.registerAll(JSON);

    Map<String, Launcher> catalogs = new HashMap<>();
    HttpServer server = HttpServer.create(new InetSocketAddress("127.0.0.1", Integer.parseInt(arguments[0])), 0);
    server.createContext("/v1/config", exchange -> {
      reply(exchange, 200, Map.of("defaults", Map.of("view-endpoints-supported", "true"), "overrides", Map.of()));
    });
    server.createContext("/v1/", exchange -> {
      List<String> path = new ArrayList<>();
      for (String segment : exchange.getRequestURI().getRawPath().substring("/v1/".length()).split("/")) {
        path.add(URLDecoder.decode(segment, StandardCharsets.UTF_8));
      }
      Launcher launcher = catalogs.computeIfAbsent(path.remove(0), prefix -> new Launcher(arguments[1] + "/" + prefix));
      launcher.serve(exchange, path);
    });
    server.start();
  }

  private Launcher(String warehouse) {
    catalog.initialize("test", Map.of("warehouse", warehouse));
    views = new Views(catalog, warehouse);
    // The catalog offers no way to choose where its files go.
    try {
      Field files = InMemoryCatalog.class.getDeclaredField("io");
      files.setAccessible(true);
      files.set(catalog, new LocalFiles());
    } catch (ReflectiveOperationException failure) {
      throw new IllegalStateException(failure);
    }
  }

  private void serve(HttpExchange exchange, List<String> path) throws IOException {
    byte[] body = exchange.getRequestBody().readAllBytes();
    String query = exchange.getRequestURI().getQuery();
    try {
      Object answer = route(new Request(exchange.getRequestMethod(), query == null ? "" : query, body), path);
      reply(exchange, answer == null ? 204 : 200, answer);
    } catch (Exception | LinkageError failure) {
      int status = statusOf(failure);
      Object error = Map.of("code", status, "type", failure.getClass().getSimpleName(), "message", String.valueOf(failure.getMessage()));
      reply(exchange, status, Map.of("error", error));
    }
  }

  private static int statusOf(Throwable failure) {
    if (failure.getClass().getSimpleName().startsWith("NoSuch")) {
      return 404;
    }
    boolean conflicts = failure instanceof CommitFailedException
        || failure instanceof AlreadyExistsException
        || failure instanceof NamespaceNotEmptyException;
    return conflicts ? 409 : 400;
  }

  private static void reply(HttpExchange exchange, int status, Object answer) throws IOException {
    try (exchange) {
      if (answer == null) {
        exchange.sendResponseHeaders(status, -1);
        return;
      }
      byte[] text = JSON.writeValueAsBytes(answer);
      exchange.sendResponseHeaders(status, text.length);
      exchange.getResponseBody().write(text);
    }
  }

  private record Request(String method, String query, byte[] body) {
    <T> T as(Class<T> type) throws IOException {
      return JSON.readValue(body, type);
    }
  }

  /** Returns null for an answer with no body. */
  private Object route(Request request, List<String> path) throws IOException {
    switch (request.method() + " " + String.join("/", path)) {
      case "GET namespaces":
        Namespace parent = request.query().isEmpty() ? Namespace.empty() : namespace(request.query().substring("parent=".length()));
        return CatalogHandlers.listNamespaces(catalog, parent);
      case "POST namespaces":
        return CatalogHandlers.createNamespace(catalog, request.as(CreateNamespaceRequest.class));
      case "POST tables/rename":
        RenameTableRequest renaming = request.as(RenameTableRequest.class);
        views.requireFree(renaming.destination());
        CatalogHandlers.renameTable(catalog, renaming);
        return null;
      case "POST views/rename":
        views.rename(request.as(RenameTableRequest.class));
        return null;
      case "POST transactions/commit":
        commitTogether(request.as(CommitTransactionRequest.class).tableChanges());
        return null;
      default:
        return routeInNamespace(request, namespace(path.get(1)), path.subList(2, path.size()));
    }
  }

  private static Namespace namespace(String levels) {
    return Namespace.of(levels.split("\u001f"));
  }

  private Object routeInNamespace(Request request, Namespace namespace, List<String> path) throws IOException {
    if (path.size() > 1) {
      TableIdentifier name = TableIdentifier.of(namespace, path.get(1));
      if (path.size() > 2) {
        return Rows.of(catalog.loadTable(name));
      }
      return path.get(0).equals("tables") ? routeToTable(request, name) : routeToView(request, name);
    }
    switch (request.method() + " " + String.join("", path)) {
      case "GET ":
        return CatalogHandlers.loadNamespace(catalog, namespace);
      case "DELETE ":
        CatalogHandlers.dropNamespace(catalog, namespace);
        return null;
      case "POST properties":
        return CatalogHandlers.updateNamespaceProperties(catalog, namespace, request.as(UpdateNamespacePropertiesRequest.class));
      case "GET tables":
        return CatalogHandlers.listTables(catalog, namespace);
      case "POST tables":
        CreateTableRequest creation = request.as(CreateTableRequest.class);
        views.requireFree(TableIdentifier.of(namespace, creation.name()));
        if (creation.stageCreate()) {
          return CatalogHandlers.stageTableCreate(catalog, namespace, creation);
        }
        return CatalogHandlers.createTable(catalog, namespace, creation);
      case "GET views":
        return Map.of("identifiers", views.list(namespace));
      case "POST views":
        return views.create(namespace, request.as(JsonNode.class));
      default:
        throw new IllegalArgumentException("there is no such route");
    }
  }

  private Object routeToTable(Request request, TableIdentifier name) throws IOException {
    if (request.method().equals("GET")) {
      return CatalogHandlers.loadTable(catalog, name);
    }
    if (request.method().equals("POST")) {
      return CatalogHandlers.updateTable(catalog, name, request.as(UpdateTableRequest.class));
    }
    // No file is purged: a real server does that later, when running queries have ended.
    CatalogHandlers.dropTable(catalog, name);
    return null;
  }

  private Object routeToView(Request request, TableIdentifier name) throws IOException {
    if (request.method().equals("GET")) {
      return views.load(name);
    }
    if (request.method().equals("POST")) {
      return views.update(name, request.as(JsonNode.class));
    }
    views.drop(name);
    return null;
  }

  /** Tries every change before it makes any. No other request can come in between. */
  private void commitTogether(List<UpdateTableRequest> changes) {
    for (UpdateTableRequest change : changes) {
      TableMetadata current = ((BaseTable) catalog.loadTable(change.identifier())).operations().current();
      change.requirements().forEach(requirement -> requirement.validate(current));
      TableMetadata.Builder trial = TableMetadata.buildFrom(current);
      change.updates().forEach(update -> update.applyTo(trial));
      trial.build();
    }
    for (UpdateTableRequest change : changes) {
      CatalogHandlers.updateTable(catalog, change.identifier(), change);
    }
  }
}
