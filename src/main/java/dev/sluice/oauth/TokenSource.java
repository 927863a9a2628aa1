package dev.sluice.oauth;

import dev.sluice.core.Loop;
import dev.sluice.core.Problem;
import dev.sluice.core.Refusal;
import dev.sluice.policy.model.Secret;
import dev.sluice.redis.lease.Lease;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.util.Objects;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Keeps one token usable, with as few requests to the token endpoint as possible. On the coordinator, unless noted.
 *
 * <p>Every change goes through one refresh at a time. A refresh first merges with the store, which may bring another
 * replica's newer token. Only if a token request is still due does it take the lease, merge once more, and ask. So
 * however many calls and replicas notice an expiry or a revocation, one request follows. Without Redis it just asks.
 *
 * <p>The first call starts a refresh. While there is a token, one also runs each second: that renews it in time, picks
 * up other replicas' renewals, and writes it back to a Redis that has lost it.
 */
final class TokenSource {
    private static final long REFRESH_PERIOD_MILLIS = 1000;
    private static final long LEASE_POLL_MILLIS = 25;
    /** Longer than a token request should take. Past it, a replica stops waiting for the lease and asks for itself. */
    private static final long LONGEST_LEASE_WAIT_MILLIS = 20_000;
    /** Also after a success, since some endpoints hand out the same token until it has all but expired. */
    private static final long LEAST_REQUEST_GAP_MILLIS = 1000;

    /** Told of this replica's own token requests. */
    interface Listener {
        void fetched(TokenState before, TokenState after, boolean afterRejection);
    }

    /** The parts that a reload can change without making the token useless. */
    record Terms(Supplier<Future<AccessToken>> endpoint, long renewGapMillis) {}

    private final Loop loop;
    private final TokenStore store;
    private final Listener listener;

    private Terms terms;
    private volatile TokenState state = TokenState.INITIAL;
    /** A token that has just got a 401. Calls wait until the refresh has dealt with it. */
    private volatile @Nullable Secret suspect;

    private @Nullable Future<Void> refreshing;
    private Runnable cancelTimer = () -> {};
    private boolean closed;

    TokenSource(Loop loop, TokenStore store, Terms terms, Listener listener) {
        this.loop = loop;
        this.store = store;
        this.terms = terms;
        this.listener = listener;
    }

    void follow(Terms next) {
        terms = next;
    }

    /** Any thread may ask. */
    TokenState state() {
        return state;
    }

    /** The token to send now, or null if a call must {@link #await} one. Any thread may ask. */
    @Nullable
    Secret current() {
        AccessToken token = state.usable(loop.millis());
        return token == null || token.value().equals(suspect) ? null : token.value();
    }

    /** Completes once there is a token, or fails with a {@link Refusal} that says why there is none. */
    Future<Void> await() {
        if (current() != null) {
            return Future.succeededFuture();
        }
        return refresh().compose(done -> {
            long now = loop.millis();
            if (state.usable(now) != null) {
                return Future.succeededFuture();
            }
            String cause = Objects.requireNonNullElse(state.failure(), "The last token expired as soon as it came.");
            return Future.failedFuture(new Refusal(
                    Problem.UPSTREAM_UNREACHABLE,
                    "There is no OAuth token for this upstream. " + cause,
                    Math.max(LEAST_REQUEST_GAP_MILLIS, state.nextRequestAt() - now)));
        });
    }

    /** The partner has answered 401 to a call with this token. */
    void rejected(Secret token) {
        if (token.equals(current())) {
            suspect = loop.millis() >= state.gapEndsAt() ? token : null;
            refresh();
        }
    }

    /** Stops renewing. A call that still waits under the old policy is served. */
    void close() {
        closed = true;
        cancelTimer.run();
    }

    private Future<Void> refresh() {
        if (refreshing != null) {
            return refreshing;
        }
        Promise<Void> done = Promise.promise();
        refreshing = done.future();
        mergeThenRenew(loop.millis() + LONGEST_LEASE_WAIT_MILLIS).onComplete(ignored -> {
            refreshing = null;
            suspect = null;
            scheduleRefresh();
            done.complete();
        });
        return done.future();
    }

