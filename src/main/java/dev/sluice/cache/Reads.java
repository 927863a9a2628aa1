package dev.sluice.cache;

import dev.sluice.call.Answer;
import dev.sluice.call.Call;
import dev.sluice.call.Loop;
import dev.sluice.call.Message;
import dev.sluice.call.Permit;
import dev.sluice.call.Presence;
import dev.sluice.call.Priority;
import dev.sluice.call.Stage;
import dev.sluice.call.Trace;
import dev.sluice.policy.Route;
import io.smallrye.mutiny.Uni;
import io.vertx.core.Context;
import io.vertx.core.Future;
import io.vertx.core.MultiMap;
import io.vertx.core.http.HttpMethod;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** The stage for the GET and HEAD calls of a cached route. A hit in L1 is answered here, without leaving the thread. */
final class Reads implements Stage {
    private static final long MIN_PATIENCE = 1000;
    /** A refresh holds the lease while it queues, so it gives up soon. */
    private static final long REFRESH_WAIT = 1000;
    /** Between two refreshes of one copy, so that a failing origin is not asked at every hit. */
    private static final long REFRESH_REST = 500;
    /** Nobody waits for a refresh, so only this bounds them. */
    private static final int MAX_FLIGHTS_FOR_REFRESH = 4096;

    private record Recheck(long startedAt, Future<Store.Found> found) {}

    final Loop loop;
    final Route route;
    final Shelf shelf;
    final Stage origin;
    final Map<Key, Flight> flights;
    final Background background;
    final long recheck;
    /** How long a call waits for another's load before it takes that to be stuck. */
    final long patience;

    private final Tally.OfRoute tally;
    private final Map<Key, Recheck> rechecks = new ConcurrentHashMap<>();

    Reads(
            Loop loop,
            Route route,
            Shelf shelf,
            Stage origin,
            Map<Key, Flight> flights,
            Tally.OfRoute tally,
            Background background) {
        this.loop = loop;
        this.route = route;
        this.shelf = shelf;
        this.origin = origin;
        this.flights = flights;
        this.tally = tally;
        this.background = background;
        this.recheck = shelf.caching().l1Recheck().toMillis();
        this.patience = Math.max(MIN_PATIENCE, route.maxWait().toMillis());
    }

    @Override
    public Uni<Answer> call(Call call) {
        Message request = call.message();
        if (!request.method().equals(HttpMethod.GET) && !request.method().equals(HttpMethod.HEAD)) {
            return origin.call(call).map(answer -> Replies.marked(answer, "sluice; fwd=method"));
        }
        Directives demands = Directives.ofRequest(request.headers());
        Key primary = shelf.naming().key(request);
        if (!demands.onlyIfCached() && (demands.noStore() || onlyForOrigin(request))) {
            return bypass(call, primary);
        }
        Item item = shelf.memory().get(primary);
        if (item instanceof Item.Variants variants) {
            item = shelf.memory().get(primary.varied(variants.names(), request.headers()));
        }
        long now = loop.millis();
        if (item instanceof Copy copy
                && shelf.rules().usable(copy, demands, now)
                && shelf.store().trusts(copy, now, recheck)) {
            return Uni.createFrom().item(hit(call, copy, Result.L1, now));
        }
        return Uni.createFrom().emitter(caller -> new Lookup(this, call, demands, primary, caller).look());
    }

    /** Answers with a usable copy, and refreshes it if it is stale or soon will be. */
    Answer hit(Call call, Copy copy, Result tier, long now) {
        long staleness = shelf.rules().staleness(copy, now);
        note(call, copy, tier, staleness, now);
        if (staleness >= 0 || shelf.rules().dueEarly(copy, -staleness)) {
            refresh(call, copy, now);
        }
        return Replies.kept(
                call.message(), copy, now, "sluice; hit; ttl=" + Replies.ttl(staleness) + "; detail=" + tier.word);
    }

    /** Answers with a copy in place of an error. */
    Answer standIn(Call call, Copy copy, String trouble, long now) {
        long staleness = shelf.rules().staleness(copy, now);
        note(call, copy, Result.L1, staleness, now);
        String status = "sluice; " + trouble.replace("; detail=", "; ttl=" + Replies.ttl(staleness) + "; detail=");
        return Replies.kept(call.message(), copy, now, status);
    }

    void note(Call call, Result result, Key key) {
        tally.count(result);
        call.trace().cached(result.word, key.digest());
    }

    /** Asks Redis about a copy, once for all the calls that would have trusted an answer from when it was asked. */
    Future<Store.Found> recheck(Copy copy, Context home) {
        long now = loop.millis();
        Recheck running = rechecks.get(copy.key);
        if (running != null && now - running.startedAt() < recheck) {
            return running.found();
        }
        Recheck own = new Recheck(now, shelf.store().find(copy.key, copy, false, home));
        rechecks.put(copy.key, own);
        return own.found().onComplete(ignored -> rechecks.remove(copy.key, own));
    }

    private void note(Call call, Copy copy, Result tier, long staleness, long now) {
        note(call, staleness < 0 ? tier : Result.STALE, copy.key);
        if (staleness >= 0) {
            tally.servedStale(copy.age(now));
        }
    }

    /** A body is no part of the key, and ranges and these conditions are for the origin to judge. */
    private static boolean onlyForOrigin(Message request) {
        MultiMap headers = request.headers();
        return request.body().length() > 0
                || headers.contains(Fields.RANGE)
                || headers.contains(Fields.IF_MATCH)
                || headers.contains(Fields.IF_UNMODIFIED_SINCE);
    }

    private Uni<Answer> bypass(Call call, Key key) {
        note(call, Result.BYPASS, key);
        Call miss = new Call(
                call.id(),
                call.message(),
                call.context(),
                call.priority(),
                call.waitUntil(),
                call.presence(),
                call.permit(),
                true,
                call.trace());
        return origin.call(miss).map(answer -> Replies.marked(answer, "sluice; fwd=bypass"));
    }

    private void refresh(Call cause, Copy copy, long now) {
        if (now < copy.restUntil || flights.size() >= MAX_FLIGHTS_FOR_REFRESH) {
            return;
        }
        copy.restUntil = now + REFRESH_REST;
        Message asked = cause.message();
        if (Directives.ofRequest(asked.headers()).onlyIfCached()) {
            return;
        }
        Message get = new Message(
                HttpMethod.GET,
                asked.target(),
                Fields.copy(asked.headers()),
                asked.body(),
                asked.caller(),
                asked.variables());
        long waitUntil = now + Math.min(REFRESH_WAIT, route.maxWait().toMillis());
        Call call = new Call(
                cause.id(),
                get,
                cause.context(),
                Priority.LOW,
                waitUntil,
                new Presence(),
                Permit.FREE,
                true,
                new Trace());
        Flight flight = new Flight(this, call, copy.key, copy, Directives.NONE, Flight.Mode.REFRESH);
        if (flights.putIfAbsent(copy.key, flight) == null) {
            background.report(call, flight.outcome()).onSuccess(outcome -> refreshed(copy, outcome));
            flight.search();
        }
    }

    private void refreshed(Copy old, Outcome outcome) {
        if (outcome instanceof Outcome.Passed passed) {
            passed.answer().body().discard();
        }
        int status = outcome.forwarded();
        if (outcome instanceof Outcome.Failed || status >= 500 || status == 429) {
            tally.refreshed(false);
            old.restUntil = loop.millis() + REFRESH_REST;
        } else if (status != 0) {
            tally.refreshed(true);
        }
    }
}
