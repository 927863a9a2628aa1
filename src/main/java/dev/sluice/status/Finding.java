package dev.sluice.status;

import io.vertx.core.json.JsonObject;
import java.util.Locale;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One entry of the diagnosis.
 *
 * @param section the console's section that tells more, such as {@code redis} or {@code upstream}
 * @param text the cause and its consequence, in whole sentences, with no path, body or secret
 * @param code a word from a fixed set, such as {@code partner-failing}, for alerts and for the console's tiles
 * @param advice what the operator can do, unless the text says so
 */
public record Finding(
        Severity severity,
        @Nullable String section,
        @Nullable String upstream,
        String text,
        String code,
        @Nullable String advice)
        implements StatusPart {

    private static final String NO_CODE = "needs-attention";

    /** Worst first. */
    public enum Severity {
        CRITICAL,
        WARNING,
        NOTE,
        OK;

        public String label() {
            return name().toLowerCase(Locale.ROOT);
        }
    }

    public Finding(Severity severity, @Nullable String section, @Nullable String upstream, String text) {
        this(severity, section, upstream, text, NO_CODE, null);
    }

    public static Finding about(String upstream, Severity severity, String text) {
        return new Finding(severity, "upstream", upstream, text);
    }

    public static Finding inSection(String section, Severity severity, String text) {
        return new Finding(severity, section, null, text);
    }

    public Finding withCode(String code) {
        return new Finding(severity, section, upstream, text, code, advice);
    }

    public Finding withAdvice(String advice) {
        return new Finding(severity, section, upstream, text, code, advice);
    }

    static Finding fromJson(LenientJson json) {
        Severity severity = Stream.of(Severity.values())
                .filter(known -> known.label().equals(json.text("severity")))
                .findAny()
                .orElse(Severity.WARNING);
        return new Finding(
                severity,
                json.optionalText("section"),
                json.optionalText("upstream"),
                json.text("text"),
                Objects.requireNonNullElse(json.optionalText("code"), NO_CODE),
                json.optionalText("advice"));
    }

    @Override
    public JsonObject toJson() {
        return new JsonObject()
                .put("severity", severity.label())
                .put("code", code)
                .put("section", section)
                .put("upstream", upstream)
                .put("text", text)
                .put("advice", advice);
    }
}
