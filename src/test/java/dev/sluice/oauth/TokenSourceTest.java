package dev.sluice.oauth;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.core.Refusal;
import dev.sluice.policy.model.Secret;
import dev.sluice.redis.lease.Lease;
import dev.sluice.redis.lease.Leases;
import dev.sluice.testing.FakeLoop;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Three replicas on a fake clock, with a token endpoint that takes 200 ms and gives tokens of a minute. */
class TokenSourceTest {
    private static final long GAP = 10_000;

    private final FakeLoop loop = new FakeLoop();
    private final Leases leases = Leases.inMemory(loop, "test");
    private final List<TokenSource> replicas = List.of(replica(), replica(), replica());
    private final TokenSource first = replicas.get(0);
    private TokenState stored = TokenState.INITIAL;
    private boolean redisUp = true;
    private boolean endpointUp = true;
    private int requests;

    @Test
    void callsOnEveryReplicaShareOneRequest() {
        List<Future<Void>> calls = IntStream.range(0, 90)
                .mapToObj(i -> replicas.get(i % 3).await())
                .toList();
        loop.advance(300);

        assertThat(calls).allMatch(Future::succeeded);
        assertThat(tokens()).containsOnly("token-1");
        assertThat(requests).isOne();
    }

    @Test
    void aTokenIsRenewedOnceAndBeforeAnyCallLacksOne() {
        start();
        for (int step = 0; step < 1000; step++) {
            loop.advance(100);
            assertThat(tokens()).doesNotContainNull();
        }

        assertThat(tokens()).containsOnly("token-3");
    }

    @Test
    void aRevocationCausesOneRequestAndLateRejectionsNone() {
        start();
        replicas.forEach(replica -> replica.rejected(new Secret("token-1")));
        assertThat(tokens()).containsOnlyNulls();
        loop.advance(GAP + 1000);
        first.rejected(new Secret("token-1"));
        loop.advance(1000);

        assertThat(tokens()).containsOnly("token-2");
    }

    @Test
    void anIdleReplicaLearnsOfARenewal() {
        start();
        first.rejected(new Secret("token-1"));
        loop.advance(1300);

        assertThat(tokens()).containsOnly("token-2");
    }

    @Test
    void endlessRejectionsRenewOnceInEachGap() {
        start();
        for (int step = 0; step < 250; step++) {
            replicas.forEach(replica -> Optional.ofNullable(replica.current()).ifPresent(replica::rejected));
            loop.advance(100);
        }

        assertThat(requests).isEqualTo(1 + 3);
    }

    @Test
    void aFailingEndpointIsAskedAtGrowingGapsWhileTheOldTokenServes() {
        start();
        endpointUp = false;
        loop.advance(54_000);
        assertThat(tokens()).containsOnly("token-1");
        assertThat(requests).isEqualTo(1 + 4);

        loop.advance(3_600_000);
        assertThat(requests).isLessThanOrEqualTo(1 + 5);
        Future<Void> refused = first.await();
        loop.advance(300);
        assertThat(refused.cause()).isInstanceOf(Refusal.class).hasMessageContaining("answered 503");

        endpointUp = true;
        loop.advance(GAP);
        start();
        assertThat(tokens()).doesNotContainNull();
    }

    @Test
    void aRejectedTokenThatCannotBeReplacedIsTriedAgainAfterTheGap() {
        start();
        endpointUp = false;
        first.rejected(new Secret("token-1"));
        loop.advance(2000);
        assertThat(tokens()).containsOnlyNulls();

        loop.advance(GAP);
        assertThat(tokens()).containsOnly("token-1");
    }

    @Test
    void withoutRedisEachRenewsItsOwnAndLaterAllTakeTheNewest() {
        start();
        redisUp = false;
        loop.advance(46_000);
        assertThat(tokens()).containsExactlyInAnyOrder("token-2", "token-3", "token-4");

        redisUp = true;
        loop.advance(46_000);
        assertThat(tokens()).containsOnly("token-5");
    }

    @Test
    void aTokenIsWrittenBackToARedisThatLostIt() {
        start();
        stored = TokenState.INITIAL;
        loop.advance(1000);

        assertThat(replica().await().succeeded()).isTrue();
        assertThat(requests).isOne();
    }

    @Test
    void aClosedSourceStopsRenewing() {
        start();
        replicas.forEach(TokenSource::close);
        loop.advance(600_000);

        assertThat(requests).isOne();
    }

    private void start() {
        replicas.forEach(TokenSource::await);
        loop.advance(300);
    }

    private List<String> tokens() {
        return replicas.stream()
                .map(TokenSource::current)
                .map(token -> token == null ? null : token.reveal())
                .toList();
    }

    private TokenSource replica() {
        TokenStore store = new TokenStore() {
            @Override
            public Future<TokenState> merge(TokenState own) {
                if (!redisUp) {
                    return Future.failedFuture("Redis is away");
                }
                stored = own.generation() > stored.generation() ? own : stored;
                return Future.succeededFuture(stored);
            }

            @Override
            public Lease lease() {
                return leases.on("token", RedisTokenStore.LEASE_MILLIS);
            }
        };
        return new TokenSource(loop, store, new TokenSource.Terms(this::fetch, GAP), (before, after, rejected) -> {});
    }

    private Future<AccessToken> fetch() {
        AccessToken token = AccessToken.issued(new Secret("token-" + ++requests), loop.millis(), 60_000);
        Promise<AccessToken> answer = Promise.promise();
        loop.schedule(
                200,
                () -> answer.handle(
                        endpointUp
                                ? Future.succeededFuture(token)
                                : Future.failedFuture(new TokenFailure("The token endpoint answered 503."))));
        return answer.future();
    }
}
