package dev.sluice.policy.select;

import dev.sluice.policy.syntax.PercentEncoding;
import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.util.regex.Pattern;

/** The places that a template's value can go to, and how it is written there so that it stays one value. */
public enum Escaping {
    /** A name that is never parsed again, such as a tag's. Also the text of a JSON string or a form's field. */
    NONE,
    /** A path segment or a query's value. */
    URL,
    /** Printable ASCII and a header's own bytes pass as they are. Other text is URL-encoded. */
    HEADER;

    private static final Pattern FITS_A_HEADER = Pattern.compile("[!-~]([ -~]*[!-~])?");

    String apply(PickedValue value) {
        boolean octets = value.kind() == PickedValue.Kind.OCTETS;
        String text = value.text();
        return switch (this) {
            case NONE -> value.decoded();
            case URL ->
                PercentEncoding.encodeComponent(octets ? text : PercentEncoding.octets(text, StandardCharsets.UTF_8));
            // Partners hold keys that were written this way, so it must not change.
            case HEADER ->
                octets || FITS_A_HEADER.matcher(text).matches()
                        ? text
                        : URLEncoder.encode(text, StandardCharsets.UTF_8);
        };
    }
}
