import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.util.RawValue;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.apache.iceberg.MetadataUpdateParser;
import org.apache.iceberg.SchemaParser;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.catalog.Namespace;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.exceptions.AlreadyExistsException;
import org.apache.iceberg.exceptions.NoSuchViewException;
import org.apache.iceberg.rest.requests.RenameTableRequest;
import org.apache.iceberg.util.JsonUtil;
import org.apache.iceberg.view.ViewMetadata;
import org.apache.iceberg.view.ViewMetadataParser;
import org.apache.iceberg.view.ViewVersionParser;

/** Keeps a catalog's views. Iceberg 1.4 has no handlers for them, but its code parses, checks and updates each one. */
class Views {
  private record Stored(ViewMetadata metadata, String file) {}

  private final Map<TableIdentifier, Stored> views = new HashMap<>();
  private final Catalog tables;
  private final String warehouse;

  Views(Catalog tables, String warehouse) {
    this.tables = tables;
    this.warehouse = warehouse;
  }

  void requireFree(TableIdentifier name) {
    if (views.containsKey(name) || tables.tableExists(name)) {
      throw new AlreadyExistsException("%s exists", name);
    }
  }

  private Stored find(TableIdentifier name) {
    if (!views.containsKey(name)) {
      throw new NoSuchViewException("%s is no view", name);
    }
    return views.get(name);
  }

  List<TableIdentifier> list(Namespace namespace) {
    return views.keySet().stream().filter(name -> name.namespace().equals(namespace)).toList();
  }

  Object load(TableIdentifier name) {
    Stored view = find(name);
    return Map.of("metadata-location", view.file(), "metadata", new RawValue(ViewMetadataParser.toJson(view.metadata())));
  }

  Object create(Namespace namespace, JsonNode request) {
    TableIdentifier name = TableIdentifier.of(namespace, request.get("name").asText());
    requireFree(name);
    ViewMetadata.Builder view = ViewMetadata.builder();
    view.setLocation(warehouse + "/" + UUID.randomUUID());
    view.setProperties(JsonUtil.getStringMap("properties", request));
    view.setCurrentVersion(ViewVersionParser.fromJson(request.get("view-version")), SchemaParser.fromJson(request.get("schema")));
    return store(name, view.build());
  }

  Object update(TableIdentifier name, JsonNode request) {
    ViewMetadata.Builder view = ViewMetadata.buildFrom(find(name).metadata());
    JsonNode addedSchemaId = null;
    for (JsonNode update : request.get("updates")) {
      if (update.has("schema")) {
        addedSchemaId = update.get("schema").get("schema-id");
      }
      // The protocol's -1 for the schema that was just added is newer than the library.
      if (update.at("/view-version/schema-id").asInt() == -1) {
        ((ObjectNode) update.get("view-version")).set("schema-id", addedSchemaId);
      }
      MetadataUpdateParser.fromJson(update).applyTo(view);
    }
    return store(name, view.build());
  }

  private Object store(TableIdentifier name, ViewMetadata metadata) {
    // Parsing it again leaves out the list of changes, as reading it from a file would.
    ViewMetadata parsed = ViewMetadataParser.fromJson(ViewMetadataParser.toJson(metadata));
    views.put(name, new Stored(parsed, metadata.location() + "/metadata/" + UUID.randomUUID() + ".metadata.json"));
    return load(name);
  }

  void rename(RenameTableRequest request) {
    Stored view = find(request.source());
    requireFree(request.destination());
    views.remove(request.source());
    views.put(request.destination(), view);
  }

  void drop(TableIdentifier name) {
    find(name);
    views.remove(name);
  }
}
