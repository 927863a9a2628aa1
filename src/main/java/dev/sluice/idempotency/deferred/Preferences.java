package dev.sluice.idempotency.deferred;

import dev.sluice.core.Message;
import dev.sluice.policy.syntax.HeaderSyntax;
import io.vertx.core.MultiMap;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A request's {@code Prefer} headers, by RFC 7240.
 *
 * @param waitMillis how long the caller would wait for the result
 * @param others those that are the partner's to honour, as they were written
 */
public record Preferences(boolean respondAsync, long waitMillis, List<String> others) {
    static final String HEADER = "Prefer";
    static final String RESPOND_ASYNC = "respond-async";

    /** Less than a replica's drain takes by default. */
    private static final long LONGEST_WAIT_SECONDS = 60;

    private static final Pattern WAIT = Pattern.compile("(?is)wait\\s*=\\s*\"?0*(\\d+)\"?\\s*(;.*)?");

    public static Preferences of(MultiMap headers) {
        boolean respondAsync = false;
        long waitSeconds = -1;
        List<String> others = new ArrayList<>();
        for (String preference : headers.getAll(HEADER).stream()
                .flatMap(line -> HeaderSyntax.splitList(line).stream())
                .toList()) {
            String name = preference.split("[=;\\s]", 2)[0];
            if (name.equalsIgnoreCase(RESPOND_ASYNC)) {
                respondAsync = true;
            } else if (name.equalsIgnoreCase("wait")) {
                // Only the first of a repeated preference counts, and one that cannot be read is ignored.
                waitSeconds = waitSeconds < 0 ? seconds(preference) : waitSeconds;
            } else if (!preference.isEmpty()) {
                others.add(preference);
            }
        }
        return new Preferences(respondAsync, Math.max(0, waitSeconds) * 1000, others);
    }

    /** The request less what Sluice has honoured, so that the partner does not defer it again. */
    Message removedFrom(Message request) {
        MultiMap headers =
                MultiMap.caseInsensitiveMultiMap().addAll(request.headers()).remove(HEADER);
        if (!others.isEmpty()) {
            headers.add(HEADER, String.join(", ", others));
        }
        return request.withHeaders(headers);
    }

    private static long seconds(String preference) {
        Matcher wait = WAIT.matcher(preference);
        if (!wait.matches()) {
            return 0;
        }
        return wait.group(1).length() > 9
                ? LONGEST_WAIT_SECONDS
                : Math.min(LONGEST_WAIT_SECONDS, Long.parseLong(wait.group(1)));
    }
}
