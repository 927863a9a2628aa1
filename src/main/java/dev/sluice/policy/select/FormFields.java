package dev.sluice.policy.select;

import dev.sluice.policy.syntax.PercentEncoding;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Finds one field of a query or a form. */
final class FormFields {
    private static final int MOST_PARTS = 10_000;
    private static final int LONGEST_PART_HEAD = 8192;
    private static final Pattern DISPOSITION = Pattern.compile("(?im)^content-disposition:(.*)$");
    private static final Pattern TYPE = Pattern.compile("(?im)^content-type:(.*)$");

    private FormFields() {}

    /** Some partners read a form whatever its label says, so only a body labelled as JSON is not searched. */
    static void read(SelectableBody content, String name, UnambiguousValue value) {
        String mediaType = content.mediaType();
        if (mediaType.endsWith("json")) {
            return;
        }
        Charset charset = content.charset(content.type(), StandardCharsets.UTF_8);
        String octets = content.bytes().toString(StandardCharsets.ISO_8859_1);
        if (mediaType.equals("multipart/form-data")) {
            multipart(content, octets, name, charset, value);
        } else {
            urlEncoded(octets, name, charset, value);
        }
    }

    static void urlEncoded(String octets, String name, Charset charset, UnambiguousValue value) {
        String wanted = PercentEncoding.octets(name, charset);
        int start = 0;
        while (start < octets.length()) {
            int end = octets.indexOf('&', start);
            end = end < 0 ? octets.length() : end;
            int equals = start;
            while (equals < end && octets.charAt(equals) != '=') {
                equals++;
            }
            int length = equals - start;
            if (length >= wanted.length()
                    && length <= 3 * wanted.length()
                    && decode(octets.substring(start, equals)).equals(wanted)) {
                value.offer(PercentEncoding.text(decode(octets.substring(Math.min(equals + 1, end), end)), charset));
            }
            start = end + 1;
        }
    }

    private static void multipart(
            SelectableBody content, String octets, String name, Charset charset, UnambiguousValue value) {
        String boundary = content.parameter(content.type(), "boundary");
        if (boundary == null || boundary.length() > 70) {
            throw content.unreadable("the multipart body has no boundary");
        }
        String wanted = PercentEncoding.octets(name, charset);
        String delimiter = "\r\n--" + boundary;
        String body = "\r\n" + octets;
        int at = body.indexOf(delimiter);
        for (int parts = 0; at < 0 || !body.startsWith("--", at + delimiter.length()); parts++) {
            int next = at < 0 ? -1 : body.indexOf(delimiter, at + delimiter.length());
            int blank = next < 0 ? -1 : body.indexOf("\r\n\r\n", at);
            if (blank < 0 || blank > next || blank - at > LONGEST_PART_HEAD || parts == MOST_PARTS) {
                throw content.unreadable("the multipart body is malformed, or has more than " + MOST_PARTS + " parts");
            }
            String head = body.substring(at, blank);
            if (wanted.equals(content.parameter(header(DISPOSITION, head), "name"))) {
                String field = body.substring(Math.min(blank + 4, next), next);
                value.offer(PercentEncoding.text(field, content.charset(header(TYPE, head), charset)));
            }
            at = next;
        }
    }

    private static String header(Pattern header, String head) {
        return header.matcher(head).results().map(line -> line.group(1)).collect(Collectors.joining(";"));
    }

    private static String decode(String octets) {
        return PercentEncoding.decode(octets.replace('+', ' '));
    }
}
