package dev.sluice.telemetry.events;

import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** An event's place in the log, in the form of a Redis Stream's ids. */
public record EventId(long time, long number) implements Comparable<EventId> {
    private static final Pattern FORM = Pattern.compile("(\\d{1,18})(?:-(\\d{1,18}))?");

    public static Optional<EventId> parse(String text) {
        Matcher id = FORM.matcher(text);
        return id.matches()
                ? Optional.of(
                        new EventId(Long.parseLong(id.group(1)), id.group(2) == null ? 0 : Long.parseLong(id.group(2))))
                : Optional.empty();
    }

    @Override
    public int compareTo(EventId other) {
        return time != other.time ? Long.compare(time, other.time) : Long.compare(number, other.number);
    }

    @Override
    public String toString() {
        return time + "-" + number;
    }
}
