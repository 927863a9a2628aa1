package dev.sluice.once;

import dev.sluice.call.Answer;
import dev.sluice.call.Body;
import io.vertx.core.MultiMap;
import io.vertx.core.buffer.Buffer;

/** The stored form of an answer: the status and reason, a line for each header, an empty line, and the body. */
final class Answers {
    /** The largest body that is kept. */
    static final int LARGEST = 1 << 20;

    private static final String OCTETS = "ISO-8859-1";

    private Answers() {}

    static Buffer encode(Answer answer, Buffer body) {
        StringBuilder head = new StringBuilder().append(answer.status());
        if (answer.reason() != null) {
            head.append(' ').append(answer.reason());
        }
        answer.headers()
                .forEach(header ->
                        head.append('\n').append(header.getKey()).append(':').append(header.getValue()));
        head.append("\n\n");
        return Buffer.buffer(head.length() + body.length())
                .appendString(head.toString(), OCTETS)
                .appendBuffer(body);
    }

    static Answer replay(Buffer stored) {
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
        String[] status = lines[0].split(" ", 2);
        return new Answer(
                Integer.parseInt(status[0]),
                status.length > 1 ? status[1] : null,
                headers.set("Sluice-Replayed", "true"),
                Body.of(stored.slice(end + 2, stored.length())));
    }
}
