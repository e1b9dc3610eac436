import java.io.File;
import org.apache.iceberg.Files;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.io.OutputFile;

/** Gives the library the local disk, without Hadoop's file systems. */
class LocalFiles implements FileIO {
  private static File at(String location) {
    return new File(location.replaceFirst("^file:(//)?", ""));
  }

  @Override
  public InputFile newInputFile(String location) {
    return Files.localInput(at(location));
  }

  @Override
  public OutputFile newOutputFile(String location) {
    return Files.localOutput(at(location));
  }

  @Override
  public void deleteFile(String location) {
    at(location).delete();
  }
}
