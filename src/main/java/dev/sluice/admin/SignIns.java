package dev.sluice.admin;

import dev.sluice.call.Loop;
import dev.sluice.redis.Keys;
import dev.sluice.redis.Link;
import dev.sluice.redis.Links;
import dev.sluice.redis.Script;
import dev.sluice.redis.Unsettled;
import io.vertx.core.Future;
import io.vertx.redis.client.Command;
import io.vertx.redis.client.Request;
import io.vertx.redis.client.Response;
import jakarta.inject.Inject;
import jakarta.inject.Singleton;
import java.security.SecureRandom;
import java.time.Duration;
import java.util.Base64;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * One-time links and the sign-ins that they open. On the coordinator.
 *
 * <p>Redis decides whenever it answers. The console matters most when it does not, so a replica then honours the
 * sign-ins that it has seen lately, and makes links that are good on itself alone.
 */
@Singleton
final class SignIns {
    static final Duration LINK_LIFE = Duration.ofMinutes(5);
    static final Duration IDLE_LIFE = Duration.ofMinutes(30);
    private static final String SIGNED_OUT = Keys.global("signed-out");
    private static final Script OPEN = Script.load("sign-in-open");
    private static final Script RENEW = Script.load("sign-in-renew");

    /** A sign-in that this replica has seen, and whether Redis has ever confirmed it. */
    private record Seen(String host, boolean stored) {}

    private final AdminToken token;
    private final @Nullable Link link;
    private final Loop loop;
    private final Expiring<Boolean> localLinks;
    private final Expiring<Seen> seen;
    private final Expiring<Boolean> ended;
    private boolean listening;

    @Inject
    SignIns(AdminToken token, Links links, Loop loop) {
        this(token, links.state(), loop);
    }

    SignIns(AdminToken token, @Nullable Link link, Loop loop) {
        this.token = token;
        this.link = link;
        this.loop = loop;
        this.localLinks = new Expiring<>(loop, LINK_LIFE);
        this.seen = new Expiring<>(loop, IDLE_LIFE);
        this.ended = new Expiring<>(loop, IDLE_LIFE);
    }

    /** Gives a new link's secret. */
    Future<String> makeLink() {
        String shared = secret();
        return redis(r -> r.send(Request.cmd(Command.SET, linkKey(shared), 1, "PX", LINK_LIFE.toMillis())))
                .map(shared)
                .otherwise(away -> {
                    // Another secret: the command may yet run, and one link must not work in two places.
                    String local = secret();
                    localLinks.put(linkKey(local), true);
                    return local;
                });
    }

    /** Uses up a link, and gives the cookie's secret if the link was good. Fails if only Redis could tell. */
    Future<Optional<String>> redeem(String linkSecret, String host) {
        String key = linkKey(linkSecret);
        boolean local = localLinks.remove(key) != null;
        Future<Boolean> good = local || link == null
                ? Future.succeededFuture(local)
                : link.send(Request.cmd(Command.GETDEL, key)).map(Objects::nonNull);
        String cookie = secret();
        return good.compose(yes -> yes
                ? open(signInKey(cookie), host).map(Optional.of(cookie))
                : Future.succeededFuture(Optional.empty()));
    }

    /** Whether the cookie is a sign-in for that host, whose expiry then slides. Fails if only Redis could tell. */
    Future<Boolean> renew(String cookie, String host) {
        String key = signInKey(cookie);
        Seen known = seen.get(key);
        if (ended.get(key) != null || (known != null && !known.host().equals(host))) {
            return Future.succeededFuture(false);
        }
        if (known != null && !known.stored()) {
            return open(key, host).map(true);
        }
        if (link == null) {
            return Future.succeededFuture(false);
        }
        return link.eval(RENEW, List.of(key), List.of(IDLE_LIFE.toMillis(), host))
                .transform(reply -> {
                    if (reply.failed() && known == null) {
                        return Future.failedFuture(reply.cause());
                    }
                    boolean open = reply.failed() || reply.result().toInteger() == 1;
                    if (open) {
                        remember(key, new Seen(host, true));
                    } else {
                        seen.remove(key);
                    }
                    return Future.succeededFuture(open);
                });
    }

    /** Ends a sign-in here at once, and everywhere as soon as Redis answers. */
    Future<Void> end(String cookie) {
        String key = signInKey(cookie);
        ended.put(key, true);
        return erase(key);
    }

    private Future<Void> erase(String key) {
        return redis(r -> r.send(Request.cmd(Command.DEL, key))
                        .compose(deleted -> r.send(Request.cmd(Command.PUBLISH, SIGNED_OUT, key))))
                .onFailure(away -> {
                    if (link != null && ended.get(key) != null) {
                        loop.schedule(1000, () -> erase(key));
                    }
                })
                .otherwiseEmpty()
                .mapEmpty();
    }

    private Future<Void> open(String key, String host) {
        return redis(r -> r.eval(OPEN, List.of(key), List.of(IDLE_LIFE.toMillis(), host, loop.epochMillis())))
                .transform(reply -> {
                    remember(key, new Seen(host, reply.succeeded()));
                    return Future.succeededFuture();
                });
    }

    private void remember(String key, Seen signIn) {
        seen.put(key, signIn);
        if (link != null && !listening) {
            listening = true;
            link.subscribe(SIGNED_OUT, gone -> ended.put(gone, true));
        }
    }

    private Future<Response> redis(Function<Link, Future<Response>> command) {
        return link == null ? Future.failedFuture(new Unsettled()) : command.apply(link);
    }

    private String linkKey(String secret) {
        return Keys.global("login-link:" + token.seal(secret));
    }

    private String signInKey(String secret) {
        return Keys.global("sign-in:" + token.seal(secret));
    }

    private static String secret() {
        byte[] bytes = new byte[24];
        new SecureRandom().nextBytes(bytes);
        return Base64.getUrlEncoder().encodeToString(bytes);
    }
}
