package dev.sluice.limit;

import dev.sluice.call.Priority;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/** One request to a ledger: the waiting calls that it asks for, with like neighbours grouped, and their logs. */
final class Round {
    private final List<List<Waiter>> groups = new ArrayList<>();
    private final Map<Account, Integer> indexes = new HashMap<>();
    private final List<Account> accounts = new ArrayList<>();
    private final List<Ledger.Ask> asks = new ArrayList<>();

    private final List<Ledger.Log> logs = new ArrayList<>();

    Round(List<Waiter> waiters) {
        int start = 0;
        for (int end = 1; end <= waiters.size(); end++) {
            Waiter first = waiters.get(start);
            if (end == waiters.size() || !first.needsSameAs(waiters.get(end))) {
                List<Integer> needed = new ArrayList<>(first.demand().accounts().size());
                first.demand().accounts().forEach(account -> needed.add(include(account)));
                asks.add(new Ledger.Ask(first.demand().cost(), end - start, first.priority() == Priority.HIGH, needed));
                groups.add(waiters.subList(start, end));
                start = end;
            }
        }
    }

    /** Makes the request read this log, and returns its index. */
    int include(Account account) {
        return indexes.computeIfAbsent(account, added -> {
            accounts.add(added);
            return accounts.size() - 1;
        });
    }

    /** Says what to check in each log, once all are included. */
    List<Ledger.Log> describe(Function<Account, Ledger.Log> description) {
        accounts.forEach(account -> logs.add(description.apply(account)));
        return logs;
    }

    List<Ledger.Log> logs() {
        return logs;
    }

    List<Account> accounts() {
        return accounts;
    }

    List<Ledger.Ask> asks() {
        return asks;
    }

    /** The calls of each ask. */
    List<List<Waiter>> groups() {
        return groups;
    }
}
