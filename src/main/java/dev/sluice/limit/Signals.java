package dev.sluice.limit;

import dev.sluice.call.Answer;
import dev.sluice.policy.PauseRule;
import io.vertx.core.MultiMap;
import io.vertx.core.buffer.Buffer;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import java.util.zip.GZIPInputStream;
import java.util.zip.InflaterInputStream;

/** Tells which of a partner's answers mean "stop", and for how long. */
final class Signals {
    private static final long LONGEST = Duration.ofHours(1).toMillis();
    private static final String RETRY_AFTER = "Retry-After";
    private static final Pattern CHARSET = Pattern.compile("charset\\s*=\\s*\"?([\\w.:-]+)", Pattern.CASE_INSENSITIVE);
    private static final List<PauseRule> BUILT_IN = List.of(
            new PauseRule(429, null, null, null, null, null, Duration.ofSeconds(5)),
            new PauseRule(503, RETRY_AFTER, null, null, null, null, Duration.ofSeconds(5)));

    /** How much of a body is searched for a rule's text. */
    static final int SEARCHED = 64 * 1024;

    private final List<PauseRule> rules;

    Signals(List<PauseRule> own) {
        rules = Stream.concat(own.stream(), BUILT_IN.stream()).toList();
    }

    /** The rules that the answer's head satisfies, in order. */
    List<PauseRule> candidates(Answer answer) {
        List<PauseRule> candidates = List.of();
        for (PauseRule rule : rules) {
            if (rule.status() == answer.status() && hasHeader(rule, answer.headers())) {
                candidates = Stream.concat(candidates.stream(), Stream.of(rule)).toList();
            }
        }
        return candidates;
    }

    /** The first of the candidates that the start of the body satisfies too. */
    static Optional<PauseRule> match(List<PauseRule> candidates, MultiMap headers, Buffer body) {
        String text = body.length() == 0 ? "" : new String(decompressed(headers, body), charset(headers));
        return candidates.stream()
                .filter(rule -> rule.body() == null || text.contains(rule.body()))
                .findFirst();
    }

    static long pauseMillis(PauseRule rule, MultiMap headers, long epochMillis) {
        String date = headers.get("Date");
        long now = date == null ? epochMillis : ResetTime.date(date).orElse(epochMillis);
        long length = rule.length().toMillis();
        for (String name : Stream.concat(Stream.ofNullable(rule.untilHeader()), Stream.of(RETRY_AFTER))
                .toList()) {
            String value = headers.get(name);
            OptionalLong asked = value == null ? OptionalLong.empty() : ResetTime.parse(name, value, now);
            if (asked.isPresent()) {
                return Math.min(asked.getAsLong(), Math.max(LONGEST, length));
            }
        }
        return length;
    }

    private static boolean hasHeader(PauseRule rule, MultiMap headers) {
        String name = rule.headerName();
        String wanted = rule.headerValue();
        return name == null
                || headers.getAll(name).stream()
                        .anyMatch(value -> wanted == null || wanted.equalsIgnoreCase(value.strip()));
    }

    private static Charset charset(MultiMap headers) {
        Matcher named = CHARSET.matcher(Objects.requireNonNullElse(headers.get("Content-Type"), ""));
        try {
            return named.find() ? Charset.forName(named.group(1)) : StandardCharsets.UTF_8;
        } catch (IllegalArgumentException unknown) {
            return StandardCharsets.UTF_8;
        }
    }

    // Callers' Accept-Encoding passes through, so a ban may well come compressed.
    private static byte[] decompressed(MultiMap headers, Buffer body) {
        String encoding =
                Objects.requireNonNullElse(headers.get("Content-Encoding"), "").toLowerCase(Locale.ROOT);
        if (!encoding.contains("gzip") && !encoding.contains("deflate")) {
            return body.getBytes();
        }
        InputStream raw = new ByteArrayInputStream(body.getBytes());
        try (InputStream in = encoding.contains("gzip") ? new GZIPInputStream(raw) : new InflaterInputStream(raw)) {
            return in.readNBytes(SEARCHED);
        } catch (IOException damaged) {
            return body.getBytes();
        }
    }
}