    private Future<Void> mergeThenRenew(long waitUntil) {
        return merge().transform(merged -> {
            if (!isRequestDue()) {
                return Future.succeededFuture();
            }
            return merged.failed() || loop.millis() >= waitUntil ? fetch() : renewUnderLease(waitUntil);
        });
    }

    private Future<Void> renewUnderLease(long waitUntil) {
        Lease lease = store.lease();
        return lease.take().transform(taken -> {
            if (taken.succeeded() && !taken.result()) {
                Promise<Void> later = Promise.promise();
                loop.schedule(LEASE_POLL_MILLIS, later::complete);
                return later.future().compose(ignored -> mergeThenRenew(waitUntil));
            }
            // The last holder may have stored a token between the first merge and this lease.
            return merge().transform(merged -> isRequestDue() ? fetch() : Future.<Void>succeededFuture())
                    .onComplete(ignored -> lease.release());
        });
    }

    private Future<Void> merge() {
        return store.merge(state).onSuccess(this::adopt).mapEmpty();
    }

    private void adopt(TokenState stored) {
        if (stored.generation() <= state.generation()) {
            return;
        }
        // A replica that never had a token must not take this one's away with its failure.
        boolean ownIsBetter = stored.token() == null && current() != null;
        state = ownIsBetter ? state.withGeneration(stored.generation() + 1) : stored;
    }

    private boolean isRequestDue() {
        long now = loop.millis();
        AccessToken token = state.usable(now);
        if (isRenewingRejected(now)) {
            return state.failure() == null || now >= state.nextRequestAt();
        }
        return now >= state.nextRequestAt() && (token == null || now >= token.renewAt());
    }

    private boolean isRenewingRejected(long now) {
        AccessToken token = state.token();
        return token != null && token.value().equals(suspect) && now >= state.gapEndsAt();
    }

    private Future<Void> fetch() {
        boolean afterRejection = isRenewingRejected(loop.millis());
        return terms.endpoint().get().transform(fetched -> {
            TokenState before = state;
            long now = loop.millis();
            // The date orders the states of replicas that have been apart; adding one keeps the order if it steps back.
            long generation = Math.max(before.generation() + 1, loop.epochMillis());
            long gapEndsAt = afterRejection ? now + terms.renewGapMillis() : before.gapEndsAt();
            state = fetched.succeeded()
                    ? new TokenState(
                            generation,
                            fetched.result(),
                            false,
                            gapEndsAt,
                            null,
                            0,
                            now + leastGap(fetched.result(), now))
                    : new TokenState(
                            generation,
                            before.token(),
                            afterRejection || before.rejected(),
                            gapEndsAt,
                            fetched.cause() instanceof TokenFailure known
                                    ? known.getMessage()
                                    : "The token endpoint's answer could not be read.",
                            before.failures() + 1,
                            now + backoff(before.failures(), fetched.cause()));
            listener.fetched(before, state, afterRejection);
            return merge();
        });
    }

    private static long leastGap(AccessToken token, long now) {
        return Math.min(LEAST_REQUEST_GAP_MILLIS, token.expiresAt() - now);
    }

    private long backoff(int earlierFailures, Throwable cause) {
        long doubled = LEAST_REQUEST_GAP_MILLIS << Math.min(earlierFailures, 20);
        long own = Math.max(LEAST_REQUEST_GAP_MILLIS, Math.min(doubled, terms.renewGapMillis()));
        return Math.max(own, cause instanceof TokenFailure known ? known.retryAfterMillis() : 0);
    }

    /** Once the token has expired, only a call asks again, so wrong credentials are not tried for ever. */
    private void scheduleRefresh() {
        cancelTimer.run();
        long now = loop.millis();
        AccessToken token = state.token();
        if (!closed && token != null && now < token.expiresAt()) {
            long dueIn = Math.max(token.renewAt(), state.nextRequestAt()) - now;
            cancelTimer = loop.schedule(Math.min(dueIn, REFRESH_PERIOD_MILLIS), this::refresh);
        }
    }
}
