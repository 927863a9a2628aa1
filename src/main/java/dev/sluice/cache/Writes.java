package dev.sluice.cache;

import dev.sluice.call.Answer;
import dev.sluice.call.Call;
import dev.sluice.call.Loop;
import dev.sluice.call.Message;
import dev.sluice.call.Refusal;
import dev.sluice.call.Stage;
import dev.sluice.policy.Route;
import dev.sluice.policy.Upstream;
import io.smallrye.mutiny.Uni;
import io.vertx.core.Context;
import io.vertx.core.Future;
import io.vertx.core.MultiMap;
import io.vertx.core.Promise;
import io.vertx.core.http.HttpMethod;
import java.net.URI;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The stage that purges what a write may have changed, on every route of an upstream that has a cache. It does so after
 * the origin has answered and before the caller hears, so that a writer reads its own write.
 */
final class Writes implements Stage {
    private static final Set<HttpMethod> SAFE =
            Set.of(HttpMethod.GET, HttpMethod.HEAD, HttpMethod.OPTIONS, HttpMethod.TRACE);

    private final Loop loop;
    private final Store store;
    private final Upstream upstream;
    private final Route route;
    private final Shelves shelves;
    private final Tally tally;
    private final Stage next;

    Writes(Loop loop, Store store, Upstream upstream, Route route, Shelves shelves, Tally tally, Stage next) {
        this.loop = loop;
        this.store = store;
        this.upstream = upstream;
        this.route = route;
        this.shelves = shelves;
        this.tally = tally;
        this.next = next;
    }

    @Override
    public Uni<Answer> call(Call call) {
        HttpMethod method = call.message().method();
        if (SAFE.contains(method)) {
            return next.call(call);
        }
        Shelves.Reading reading =
                route.writeThrough() && method.equals(HttpMethod.PUT) ? shelves.readingOf(call.message()) : null;
        Future<Answer> answer = reading == null
                ? send(call).compose(sent -> purgeFor(call, sent))
                : store.purge(upstream.name(), List.of(), Store.Watch.NOTHING, call.context())
                        .compose(before ->
                                send(call).compose(sent -> writeThrough(call, sent, reading, before.ticket())));
        Future<Answer> settled = answer.recover(cause -> purgeAfterFailure(call, cause));
        return Uni.createFrom().emitter(caller -> settled.onComplete(caller::complete, caller::fail));
    }

    private Future<Answer> send(Call call) {
        Promise<Answer> answer = Promise.promise();
        next.call(call).subscribe().with(answer::complete, answer::fail);
        return answer.future();
    }

    private Future<Answer> purgeFor(Call call, Answer answer) {
        if (answer.status() / 100 == 4 && call.trace().writes() <= 1) {
            return Future.succeededFuture(answer);
        }
        List<String> marks = marks(call.message(), answer.headers());
        return marks.isEmpty()
                ? Future.succeededFuture(answer)
                : purge(call, marks, Store.Watch.NOTHING).map(answer);
    }

    /** The origin may still be at work on a write that got no answer, so that is purged now and once more later. */
    private Future<Answer> purgeAfterFailure(Call call, Throwable cause) {
        List<String> marks = marks(call.message(), MultiMap.caseInsensitiveMultiMap());
        if (marks.isEmpty()
                || (call.trace().writes() == 0 && cause instanceof Refusal refusal && !refusal.maybeSent())) {
            return Future.failedFuture(cause);
        }
        Context home = call.context();
        loop.schedule(
                route.timeout().toMillis(),
                () -> home.runOnContext(ignored -> store.purge(upstream.name(), marks, Store.Watch.NOTHING, home)));
        return purge(call, marks, Store.Watch.NOTHING).transform(ignored -> Future.failedFuture(cause));
    }

    /** Of two writes that overlap, the answers do not tell which the origin did last, so the later one only purges. */
    private Future<Answer> writeThrough(Call call, Answer answer, Shelves.Reading reading, Ticket before) {
        if (answer.status() != 200 && answer.status() != 201) {
            return purgeFor(call, answer);
        }
        Shelf shelf = reading.shelf();
        long now = loop.millis();
        return shelf.body(answer).compose(body -> {
            Entry entry = body == null || body.length() == 0
                    ? null
                    : shelf.entry(
                            reading.request(),
                            200,
                            null,
                            shelf.dated(answer.headers()).remove("Location"),
                            body,
                            0);
            if (entry == null || !shelf.storable(reading.request(), entry)) {
                return purgeFor(call, answer);
            }
            return purge(call, marks(call.message(), answer.headers()), new Store.Watch(entry.marks(), before))
                    .compose(purged -> purged.contested()
                            ? Future.succeededFuture()
                            : shelf.save(
                                    reading.request(),
                                    shelf.copy(reading.request(), entry, now, purged.ticket()),
                                    call.context()))
                    .map(answer);
        });
    }

    private Future<Store.Purged> purge(Call call, List<String> marks, Store.Watch watch) {
        tally.purged();
        return store.purge(upstream.name(), marks, watch, call.context());
    }

    private List<String> marks(Message write, MultiMap answer) {
        Set<String> marks = new LinkedHashSet<>();
        if (shelves.covers(write.path())) {
            marks.add(Marks.path(upstream.name(), write.target()));
        }
        route.invalidates().forEach(tag -> marks.add(Marks.tag(upstream.name(), tag.fill(write.variables()))));
        for (String name : List.of("Location", "Content-Location")) {
            String path = answer.contains(name) ? ownPath(write, answer.get(name)) : null;
            if (path != null && shelves.covers(path)) {
                marks.add(Marks.path(upstream.name(), path));
            }
        }
        return List.copyOf(marks);
    }

    /** RFC 9111, section 4.4: the path within this upstream that an answer points to, or null for anywhere else. */
    private @Nullable String ownPath(Message write, String reference) {
        URI base = upstream.endpoint().url();
        String prefix = base.getRawPath().replaceFirst("/$", "");
        try {
            URI target = URI.create(reference);
            if (!target.isAbsolute()) {
                target = base.resolve(reference.startsWith("/") ? "/" : prefix + write.path())
                        .resolve(target);
            }
            boolean sameOrigin = base.getScheme().equalsIgnoreCase(target.getScheme())
                    && base.getRawAuthority().equalsIgnoreCase(target.getRawAuthority());
            return sameOrigin && target.getRawPath().startsWith(prefix + "/")
                    ? target.getRawPath().substring(prefix.length())
                    : null;
        } catch (IllegalArgumentException | Refusal notAPath) {
            return null;
        }
    }
}
