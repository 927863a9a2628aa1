package dev.sluice.transport.netty;

import io.netty.handler.codec.DateFormatter;
import java.time.Instant;
import java.util.Date;
import org.jspecify.annotations.Nullable;

/** The dates of HTTP headers. Netty reads all three forms of RFC 9110, where the JDK reads one. */
public final class HttpDates {
    private HttpDates() {}

    /** Null if {@code text} is no HTTP date. */
    public static @Nullable Instant parse(String text) {
        Date date = DateFormatter.parseHttpDate(text);
        return date == null ? null : date.toInstant();
    }

    public static String format(long epochMillis) {
        return DateFormatter.format(Date.from(Instant.ofEpochMilli(epochMillis)));
    }
}
