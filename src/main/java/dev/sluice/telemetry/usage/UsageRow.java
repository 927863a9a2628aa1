package dev.sluice.telemetry.usage;

import java.util.Arrays;
import java.util.List;
import java.util.concurrent.atomic.LongAdder;
import java.util.stream.Stream;

/** The counters of one route and caller. Any thread may add. */
final class UsageRow {
    final String route;
    final String caller;

    private final LongAdder[] counters = new LongAdder[UsageColumn.COUNT];

    UsageRow(String route, String caller) {
        this.route = route;
        this.caller = caller;
        Arrays.setAll(counters, column -> new LongAdder());
    }

    void add(UsageColumn column, long more) {
        counters[column.position].add(more);
    }

    List<Long> counts() {
        return Stream.of(counters).map(LongAdder::sum).toList();
    }
}
