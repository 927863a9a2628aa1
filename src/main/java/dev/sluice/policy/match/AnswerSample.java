package dev.sluice.policy.match;

import dev.sluice.core.Answer;
import dev.sluice.policy.select.JsonPicker;
import dev.sluice.policy.select.PickedValue;
import io.vertx.core.Future;
import io.vertx.core.MultiMap;
import io.vertx.core.buffer.Buffer;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** What a match sees of an answer: its head, and the first 64 KiB of its body, decoded. For use on one thread. */
public final class AnswerSample {
    public static final int BYTES = 64 * 1024;

    private static final Pattern CHARSET = Pattern.compile("charset\\s*=\\s*\"?([\\w.:-]+)", Pattern.CASE_INSENSITIVE);

    private final int status;
    private final MultiMap headers;
    private final Buffer start;
    private final boolean ended;
    private @Nullable DecodedBody decoded;

    /**
     * @param start the body as it came, or as much of its start as is at hand
     * @param ended whether {@code start} is all of it
     */
    public AnswerSample(int status, MultiMap headers, Buffer start, boolean ended) {
        this.status = status;
        this.headers = headers;
        this.start = start;
        this.ended = ended;
    }

    /** With the body if that is in memory, and otherwise with the head alone. */
    public static AnswerSample of(Answer answer) {
        Buffer whole = answer.body().whole();
        return new AnswerSample(
                answer.status(), answer.headers(), whole == null ? Buffer.buffer(0) : whole, whole != null);
    }

    /**
     * Reads ahead in the body, which can still be piped afterwards. It never fails: a body that breaks counts as cut
     * here, and fails again for whoever pipes it.
     */
    public static Future<AnswerSample> read(Answer answer) {
        return answer.body()
                .readAhead(BYTES)
                .otherwise(Buffer.buffer(0))
                .map(start -> answer.body().whole() != null
                        ? of(answer)
                        : new AnswerSample(answer.status(), answer.headers(), start, false));
    }

    public int status() {
        return status;
    }

    public MultiMap headers() {
        return headers;
    }

    /** False if the body was cut, is longer than 64 KiB or could not be decoded, so that a match may have missed it. */
    public boolean isComplete() {
        return ended && decoded().complete();
    }

    /** As much of the body as could be decoded, in the charset that it declares. */
    public String text() {
        return decoded().bytes().toString(charset());
    }

    /**
     * The text of the string, number, {@code true}, {@code false} or {@code null} at {@code pointer}. Null if there is
     * none, or if the body is not one complete JSON document.
     */
    public @Nullable String json(String pointer) {
        try {
            PickedValue value = isComplete() ? JsonPicker.pick(decoded().bytes(), charset(), pointer) : null;
            return value == null || value.kind() == PickedValue.Kind.STRUCTURE ? null : value.text();
        } catch (JsonPicker.UnreadableJson e) {
            return null;
        }
    }

    private DecodedBody decoded() {
        if (decoded == null) {
            decoded = DecodedBody.of(start, String.join(",", headers.getAll("Content-Encoding")), BYTES);
        }
        return decoded;
    }

    private Charset charset() {
        Matcher named = CHARSET.matcher(Objects.requireNonNullElse(headers.get("Content-Type"), ""));
        try {
            return named.find() ? Charset.forName(named.group(1)) : StandardCharsets.UTF_8;
        } catch (IllegalArgumentException unknown) {
            return StandardCharsets.UTF_8;
        }
    }
}
