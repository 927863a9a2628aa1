package dev.sluice.idempotency;

import dev.sluice.testing.Gateway;
import dev.sluice.testing.RedisServer;

/** Two replicas that share a Redis, in front of a {@link ChargingPartner}. The replicas are not yet started. */
final class PaymentRig implements AutoCloseable {
    final ChargingPartner bank = new ChargingPartner();
    final RedisServer redis = new RedisServer();
    final Gateway one;
    final Gateway two;

    /** {@code BANK_URL} in the policy stands for the partner. */
    PaymentRig(String policy) {
        one = new Gateway(policy.replace("BANK_URL", bank.url())).redis(redis.url());
        two = new Gateway(policy.replace("BANK_URL", bank.url())).redis(redis.url());
        // A busy test machine must not look like an outage.
        env("SLUICE_REDIS_DEADLINE", "2s");
    }

    PaymentRig env(String name, String value) {
        one.env(name, value);
        two.env(name, value);
        return this;
    }

    void start() {
        Gateway.startAll(one, two);
    }

    @Override
    public void close() {
        one.close();
        two.close();
        bank.close();
        redis.close();
    }
}
