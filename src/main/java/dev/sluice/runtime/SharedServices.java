package dev.sluice.runtime;

import dev.sluice.cache.CacheStorage;
import dev.sluice.cluster.membership.Seats;
import dev.sluice.core.BufferBudget;
import dev.sluice.core.Coordinator;
import dev.sluice.core.Events;
import dev.sluice.idempotency.RecordStorage;
import dev.sluice.idempotency.deferred.DeferredHost;
import dev.sluice.redis.RedisLinks;
import io.micrometer.core.instrument.MeterRegistry;
import io.vertx.core.Vertx;
import jakarta.inject.Singleton;

/** The parts of the process that every upstream's runtime is built on. */
@Singleton
record SharedServices(
        Vertx vertx,
        Coordinator coordinator,
        RedisLinks links,
        Seats seats,
        Events events,
        MeterRegistry registry,
        BufferBudget buffers,
        BodyParsers parsers,
        CacheStorage cache,
        RecordStorage records,
        DeferredHost deferred) {}
