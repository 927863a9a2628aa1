package dev.sluice.policy.match;

import io.vertx.core.buffer.Buffer;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.Locale;
import java.util.zip.GZIPInputStream;
import java.util.zip.Inflater;
import java.util.zip.InflaterInputStream;
import org.brotli.dec.BrotliInputStream;

/**
 * The start of a body without its content coding. A caller's {@code Accept-Encoding} reaches the partner, so any answer
 * may come compressed.
 *
 * @param complete whether {@code bytes} is all that the input held
 */
record DecodedBody(Buffer bytes, boolean complete) {
    private static final int CHUNK = 4096;

    /** Decodes at most {@code max} bytes. Input that is not in the coding that it claims is taken as it is. */
    static DecodedBody of(Buffer raw, String contentEncoding, int max) {
        String coding = contentEncoding.strip().toLowerCase(Locale.ROOT);
        ByteArrayOutputStream decoded = new ByteArrayOutputStream();
        try (InputStream in = decoder(raw.getBytes(0, Math.min(raw.length(), 2 * max)), coding)) {
            byte[] chunk = new byte[CHUNK];
            for (int read = in.read(chunk); read >= 0 && decoded.size() <= max; read = in.read(chunk)) {
                decoded.write(chunk, 0, read);
            }
            return upTo(max, Buffer.buffer(decoded.toByteArray()), true);
        } catch (IOException damaged) {
            return decoded.size() == 0 ? upTo(max, raw, true) : upTo(max, Buffer.buffer(decoded.toByteArray()), false);
        }
    }

    private static DecodedBody upTo(int max, Buffer bytes, boolean intact) {
        return bytes.length() > max ? new DecodedBody(bytes.slice(0, max), false) : new DecodedBody(bytes, intact);
    }

    private static InputStream decoder(byte[] raw, String coding) throws IOException {
        InputStream in = new ByteArrayInputStream(raw);
        return switch (coding) {
            case "gzip", "x-gzip" -> new GZIPInputStream(in);
            case "deflate" -> inflating(in, raw.length > 0 && (raw[0] & 0x0f) == 8);
            case "br" -> new BrotliInputStream(in);
            default -> in;
        };
    }

    /** Some servers send {@code deflate} without the zlib wrapper that it should have. */
    private static InputStream inflating(InputStream in, boolean wrapped) {
        Inflater inflater = new Inflater(!wrapped);
        return new InflaterInputStream(in, inflater) {
            @Override
            public void close() {
                inflater.end();
            }
        };
    }
}
