package dev.sluice.testing;

import dev.sluice.core.Loop;
import java.util.TreeSet;

/** A loop whose time moves only when a test says so. */
public final class FakeLoop implements Loop {
    /** Monday, 2030-01-07, at midnight in UTC. */
    public static final long EPOCH = 1_893_974_400_000L;

    private record Task(long due, long order, Runnable work) {}

    private final TreeSet<Task> tasks =
            new TreeSet<>((a, b) -> a.due != b.due ? Long.compare(a.due, b.due) : Long.compare(a.order, b.order));
    private long now;
    private long order;

    /** Runs every task that is due within {@code millis}, in order. */
    public void advance(long millis) {
        long end = now + millis;
        while (!tasks.isEmpty() && tasks.first().due <= end) {
            Task task = tasks.pollFirst();
            now = task.due;
            task.work.run();
        }
        now = end;
    }

    @Override
    public void execute(Runnable task) {
        tasks.add(new Task(now, order++, task));
    }

    @Override
    public Runnable schedule(long delayMillis, Runnable work) {
        Task task = new Task(now + Math.max(1, delayMillis), order++, work);
        tasks.add(task);
        return () -> tasks.remove(task);
    }

    @Override
    public long millis() {
        return now;
    }

    @Override
    public long epochMillis() {
        return EPOCH + now;
    }
}
