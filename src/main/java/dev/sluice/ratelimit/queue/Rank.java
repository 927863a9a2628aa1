package dev.sluice.ratelimit.queue;

/** A call's position in a line: by priority, then by its fair-queueing tag, then by arrival. */
record Rank(Precedence precedence, double tag, long arrival) implements Comparable<Rank> {
    @Override
    public int compareTo(Rank other) {
        int order = precedence.compareTo(other.precedence);
        order = order != 0 ? order : Double.compare(tag, other.tag);
        return order != 0 ? order : Long.compare(arrival, other.arrival);
    }
}
