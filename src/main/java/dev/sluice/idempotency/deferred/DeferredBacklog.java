package dev.sluice.idempotency.deferred;

import dev.sluice.idempotency.record.DuePlace;
import dev.sluice.idempotency.store.RecordStore;
import dev.sluice.policy.model.Route;
import dev.sluice.status.DeferredStatus;
import dev.sluice.status.DeferredStatus.RouteBacklog;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What the polls of the due list say of one upstream's deferred calls, and when those will be done. */
final class DeferredBacklog {
    private static final long TREND_MILLIS = 10_000;
    private static final long SAMPLE_MILLIS = 400;
    private static final long LONGEST_RETRY_AFTER_SECONDS = 60;

    private record Sample(long at, long waiting) {}

    private final Deque<Sample> samples = new ArrayDeque<>();
    private volatile DeferredStatus status = new DeferredStatus(List.of(), 0, 0.0, 0);

    /** A route's calls that have not been written. */
    static long waiting(RecordStore.Backlog polled, String route) {
        return polled.size(DuePlace.WAITING + route) + polled.size(DuePlace.TAKEN + route);
    }

    /** The routes that have calls on a list of this kind. */
    static Stream<String> routesOn(RecordStore.Backlog polled, String kind) {
        return polled.lists().keySet().stream()
                .filter(list -> list.startsWith(kind))
                .map(list -> list.substring(kind.length()));
    }

    static List<String> routes(RecordStore.Backlog polled) {
        return Stream.concat(routesOn(polled, DuePlace.WAITING), routesOn(polled, DuePlace.TAKEN))
                .distinct()
                .sorted()
                .toList();
    }

    void update(RecordStore.Backlog polled, long storeNow, DeferredRoutes policy, Predicate<String> isStranded) {
        List<RouteBacklog> routes = routes(polled).stream()
                .map(route -> {
                    long firstAt = Stream.of(DuePlace.WAITING, DuePlace.TAKEN)
                            .map(kind -> kind + route)
                            .filter(polled.lists()::containsKey)
                            .map(polled.lists()::get)
                            .mapToLong(RecordStore.DueSummary::firstAt)
                            .min()
                            .orElse(storeNow);
                    return new RouteBacklog(
                            route,
                            waiting(polled, route),
                            Math.max(0, storeNow - firstAt) / 1000,
                            isStranded.test(route));
                })
                .toList();
        long waiting = routes.stream().mapToLong(RouteBacklog::waiting).sum();
        long callbacks = routesOn(polled, DuePlace.CALLBACK)
                .mapToLong(route -> polled.size(DuePlace.CALLBACK + route))
                .sum();
        double perSecond = shrinkage(new Sample(storeNow, waiting));
        status = new DeferredStatus(
                routes, Math.round(perSecond * 10) / 10.0, doneIn(routes, waiting, perSecond, policy), callbacks);
    }

    /** Any thread may ask. */
    DeferredStatus status() {
        return status;
    }

    /** Callers of a long backlog ask less often. */
    long retryAfterSeconds() {
        Double doneIn = status.doneInSeconds();
        return doneIn == null ? 1 : Math.max(1, Math.min(LONGEST_RETRY_AFTER_SECONDS, doneIn.longValue() / 2));
    }

    /** Calls a second since the backlog was last at its highest; 0 if that is too recent to tell. */
    private double shrinkage(Sample now) {
        while (!samples.isEmpty()
                && (samples.getFirst().waiting <= now.waiting || samples.getFirst().at < now.at - TREND_MILLIS)) {
            samples.removeFirst();
        }
        if (samples.isEmpty() || samples.getLast().at <= now.at - SAMPLE_MILLIS) {
            samples.addLast(now);
        }
        Sample first = samples.getFirst();
        return now.at - first.at < 2000 ? 0 : (first.waiting - now.waiting) * 1000.0 / (now.at - first.at);
    }

    /** By the measured pace, and never sooner than the limits allow. */
    private static @Nullable Double doneIn(
            List<RouteBacklog> routes, long waiting, double perSecond, DeferredRoutes policy) {
        double seconds = perSecond > 0 ? waiting / perSecond : 0;
        for (RouteBacklog backlog : routes) {
            Route route = policy.named(backlog.route());
            if (backlog.stranded()) {
                return null;
            } else if (route != null) {
                seconds = Math.max(seconds, backlog.waiting() / policy.mostPerSecond(route));
            }
        }
        return waiting > 0 && seconds == 0 ? null : Math.ceil(seconds);
    }
}
