package dev.sluice.ratelimit.queue;

import java.util.List;
import java.util.Map;

/** What one replica tells the others about one of its lines. {@link FairOrder} explains tags and sizes. */
record LineReport(List<Run> runs, Map<FlowId, FlowBacklog> flows) {
    /** Neighbouring calls, whose slots are taken to lie evenly between two tags. */
    record Run(Precedence precedence, double firstTag, double lastTag, long slots) {}

    record FlowBacklog(double firstTag, double size) {}

    /** The lowest tag of a priority; infinite if it has no call. */
    double front(Precedence precedence) {
        for (Run run : runs) {
            if (run.precedence == precedence) {
                return run.firstTag;
            }
        }
        return Double.POSITIVE_INFINITY;
    }

    /** The slots whose turn comes before that of a call with this priority and tag. */
    long slotsBefore(Precedence precedence, double tag) {
        long before = 0;
        for (Run run : runs) {
            if (run.precedence.outranks(precedence) || (run.precedence == precedence && run.lastTag < tag)) {
                before += run.slots;
            } else if (run.precedence == precedence && run.firstTag < tag) {
                before += (long) ((run.slots - 1) * (tag - run.firstTag) / (run.lastTag - run.firstTag));
            }
        }
        return before;
    }
}
