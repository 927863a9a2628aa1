package dev.sluice.policy.syntax;

import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.function.IntPredicate;

/** Percent-escapes. "Octets" are bytes held one to a char, as the HTTP server gives a target. */
public final class PercentEncoding {
    private static final String UNREADABLE = "\ufffd";
    private static final HexFormat HEX = HexFormat.of().withUpperCase();

    private PercentEncoding() {}

    /** From octets to octets. A {@code %} that starts no escape stands for itself. */
    public static String decode(String octets) {
        if (octets.indexOf('%') < 0) {
            return octets;
        }
        StringBuilder decoded = new StringBuilder(octets.length());
        int i = 0;
        while (i < octets.length()) {
            boolean escape = octets.charAt(i) == '%'
                    && i + 2 < octets.length()
                    && HexFormat.isHexDigit(octets.charAt(i + 1))
                    && HexFormat.isHexDigit(octets.charAt(i + 2));
            decoded.append(escape ? (char) HexFormat.fromHexDigits(octets, i + 1, i + 3) : octets.charAt(i));
            i += escape ? 3 : 1;
        }
        return decoded.toString();
    }

    /** Escapes all but the printable ASCII that means nothing special in a path. */
    static String encode(String octets) {
        return encode(octets, octet -> octet > ' ' && octet < 0x7f && "%?#/\\;".indexOf(octet) < 0);
    }

    /** Escapes all but RFC 3986's unreserved characters, so that the result is one value anywhere in a URL. */
    public static String encodeComponent(String octets) {
        return encode(
                octets, octet -> octet < 0x7f && (Character.isLetterOrDigit(octet) || "-._~".indexOf(octet) >= 0));
    }

    /** Whether {@link #text} gave this for octets that spell no text. */
    public static boolean isUnreadable(String text) {
        return text.startsWith(UNREADABLE);
    }

    private static String encode(String octets, IntPredicate plain) {
        StringBuilder encoded = new StringBuilder(octets.length());
        for (int i = 0; i < octets.length(); i++) {
            char octet = octets.charAt(i);
            if (plain.test(octet)) {
                encoded.append(octet);
            } else {
                encoded.append('%').append(HEX.toHexDigits((byte) octet));
            }
        }
        return encoded.toString();
    }

    /**
     * The text that {@code octets} spell. Octets that spell none are given as U+FFFD and their escapes, so that
     * different bytes never become the same value, and so the same key.
     */
    public static String text(String octets, Charset charset) {
        byte[] bytes = octets.getBytes(StandardCharsets.ISO_8859_1);
        String text = new String(bytes, charset);
        boolean faithful = !text.contains(UNREADABLE) && Arrays.equals(text.getBytes(charset), bytes);
        return faithful ? text : UNREADABLE + encode(octets);
    }

    public static String octets(String text, Charset charset) {
        return new String(text.getBytes(charset), StandardCharsets.ISO_8859_1);
    }
}
