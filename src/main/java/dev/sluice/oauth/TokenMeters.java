package dev.sluice.oauth;

import dev.sluice.core.Events;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.List;
import java.util.function.LongSupplier;

/** The metrics and events of one upstream's token requests. */
final class TokenMeters implements TokenSource.Listener {
    private final String upstream;
    private final MeterRegistry registry;
    private final Events events;
    private final Counter issued;
    private final Counter failed;
    private final Gauge remaining;

    TokenMeters(String upstream, MeterRegistry registry, Events events, LongSupplier remainingMillis) {
        this.upstream = upstream;
        this.registry = registry;
        this.events = events;
        this.issued = requests("issued");
        this.failed = requests("failed");
        this.remaining = Gauge.builder("sluice.oauth.token.remaining", () -> remainingMillis.getAsLong() / 1000.0)
                .description("For how long the OAuth token can still be used; 0 without one")
                .baseUnit("seconds")
                .tag("upstream", upstream)
                .register(registry);
    }

    @Override
    public void fetched(TokenState before, TokenState after, boolean afterRejection) {
        String failure = after.failure();
        (failure == null ? issued : failed).increment();
        if (failure != null && !failure.equals(before.failure())) {
            events.record("oauth", upstream, "No new OAuth token could be had. " + failure);
        } else if (failure == null && before.failure() != null) {
            events.record("oauth", upstream, "The token endpoint gives tokens again.");
        } else if (failure == null && afterRejection) {
            events.record("oauth", upstream, "The partner answered 401, so the OAuth token was renewed.");
        }
    }

    long issued() {
        return (long) issued.count();
    }

    long failed() {
        return (long) failed.count();
    }

    void close() {
        List.of(issued, failed, remaining).forEach(registry::remove);
    }

    private Counter requests(String result) {
        return Counter.builder("sluice.oauth.token.requests")
                .description("This replica's requests to the token endpoint")
                .tags("upstream", upstream, "result", result)
                .register(registry);
    }
}
