package dev.sluice.admin.auth;

import dev.sluice.core.Loop;
import dev.sluice.redis.LuaScript;
import dev.sluice.redis.RedisKeys;
import dev.sluice.redis.RedisLink;
import dev.sluice.redis.RedisLinks;
import dev.sluice.redis.RedisNotReady;
import io.vertx.core.Future;
import io.vertx.redis.client.Command;
import io.vertx.redis.client.Request;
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
 * <p>Redis has the last word whenever it answers. The console is needed most when it does not, so a replica then accepts
 * the sign-ins that it has seen lately, and makes links that work only on itself.
 */
@Singleton
final class SignIns {
    static final Duration LINK_LIFE = Duration.ofMinutes(5);
    static final Duration IDLE_LIFE = Duration.ofMinutes(30);
    private static final String SIGNED_OUT = RedisKeys.global("signed-out");
    private static final LuaScript OPEN = LuaScript.load("sign-in-open");
    private static final LuaScript RENEW = LuaScript.load("sign-in-renew");

    /** A sign-in that this replica has seen, and whether Redis has ever confirmed it. */
    private record SeenSignIn(String host, boolean stored) {}

    private final @Nullable RedisLink link;
    private final Loop loop;
    private final ExpiringMap<Boolean> localLinks;
    private final ExpiringMap<SeenSignIn> seen;
    private final ExpiringMap<Boolean> ended;
    private boolean listening;

    @Inject
    SignIns(RedisLinks links, Loop loop) {
        this(links.state(), loop);
    }

    SignIns(@Nullable RedisLink link, Loop loop) {

        this.link = link;
        this.loop = loop;
        this.localLinks = new ExpiringMap<>(loop, LINK_LIFE);
        this.seen = new ExpiringMap<>(loop, IDLE_LIFE);
        this.ended = new ExpiringMap<>(loop, IDLE_LIFE);
    }

    /** Gives a new link's secret. */
    Future<String> makeLink(AdminIdentity who) {
        String shared = secret(who);
        return redis(r -> r.send(Request.cmd(Command.SET, linkKey(who, shared), 1, "PX", LINK_LIFE.toMillis())))
                .map(shared)
                .otherwise(away -> {
                    // Another secret: the command may yet run, and one link must not work in two places.
                    String local = secret(who);
                    localLinks.put(linkKey(who, local), true);
                    return local;
                });
    }

    /** Uses up a link, and gives the cookie's secret if the link was valid. Fails if only Redis could tell. */
    Future<Optional<String>> redeem(AdminIdentity who, String linkSecret, String host) {
        String key = linkKey(who, linkSecret);
        boolean local = localLinks.remove(key) != null;
        Future<Boolean> valid = local || link == null
                ? Future.succeededFuture(local)
                : link.send(Request.cmd(Command.GETDEL, key)).map(Objects::nonNull);
        String cookie = secret(who);
        return valid.compose(yes -> yes
                ? open(signInKey(who, cookie), host).map(Optional.of(cookie))
                : Future.succeededFuture(Optional.empty()));
    }

    /** Whether the cookie is a sign-in for that host, whose expiry then slides. Fails if only Redis could tell. */
    Future<Boolean> renew(AdminIdentity who, String cookie, String host) {
        String key = signInKey(who, cookie);
        SeenSignIn known = seen.get(key);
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
                        remember(key, new SeenSignIn(host, true));
                    } else {
                        seen.remove(key);
                    }
                    return Future.succeededFuture(open);
                });
    }

    /** Ends a sign-in here at once, and everywhere as soon as Redis answers. */
    Future<Void> end(AdminIdentity who, String cookie) {
        String key = signInKey(who, cookie);
        ended.put(key, true);
        return erase(key);
    }

    private Future<Void> erase(String key) {
        return redis(r -> r.send(Request.cmd(Command.DEL, key)).compose(deleted -> r.publish(SIGNED_OUT, key)))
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
                    remember(key, new SeenSignIn(host, reply.succeeded()));
                    return Future.succeededFuture();
                });
    }

    private void remember(String key, SeenSignIn signIn) {
        seen.put(key, signIn);
        if (link != null && !listening) {
            listening = true;
            link.subscribe(SIGNED_OUT, gone -> ended.put(gone, true));
        }
    }

    private <T> Future<T> redis(Function<RedisLink, Future<T>> command) {
        return link == null ? Future.failedFuture(new RedisNotReady()) : command.apply(link);
    }

    private static String linkKey(AdminIdentity who, String secret) {
        return RedisKeys.global("login-link:" + who.hash(secret));
    }

    private static String signInKey(AdminIdentity who, String secret) {
        return RedisKeys.global("sign-in:" + who.hash(secret));
    }

    private static String secret(AdminIdentity who) {
        byte[] bytes = new byte[24];
        new SecureRandom().nextBytes(bytes);
        return who.secretPrefix() + Base64.getUrlEncoder().encodeToString(bytes);
    }
}
