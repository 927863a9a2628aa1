package dev.sluice.policy.select;

import dev.sluice.core.Message;
import dev.sluice.core.Refusal;
import dev.sluice.policy.syntax.PercentEncoding;
import io.vertx.core.buffer.Buffer;
import java.nio.charset.Charset;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** A call's body, as far as a selector may read it. {@code wanted} names what is read from it, for refusals. */
record SelectableBody(Buffer bytes, String type, String wanted) {
    /** Bounds the work that one call can cause. */
    static final int LARGEST = 10 << 20;

    private static final String ASCII = "az=&%{\"";
    private static final Pattern PARAMETER =
            Pattern.compile(";\\s*+([\\w*-]++)\\s*+=\\s*+(?:\"([^\"]*+)\"|([^;\\s]*+))");

    static SelectableBody of(Message message, String wanted) {
        if (message.body().length() > LARGEST) {
            throw UnambiguousValue.unreadable(wanted, "the body is larger than 10MiB");
        }
        if (!message.headers().getAll("content-encoding").stream().allMatch("identity"::equalsIgnoreCase)) {
            throw UnambiguousValue.unreadable(wanted, "the body is compressed; send it without Content-Encoding");
        }
        List<String> types = message.headers().getAll("content-type");
        if (Set.copyOf(types).size() > 1) {
            throw UnambiguousValue.unreadable(wanted, "the call has more than one Content-Type");
        }
        return new SelectableBody(message.body(), types.isEmpty() ? "" : types.get(0), wanted);
    }

    /** The media type in lower case, without parameters. */
    String mediaType() {
        int end = type.indexOf(';');
        return (end < 0 ? type : type.substring(0, end)).strip().toLowerCase(Locale.ROOT);
    }

    /** The charset that {@code header} declares, else {@code otherwise}. */
    Charset charset(String header, Charset otherwise) {
        String name = parameter(header, "charset");
        try {
            Charset charset = name == null ? otherwise : Charset.forName(name);
            if (charset.canEncode() && PercentEncoding.octets(ASCII, charset).equals(ASCII)) {
                return charset;
            }
        } catch (IllegalArgumentException e) {
            throw unreadable("the body's charset is unknown");
        }
        throw unreadable("the body's charset does not extend ASCII; send UTF-8");
    }

    @Nullable
    String parameter(String header, String name) {
        UnambiguousValue value = new UnambiguousValue(wanted);
        for (Matcher each = PARAMETER.matcher(header); each.find(); ) {
            if (each.group(1).equalsIgnoreCase(name)) {
                value.offer(each.group(2) == null ? each.group(3) : each.group(2));
            }
        }
        return value.get();
    }

    Refusal unreadable(String why) {
        return UnambiguousValue.unreadable(wanted, why);
    }
}
