import java.io.File;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.Files;
import org.apache.iceberg.LocationProviders;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableMetadataParser;
import org.apache.iceberg.TableOperations;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.io.LocationProvider;
import org.apache.iceberg.io.OutputFile;

/** A table whose commits stay in memory, for dry runs and for writing many snapshots quickly. */
class MemoryOperations implements TableOperations {
  /** Plain local files, which spares Java the cost of Hadoop's file system and its checksums. */
  static final FileIO LOCAL = new FileIO() {
    public InputFile newInputFile(String path) { return Files.localInput(path); }
    public OutputFile newOutputFile(String path) { return Files.localOutput(path); }
    public void deleteFile(String path) { new File(path).delete(); }
  };

  private final FileIO io;
  private TableMetadata current;

  MemoryOperations(TableMetadata current, FileIO io) {
    this.current = current;
    this.io = io;
  }

  static MemoryOperations open(String metadataFile) {
    return new MemoryOperations(TableMetadataParser.read(LOCAL, metadataFile), LOCAL);
  }

  Table table() { return new BaseTable(this, current.location()); }

  /** Writes the current state as version 1 of a path table. */
  void save() {
    TableMetadataParser.write(current, io.newOutputFile(metadataFileLocation("v1.metadata.json")));
  }

  public TableMetadata current() { return current; }
  public TableMetadata refresh() { return current; }
  public void commit(TableMetadata base, TableMetadata next) { current = TableMetadata.buildFrom(next).discardChanges().build(); }
  public FileIO io() { return io; }
  public String metadataFileLocation(String name) { return current.location() + "/metadata/" + name; }
  public LocationProvider locationProvider() { return LocationProviders.locationsFor(current.location(), current.properties()); }
}
