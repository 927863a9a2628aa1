package dev.sluice.oauth;

import dev.sluice.core.Loop;
import dev.sluice.policy.model.OAuthSettings;
import dev.sluice.redis.LuaScript;
import dev.sluice.redis.RedisKeys;
import dev.sluice.redis.RedisLink;
import dev.sluice.redis.lease.Lease;
import dev.sluice.redis.lease.Leases;
import io.vertx.core.Future;
import io.vertx.core.buffer.Buffer;
import java.util.List;

/**
 * Keeps a token's state in Redis, encrypted. The Redis key's name and the encryption key are both derived from the token
 * request. So upstreams with the same credentials share a token, new credentials start afresh, and reading Redis yields
 * nothing to someone who could not ask for a token anyway.
 */
final class RedisTokenStore implements TokenStore {
    /** How long the others wait for a replica that died while it asked for a token. */
    static final long LEASE_MILLIS = 2000;

    private static final LuaScript MERGE = LuaScript.load("oauth-merge");

    private final Loop loop;
    private final RedisLink link;
    private final Leases leases;
    private final String key;
    private final TokenCipher cipher;

    RedisTokenStore(Loop loop, RedisLink link, String replica, OAuthSettings.TokenRequest request) {
        this.loop = loop;
        this.link = link;
        this.leases = Leases.inRedis(loop, replica, link);
        this.key = RedisKeys.global("oauth:" + request.digest("redis key"));
        this.cipher = new TokenCipher(request.digest("encryption key"));
    }

    /** Stored times count from the key's expiry, which each replica can place on its own clock. */
    @Override
    public Future<TokenState> merge(TokenState own) {
        long askedAt = loop.millis();
        long ttl = Math.max(0, own.endsAt() - askedAt);
        Buffer sealed = ttl == 0
                ? Buffer.buffer()
                : cipher.encrypt(own.toJson(own.endsAt()).toBuffer());
        return link.eval(MERGE, List.of(key), List.of(own.generation(), sealed, ttl))
                .map(reply -> {
                    if (reply.size() == 0) {
                        return own;
                    }
                    long generation = reply.get(0).toLong();
                    Buffer json = cipher.decrypt(reply.get(1).toBuffer());
                    // A damaged value is outbid, so that the next merge replaces it.
                    return json == null
                            ? own.withGeneration(generation + 1)
                            : TokenState.fromJson(
                                    generation,
                                    json.toJsonObject(),
                                    askedAt + reply.get(2).toLong());
                });
    }

    @Override
    public Lease lease() {
        return leases.on(key + ":lease", LEASE_MILLIS);
    }
}
