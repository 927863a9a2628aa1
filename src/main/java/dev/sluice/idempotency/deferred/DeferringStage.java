package dev.sluice.idempotency.deferred;

import dev.sluice.core.Answer;
import dev.sluice.core.Futures;
import dev.sluice.core.HeaderNames;
import dev.sluice.core.Loop;
import dev.sluice.core.Message;
import dev.sluice.core.Problem;
import dev.sluice.core.Refusal;
import dev.sluice.idempotency.claim.KeyedRequest;
import dev.sluice.idempotency.record.IdempotencyRecord;
import dev.sluice.idempotency.record.StoredRequests;
import dev.sluice.pipeline.Call;
import dev.sluice.pipeline.Stage;
import dev.sluice.policy.model.DeferredSettings;
import io.smallrye.mutiny.Uni;
import io.vertx.core.Future;
import io.vertx.core.MultiMap;
import io.vertx.core.Promise;
import io.vertx.core.buffer.Buffer;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Stores a keyed call that has {@code Prefer: respond-async}. Every other call passes. On the call's context. */
final class DeferringStage implements Stage {
    private final Loop coordinator;
    private final DeferredIntake intake;
    private final DeferredLookup lookup;
    private final KeyedRoute keyed;
    private final DeferredSettings settings;
    private final Set<String> replacedHeaders;
    private final boolean storesCredentials;

    DeferringStage(
            Loop coordinator,
            DeferredIntake intake,
            DeferredLookup lookup,
            KeyedRoute keyed,
            Set<String> replacedHeaders,
            boolean storesCredentials) {
        this.coordinator = coordinator;
        this.intake = intake;
        this.lookup = lookup;
        this.keyed = keyed;
        this.settings = Objects.requireNonNull(keyed.route().deferred());
        this.replacedHeaders = replacedHeaders;
        this.storesCredentials = storesCredentials;
    }

    @Override
    public Uni<Answer> call(Call call) {
        Preferences preferences = Preferences.of(call.message().headers());
        return preferences.respondAsync()
                ? Uni.createFrom()
                        .deferred(() -> defer(
                                call.withMessage(preferences.removedFrom(call.message())), preferences.waitMillis()))
                : keyed.stage().call(call);
    }

    private Uni<Answer> defer(Call call, long waitMillis) {
        KeyedRequest request = keyed.keys().read(call);
        if (request == null) {
            return keyed.stage().call(call);
        }
        Message kept = storedPartOf(request.forPartner());
        Refusal unfit = refusalOf(kept);
        Buffer stored = unfit == null ? StoredRequests.encode(kept) : IdempotencyRecord.NO_ANSWER;
        Promise<Void> gone = Promise.promise();
        call.presence().onGone(gone::tryComplete);
        long until = coordinator.millis() + waitMillis;
        return Futures.toUni(coordinator.call(
                        call.context(),
                        () -> intake.accept(keyed.route().name(), settings, request, call.priority(), stored, unfit)
                                .compose(accepted -> accepted.isEmpty()
                                        ? Future.succeededFuture(Optional.<Answer>empty())
                                        : lookup.await(accepted.get(), until, gone.future())
                                                .map(Optional::of))))
                .chain(answer -> answer.isPresent()
                        ? Uni.createFrom().item(answer.get())
                        : keyed.stage().call(call));
    }

    private Message storedPartOf(Message request) {
        // The answer may be fetched by another client, and goes into the callback as text.
        MultiMap headers =
                MultiMap.caseInsensitiveMultiMap().addAll(request.headers()).remove("Accept-Encoding");
        replacedHeaders.forEach(headers::remove);
        return request.withHeaders(headers);
    }

    /** Why the request cannot be stored, or null. A repeat need not be, and gets what its record says instead. */
    private @Nullable Refusal refusalOf(Message request) {
        if (request.body().length() > StoredRequests.LARGEST) {
            return new Refusal(
                    Problem.BODY_TOO_LARGE,
                    "A deferred call's body may be at most 1 MiB. Send it without Prefer: respond-async.");
        }
        for (String name : HeaderNames.CREDENTIALS) {
            if (!storesCredentials && request.headers().contains(name)) {
                return new Refusal(
                        Problem.BAD_REQUEST,
                        "This call carries a credential in its " + name
                                + " header, so it can be deferred only if SLUICE_SECRET_KEY is set.");
            }
        }
        return null;
    }
}
