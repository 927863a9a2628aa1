package dev.sluice.idempotency.simulation;

import java.util.ArrayList;
import java.util.List;

/** The network between one host and Redis, which outlives a process. Each count is of the faults now in force. */
final class HostNetwork {
    private final List<Runnable> delayed = new ArrayList<>();
    private int requestsCut;
    int repliesCut;
    int lossy;
    int slow;

    boolean isSound() {
        return requestsCut + repliesCut + lossy + slow == 0;
    }

    void cutRequests() {
        requestsCut++;
    }

    /** The first few requests that were sent meanwhile arrive now, long after their deadlines. */
    void mendRequests() {
        if (--requestsCut == 0) {
            delayed.forEach(Runnable::run);
            delayed.clear();
        }
    }

    void carry(Runnable arrival) {
        if (requestsCut == 0) {
            arrival.run();
        } else if (delayed.size() < 8) {
            delayed.add(arrival);
        }
    }
}
