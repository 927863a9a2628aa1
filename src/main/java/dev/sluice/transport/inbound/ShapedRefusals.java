package dev.sluice.transport.inbound;

import dev.sluice.core.Answer;
import dev.sluice.core.Body;
import dev.sluice.core.Message;
import dev.sluice.core.Refusal;
import dev.sluice.policy.model.IdempotencySettings;
import dev.sluice.policy.model.RefusalShape;
import dev.sluice.policy.model.Route;
import dev.sluice.policy.select.Escaping;
import dev.sluice.policy.select.Selector;
import dev.sluice.policy.select.Selectors;
import dev.sluice.policy.select.TemplateValues;
import io.vertx.core.buffer.Buffer;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Gives Sluice's own answers the shape of an upstream's {@code refusal}, so that its SDK can read them. */
final class ShapedRefusals {
    private static final Selector USUAL_KEY = new Selectors.Header("idempotency-key");
    private static final Set<String> READS = Set.of("GET", "HEAD", "OPTIONS");

    private ShapedRefusals() {}

    /** @param route null if the call matched none */
    static Answer answer(RefusalShape shape, Refusal refusal, String callId, Message request, @Nullable Route route) {
        IdempotencySettings idempotency = route == null ? null : route.idempotency();
        TemplateValues values = TemplateValues.pick(
                        request, idempotency == null ? USUAL_KEY : idempotency.key(), shape.placeholders())
                .with("error", refusal.problem().code())
                .with("message", refusal.detail())
                .with("outcome", refusal.outcome())
                .with("call-id", callId)
                .with("retry", Boolean.toString(shouldRetry(refusal, request, route)));
        Answer usual = ProblemDocuments.answer(refusal, callId);
        Body body = usual.body();
        if (shape.json() != null) {
            usual.headers().set("Content-Type", shape.json().contentType());
            body = Body.of(Buffer.buffer(shape.json().fill(values)));
        }
        shape.headers().forEach((name, value) -> usual.headers().set(name, value.fill(values, Escaping.HEADER)));
        return new Answer(usual.status(), null, usual.headers(), body);
    }

    /** Whether repeating the call unchanged is safe, and may end otherwise. */
    static boolean shouldRetry(Refusal refusal, Message request, @Nullable Route route) {
        IdempotencySettings idempotency = route == null ? null : route.idempotency();
        boolean keyed = idempotency != null && hasKey(idempotency, request);
        boolean onlyReads = READS.contains(request.method().name())
                && idempotency == null
                && (route == null || route.oneAtATime() == null);
        return switch (refusal.problem()) {
            case RATE_LIMITED,
                    UPSTREAM_PAUSED,
                    NO_HEADROOM,
                    CIRCUIT_OPEN,
                    STATE_UNAVAILABLE,
                    OVERLOADED,
                    SHUTTING_DOWN,
                    LOCKED,
                    UPSTREAM_UNREACHABLE,
                    IN_PROGRESS -> !refusal.maybeSent() || keyed || onlyReads;
            // Unless the partner deduplicates, the repeat of a keyed call would only get outcome-unknown.
            case UPSTREAM_BROKE, UPSTREAM_TIMEOUT ->
                onlyReads || (keyed && idempotency != null && idempotency.partnerDedupes() != null);
            default -> false;
        };
    }

    private static boolean hasKey(IdempotencySettings idempotency, Message request) {
        try {
            return idempotency.key().pick(request) != null;
        } catch (Refusal unreadable) {
            return false;
        }
    }
}
