package dev.sluice.idempotency.record;

import io.vertx.core.MultiMap;
import io.vertx.core.buffer.Buffer;

/** The stored form that requests and answers share: a first line, a line for each header, an empty line, and the body. */
record StoredMessage(String firstLine, MultiMap headers, Buffer body) {
    private static final String OCTETS = "ISO-8859-1";

    static StoredMessage read(Buffer stored) {
        int end = 0;
        while (stored.getByte(end) != '\n' || stored.getByte(end + 1) != '\n') {
            end++;
        }
        String[] lines = stored.getString(0, end, OCTETS).split("\n", -1);
        MultiMap headers = MultiMap.caseInsensitiveMultiMap();
        for (int i = 1; i < lines.length; i++) {
            int colon = lines[i].indexOf(':');
            headers.add(lines[i].substring(0, colon), lines[i].substring(colon + 1));
        }
        return new StoredMessage(lines[0], headers, stored.slice(end + 2, stored.length()));
    }

    Buffer encode() {
        StringBuilder head = new StringBuilder(firstLine);
        headers.forEach(
                header -> head.append('\n').append(header.getKey()).append(':').append(header.getValue()));
        head.append("\n\n");
        return Buffer.buffer(head.length() + body.length())
                .appendString(head.toString(), OCTETS)
                .appendBuffer(body);
    }
}
