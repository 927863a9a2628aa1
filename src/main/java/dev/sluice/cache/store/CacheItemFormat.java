package dev.sluice.cache.store;

import dev.sluice.cache.http.AnswerHead;
import dev.sluice.cache.http.CacheEntry;
import dev.sluice.cache.http.CacheFields;
import io.vertx.core.MultiMap;
import io.vertx.core.buffer.Buffer;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.zip.Deflater;
import java.util.zip.DeflaterOutputStream;
import java.util.zip.InflaterInputStream;
import org.jspecify.annotations.Nullable;

/** An item's bytes in Redis, laid out in docs/cache.md. A change to the layout needs a new version. */
final class CacheItemFormat {
    private static final int VERSION = 1;
    private static final int VARIANTS = 0;
    private static final int PLAIN = 1;
    private static final int COMPRESSED = 2;
    private static final int COMPRESS_FROM = 2048;

    private CacheItemFormat() {}

    /** A copy is written with its age at {@code now}, not with a time of day, on which replicas could disagree. */
    static Buffer write(CacheItem item, long now) {
        var bytes = new ByteArrayOutputStream();
        try (var out = new DataOutputStream(bytes)) {
            out.writeByte(VERSION);
            if (item instanceof LocalEntry copy) {
                writeCopy(out, copy, now);
            } else {
                out.writeByte(VARIANTS);
                writeTexts(out, ((CacheItem.Variants) item).names());
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return Buffer.buffer(bytes.toByteArray());
    }

    /** Makes a copy of an entry that the writing replica had held for {@code heldMillis} when it wrote it. */
    @FunctionalInterface
    interface EntryFactory {
        LocalEntry create(CacheEntry entry, long heldMillis);
    }

    /** Null for another version or damaged bytes. */
    static @Nullable CacheItem read(byte[] bytes, List<String> purgeTags, EntryFactory factory) {
        try (var in = new DataInputStream(new ByteArrayInputStream(bytes))) {
            int kind = in.readByte() == VERSION ? in.readByte() : -1;
            if (kind == VARIANTS) {
                List<String> names = readTexts(in);
                return names.isEmpty() ? null : new CacheItem.Variants(names);
            }
            return kind == PLAIN || kind == COMPRESSED ? readCopy(in, kind, purgeTags, factory) : null;
        } catch (IOException | IllegalArgumentException | IndexOutOfBoundsException unreadable) {
            return null;
        }
    }

    private static void writeCopy(DataOutputStream out, LocalEntry copy, long now) throws IOException {
        CacheEntry entry = copy.entry;
        MultiMap headers = entry.head().headers();
        byte[] body = entry.body().getBytes();
        boolean compress = body.length >= COMPRESS_FROM && !headers.contains(CacheFields.CONTENT_ENCODING);
        List<String> texts = new ArrayList<>(List.of(Objects.requireNonNullElse(entry.head().reason, "")));
        headers.forEach((name, value) -> Collections.addAll(texts, name, value));

        out.writeByte(compress ? COMPRESSED : PLAIN);
        out.writeLong(now - copy.fetchedAt);
        out.writeLong(entry.initialAge());
        out.writeLong(entry.loadMillis());
        out.writeDouble(entry.jitterFraction());
        out.writeShort(entry.head().status);
        writeTexts(out, texts);
        out.writeInt(body.length);
        if (compress) {
            deflate(body, out);
        } else {
            out.write(body);
        }
    }

    private static @Nullable LocalEntry readCopy(
            DataInputStream in, int kind, List<String> purgeTags, EntryFactory factory) throws IOException {
        long heldMillis = in.readLong();
        long initialAge = in.readLong();
        long loadMillis = in.readLong();
        double jitterFraction = in.readDouble();
        int status = in.readShort();
        List<String> texts = readTexts(in);
        MultiMap headers = MultiMap.caseInsensitiveMultiMap();
        for (int i = 1; i < texts.size(); i += 2) {
            headers.add(texts.get(i), texts.get(i + 1));
        }
        int length = in.readInt();
        try (InputStream source = kind == COMPRESSED ? new InflaterInputStream(in) : in) {
            byte[] body = source.readNBytes(length);
            if (body.length != length || source.read() != -1) {
                return null;
            }
            AnswerHead head = new AnswerHead(status, texts.get(0).isEmpty() ? null : texts.get(0), headers);
            return factory.create(
                    new CacheEntry(head, Buffer.buffer(body), initialAge, loadMillis, jitterFraction, purgeTags),
                    heldMillis);
        }
    }

    private static void deflate(byte[] body, OutputStream out) throws IOException {
        Deflater deflater = new Deflater(Deflater.BEST_SPEED);
        try (var compressing = new DeflaterOutputStream(out, deflater, 8192)) {
            compressing.write(body);
        } finally {
            deflater.end();
        }
    }

    private static void writeTexts(DataOutputStream out, List<String> texts) throws IOException {
        out.writeInt(texts.size());
        for (String text : texts) {
            out.writeInt(text.length());
            out.write(text.getBytes(StandardCharsets.ISO_8859_1));
        }
    }

    private static List<String> readTexts(DataInputStream in) throws IOException {
        List<String> texts = new ArrayList<>();
        for (int left = in.readInt(); left > 0; left--) {
            texts.add(new String(in.readNBytes(in.readInt()), StandardCharsets.ISO_8859_1));
        }
        return texts;
    }
}
