package dev.sluice.events;

import dev.sluice.call.Clock;
import dev.sluice.call.Events;
import jakarta.inject.Inject;
import jakarta.inject.Singleton;
import java.util.ArrayDeque;
import java.util.Iterator;
import java.util.List;
import java.util.regex.Pattern;
import org.jboss.logging.Logger;
import org.jspecify.annotations.Nullable;

/**
 * This process's events: a line in the log for each, and the latest in memory. It depends on nothing, because nearly
 * everything records events, the links to Redis too.
 */
@Singleton
public final class EventLog implements Events {
    static final int CAPACITY = 10_000;
    private static final int LONGEST_TEXT = 1000;
    private static final Pattern NOT_TEXT = Pattern.compile("[\\p{Cc}\\p{Cf}\\p{Zl}\\p{Zp}]");
    private static final Logger LOG = Logger.getLogger("sluice.events");

    private final Clock clock;
    private final ArrayDeque<Event> events = new ArrayDeque<>();
    private long count;
    private long time;
    private volatile Runnable listener = () -> {};

    @Inject
    EventLog() {
        this(Clock.SYSTEM);
    }

    EventLog(Clock clock) {
        this.clock = clock;
    }

    @Override
    public void record(String kind, @Nullable String upstream, String text) {
        String line = oneLine(text);
        keep(kind, upstream, line);
        LOG.info(upstream == null ? kind + ": " + line : kind + " [" + oneLine(upstream) + "]: " + line);
        listener.run();
    }

    /** Runs {@code next} after each event, on the thread that recorded it. */
    void onRecord(Runnable next) {
        listener = next;
    }

    /** How many events this process has recorded. */
    synchronized long count() {
        return count;
    }

    /** The first {@code max} events still in memory whose number is above {@code number}. */
    synchronized List<Event> after(long number, int max) {
        // From the newest back, so that a reader which has kept up does not pay for the whole memory.
        ArrayDeque<Event> later = new ArrayDeque<>();
        Iterator<Event> back = events.descendingIterator();
        for (long left = count - number; left > 0 && back.hasNext(); left--) {
            later.addFirst(back.next());
        }
        return later.stream().limit(max).toList();
    }

    synchronized void keep(String kind, @Nullable String upstream, String text) {
        if (events.size() == CAPACITY) {
            events.removeFirst();
        }
        // Ids begin with the time, so it must not step back.
        time = Math.max(time, clock.epochMillis());
        events.addLast(new Event(++count, time, kind, upstream, text));
    }

    // A line break could forge a line of the log; escapes and direction marks could disguise one.
    private static String oneLine(String text) {
        String kept = text.length() > LONGEST_TEXT ? text.substring(0, LONGEST_TEXT) + "…" : text;
        return NOT_TEXT.matcher(kept).replaceAll(" ");
    }
}
