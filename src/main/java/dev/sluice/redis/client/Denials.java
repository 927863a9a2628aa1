package dev.sluice.redis.client;

import dev.sluice.core.Clock;
import dev.sluice.transport.netty.RedisInternals;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** What the Redis user's ACL has refused lately, as sentences for the diagnosis. On the coordinator. */
public final class Denials {
    private static final long REMEMBER_MILLIS = 45_000;
    private static final int CAPACITY = 8;
    private static final Pattern COMMAND = Pattern.compile("to run the '([\\w|-]+)' command");
    private static final String CHANNELS =
            "The Redis user may not use Pub/Sub channels, so replicas poll for purges and"
                    + " each other's messages, which then take about 0.1 s longer. Grant it &sluice:* and +@pubsub.";
    private static final String INFO =
            "The Redis user may not run INFO, so Redis's memory, evictions and durability are"
                    + " not watched. Grant it +info.";

    private final Clock clock;
    private final Map<String, Long> until = new LinkedHashMap<>();

    Denials(Clock clock) {
        this.clock = clock;
    }

    /** Redis words a refusal differently inside a script, and a hosted Redis may have removed the command. */
    public static boolean isDenial(Throwable failure) {
        String text = PipelinedConnection.describe(failure);
        return RedisInternals.isErrorReply(failure)
                && Stream.of("NOPERM", "The user executing the script", "ACL failure", "unknown command")
                        .anyMatch(text::contains);
    }

    public void channels() {
        note(CHANNELS);
    }

    /** Notes a command's failure, if it is a denial. */
    void failed(Throwable failure) {
        if (!isDenial(failure)) {
            return;
        }
        String text = PipelinedConnection.describe(failure);
        Matcher named = COMMAND.matcher(text);
        String command = named.find() ? named.group(1).toUpperCase(Locale.ROOT) : null;
        if (text.contains("channel") || "PUBLISH".equals(command)) {
            note(CHANNELS);
        } else if ("INFO".equals(command)) {
            note(INFO);
        } else {
            note("Redis denies its user " + (command == null ? "a command or key" : command) + " that Sluice needs."
                    + " ACL LOG shows which, and docs/redis.md has the least ACL.");
        }
    }

    List<String> recent() {
        until.values().removeIf(end -> end <= clock.millis());
        return List.copyOf(until.keySet());
    }

    private void note(String sentence) {
        if (until.containsKey(sentence) || recent().size() < CAPACITY) {
            until.put(sentence, clock.millis() + REMEMBER_MILLIS);
        }
    }
}
