package dev.sluice.idempotency.deferred;

import dev.sluice.idempotency.claim.IdempotencyStage;
import dev.sluice.idempotency.claim.KeyReader;
import dev.sluice.policy.model.Route;

/** A keyed route under one policy, with what reads its keys and sends its calls. */
public record KeyedRoute(Route route, KeyReader keys, IdempotencyStage stage) {}
