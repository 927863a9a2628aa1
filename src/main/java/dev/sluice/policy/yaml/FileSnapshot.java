package dev.sluice.policy.yaml;

import io.vertx.core.buffer.Buffer;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Files as they were when first read, so that a policy is built from the same bytes that were checked for changes. */
public final class FileSnapshot {
    static final int MOST_BYTES = 1 << 20;

    private record Content(Buffer bytes, @Nullable String failure) {}

    private final Map<Path, Content> files = new HashMap<>();
    private final Set<Path> used = new HashSet<>();

    /** Throws with a message that completes "the file ...". */
    public byte[] read(Path path) throws IOException {
        used.add(path);
        Content content = files.computeIfAbsent(path, FileSnapshot::load);
        if (content.failure != null) {
            throw new IOException(content.failure);
        }
        return content.bytes.getBytes();
    }

    /** Forgets the files that nobody has read from this snapshot. */
    public void trim() {
        files.keySet().retainAll(used);
    }

    /** The same files, as they are now. */
    public FileSnapshot again() {
        FileSnapshot next = new FileSnapshot();
        files.keySet().forEach(path -> next.files.put(path, load(path)));
        return next;
    }

    public boolean sameAs(FileSnapshot other) {
        return files.equals(other.files);
    }

    private static Content load(Path path) {
        try (InputStream in = Files.newInputStream(path)) {
            byte[] bytes = in.readNBytes(MOST_BYTES + 1);
            return bytes.length > MOST_BYTES ? failed("is larger than 1MiB") : new Content(Buffer.buffer(bytes), null);
        } catch (NoSuchFileException e) {
            return failed("does not exist");
        } catch (AccessDeniedException e) {
            return failed("may not be read by this user");
        } catch (IOException e) {
            return failed(Files.isDirectory(path) ? "is a folder" : "cannot be read");
        }
    }

    private static Content failed(String why) {
        return new Content(Buffer.buffer(0), why);
    }
}
