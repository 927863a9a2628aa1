package dev.sluice.idempotency.record;

import dev.sluice.core.Answer;
import dev.sluice.core.Body;
import io.vertx.core.buffer.Buffer;

/** The stored form of an answer, whose first line is its status and reason. */
public final class StoredAnswers {
    /** The largest body that is kept. */
    public static final int LARGEST = 1 << 20;

    private StoredAnswers() {}

    public static Buffer encode(Answer answer, Buffer body) {
        String status =
                answer.reason() == null ? Integer.toString(answer.status()) : answer.status() + " " + answer.reason();
        return new StoredMessage(status, answer.headers(), body).encode();
    }

    public static Answer replay(Buffer stored) {
        StoredMessage message = StoredMessage.read(stored);
        String[] status = message.firstLine().split(" ", 2);
        return new Answer(
                Integer.parseInt(status[0]),
                status.length > 1 ? status[1] : null,
                message.headers().set("Sluice-Replayed", "true"),
                Body.of(message.body()));
    }
}
