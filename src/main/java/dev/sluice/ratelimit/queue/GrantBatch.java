package dev.sluice.ratelimit.queue;

import dev.sluice.ratelimit.ledger.SlotLedger;
import dev.sluice.ratelimit.rules.LogRef;
import dev.sluice.ratelimit.rules.SlotDemand;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** One request to a ledger: the calls that it asks for, with like neighbours grouped, and their logs. */
public final class GrantBatch {
    public static final int MOST_CALLS = 256;

    private final List<List<WaitingCall>> groups = new ArrayList<>();
    private final Map<LogRef, Integer> indexes = new HashMap<>();
    private final List<LogRef> logs = new ArrayList<>();
    private final List<SlotLedger.Ask> asks = new ArrayList<>();
    private final List<LogRef> toForecast;

    /** {@code concurrency} is the upstream's limit on calls in flight, or 0. */
    public GrantBatch(List<WaitingCall> calls, List<LogRef> toForecast, PeerQueues peers, int concurrency) {
        this.toForecast = toForecast;
        int start = 0;
        while (start < calls.size()) {
            WaitingCall first = calls.get(start);
            SlotLedger.Ask one = ask(first, peers, concurrency);
            int end = start + 1;
            while (end < calls.size()
                    && first.precedence() == calls.get(end).precedence()
                    && first.demand().equals(calls.get(end).demand())
                    && (peers.isEmpty() || one.equals(ask(calls.get(end), peers, concurrency)))) {
                end++;
            }
            asks.add(new SlotLedger.Ask(end - start, one.high(), one.callsAhead(), one.charges()));
            groups.add(calls.subList(start, end));
            start = end;
        }
        toForecast.forEach(this::include);
    }

    /** Makes the request read this log, and returns its index. */
    public int include(LogRef log) {
        return indexes.computeIfAbsent(log, added -> {
            logs.add(added);
            return logs.size() - 1;
        });
    }

    /** The most slots that one of the calls takes from this log. */
    public long highestCost(LogRef log) {
        int index = include(log);
        return asks.stream()
                .flatMap(ask -> ask.charges().stream())
                .filter(charge -> charge.log() == index)
                .mapToLong(SlotLedger.Charge::cost)
                .max()
                .orElse(0);
    }

    public boolean wantsForecast(LogRef log) {
        return toForecast.contains(log);
    }

    public List<LogRef> logs() {
        return logs;
    }

    public List<SlotLedger.Ask> asks() {
        return asks;
    }

    /** The calls of each ask. */
    public List<List<WaitingCall>> groups() {
        return groups;
    }

    private SlotLedger.Ask ask(WaitingCall call, PeerQueues peers, int concurrency) {
        List<SlotLedger.Charge> charges = new ArrayList<>(call.demand().costs().size());
        for (SlotDemand.Cost cost : call.demand().costs()) {
            charges.add(new SlotLedger.Charge(
                    include(cost.log()), cost.slots(), ahead(call, cost.log().key(), peers, 0)));
        }
        // Another replica learns of a finished call only by polling, so a replica may run one full turnover ahead.
        long callsAhead = concurrency == 0 ? 0 : ahead(call, WaitReason.CONCURRENCY, peers, concurrency);
        return new SlotLedger.Ask(1, call.precedence().isHigh(), callsAhead, charges);
    }

    /** The slots of other replicas' calls that come first in the line with this key. */
    private static long ahead(WaitingCall call, String key, PeerQueues peers, int lead) {
        WaitingCall.Position position = call.position();
        if (position != null && position.line().key().equals(key)) {
            return peers.slotsBefore(key, call.precedence(), position.rank().tag() - lead);
        }
        // A call that has had its turn in a line does not wait there twice. A newcomer is last in its priority.
        return call.earlierPosition(key) != null
                ? 0
                : peers.slotsBefore(key, call.precedence(), Double.POSITIVE_INFINITY);
    }
}
