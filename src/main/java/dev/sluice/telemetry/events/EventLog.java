package dev.sluice.telemetry.events;

import dev.sluice.core.Clock;
import dev.sluice.core.Events;
import dev.sluice.telemetry.events.Event.EventSubject;
import jakarta.inject.Inject;
import jakarta.inject.Singleton;
import java.util.ArrayDeque;
import java.util.Iterator;
import java.util.List;
import java.util.regex.Pattern;
import org.jboss.logging.Logger;
import org.jspecify.annotations.Nullable;

/**
 * This process's events: a log line for each, and the latest in memory. It depends on no other bean, because nearly all
 * of them record events, including the links to Redis.
 */
@Singleton
public final class EventLog implements Events {
    static final int CAPACITY = 10_000;
    private static final int MAX_TEXT = 1000;
    private static final Pattern NOT_TEXT = Pattern.compile("[\\p{Cc}\\p{Cf}\\p{Zl}\\p{Zp}]");
    private static final Logger LOG = Logger.getLogger("sluice.events");

    /** An event in memory. */
    record NumberedEvent(EventId id, Event event) {}

    private final Clock clock;
    private final ArrayDeque<NumberedEvent> events = new ArrayDeque<>();
    private final RepeatThrottle repeats = new RepeatThrottle(this::write);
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
        add(new EventSubject(kind, upstream, oneLine(text), null));
    }

    /** Records events in an operator's name. */
    public Events by(String operator) {
        return (kind, upstream, text) -> add(new EventSubject(kind, upstream, oneLine(text), operator));
    }

    /** Runs {@code next} after each event, on the thread that recorded it. It must not block. */
    void onRecord(Runnable next) {
        listener = next;
    }

    synchronized void releaseDueRepeats() {
        repeats.releaseDue(now());
    }

    synchronized void releaseBriefRepeats() {
        repeats.releaseBrief(now());
    }

    synchronized void releaseAllRepeats() {
        repeats.releaseAll();
    }

    /** How many events this process has written. */
    synchronized long count() {
        return count;
    }

    /** The first {@code max} events still in memory whose number is above {@code number}. */
    synchronized List<NumberedEvent> after(long number, int max) {
        // From the newest back, so that a reader which has kept up does not walk the whole log.
        ArrayDeque<NumberedEvent> later = new ArrayDeque<>();
        Iterator<NumberedEvent> back = events.descendingIterator();
        for (long left = count - number; left > 0 && back.hasNext(); left--) {
            later.addFirst(back.next());
        }
        return later.stream().limit(max).toList();
    }

    synchronized void keep(Event event) {
        if (events.size() == CAPACITY) {
            events.removeFirst();
        }
        events.addLast(new NumberedEvent(new EventId(now(), ++count), event));
    }

    private synchronized void add(EventSubject subject) {
        repeats.add(Event.once(subject, now()));
    }

    private void write(Event event) {
        keep(event);
        EventSubject subject = event.subject();
        LOG.info(subject.kind() + (subject.upstream() == null ? "" : " [" + oneLine(subject.upstream()) + "]") + ": "
                + subject.text() + (subject.operator() == null ? "" : " (by " + subject.operator() + ")")
                + (event.count() == 1 ? "" : " (" + event.count() + " times)"));
        listener.run();
    }

    // Ids begin with the time, so it must not step back.
    private long now() {
        time = Math.max(time, clock.epochMillis());
        return time;
    }

    // A line break could forge a line of the log; escapes and direction marks could disguise one.
    private static String oneLine(String text) {
        String kept = text.length() > MAX_TEXT ? text.substring(0, MAX_TEXT) + "…" : text;
        return NOT_TEXT.matcher(kept).replaceAll(" ");
    }
}
