package dev.sluice.testing;

import dev.sluice.core.Loop;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;

/** The loop of one simulated process, with its own clocks. It can stand still, and end. */
public final class FreezableLoop implements Loop {
    private final FakeLoop world;
    private final long origin;
    private final long skew;
    private final List<Runnable> overdue = new ArrayList<>();
    private int freezes;
    private boolean dead;

    /** {@code skew} is how far this process's date is ahead of the world's. */
    public FreezableLoop(FakeLoop world, long skew) {
        this.world = world;
        this.origin = world.millis();
        this.skew = skew;
    }

    public boolean dead() {
        return dead;
    }

    public boolean running() {
        return !dead && freezes == 0;
    }

    public void kill() {
        dead = true;
    }

    public void freeze() {
        freezes++;
    }

    public void thaw() {
        if (--freezes == 0) {
            overdue.forEach(this::execute);
            overdue.clear();
        }
    }

    @Override
    public void execute(Runnable task) {
        world.execute(() -> run(task));
    }

    @Override
    public Runnable schedule(long delayMillis, Runnable task) {
        AtomicBoolean cancelled = new AtomicBoolean();
        Runnable cancel = world.schedule(
                delayMillis,
                () -> run(() -> {
                    if (!cancelled.get()) {
                        task.run();
                    }
                }));
        return () -> {
            cancelled.set(true);
            cancel.run();
        };
    }

    @Override
    public long millis() {
        return world.millis() - origin;
    }

    @Override
    public long epochMillis() {
        return world.epochMillis() + skew;
    }

    private void run(Runnable task) {
        if (running()) {
            task.run();
        } else if (!dead) {
            overdue.add(task);
        }
    }
}
