package dev.sluice.limit;

import dev.sluice.call.Answer;
import dev.sluice.call.Call;
import dev.sluice.call.Coordinator;
import dev.sluice.call.Message;
import dev.sluice.call.Refusal;
import dev.sluice.call.Stage;
import dev.sluice.policy.PauseRule;
import dev.sluice.policy.Selector;
import dev.sluice.seat.Pauses;
import io.smallrye.mutiny.Uni;
import io.vertx.core.Future;
import io.vertx.core.buffer.Buffer;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Pauses an upstream when its answer says so, before the caller has that answer and can react to it. */
final class SignalStage implements Stage {

    /** Starts a pause on the coordinator. */
    @FunctionalInterface
    interface Pauser {
        void pause(String key, long millis, int status);
    }

    private final Signals signals;
    private final Coordinator coordinator;
    private final Pauser pauser;
    private final Stage next;

    SignalStage(Signals signals, Coordinator coordinator, Pauser pauser, Stage next) {
        this.signals = signals;
        this.coordinator = coordinator;
        this.pauser = pauser;
        this.next = next;
    }

    @Override
    public Uni<Answer> call(Call call) {
        return next.call(call).onItem().transformToUni(answer -> {
            List<PauseRule> candidates = signals.candidates(answer);
            return candidates.isEmpty() ? Uni.createFrom().item(answer) : heed(call, answer, candidates);
        });
    }

    private Uni<Answer> heed(Call call, Answer answer, List<PauseRule> candidates) {
        // A body that cannot be read fails again for whoever pipes it; the head alone may still be a signal.
        Future<Buffer> start = candidates.get(0).body() == null
                ? Future.succeededFuture(Buffer.buffer())
                : answer.body().readAhead(Signals.SEARCHED).otherwise(Buffer.buffer());
        return Uni.createFrom()
                .<Buffer>emitter(emitter -> start.onSuccess(emitter::complete))
                .chain(body -> {
                    Optional<PauseRule> rule = Signals.match(candidates, answer.headers(), body);
                    if (rule.isEmpty()) {
                        return Uni.createFrom().item(answer);
                    }
                    String key = key(rule.get().per(), call.message());
                    long millis = Signals.pauseMillis(rule.get(), answer.headers(), coordinator.epochMillis());
                    return coordinator.ask(call.context(), () -> {
                        pauser.pause(key, millis, answer.status());
                        return Future.succeededFuture(answer);
                    });
                });
    }

    private static String key(@Nullable Selector per, Message message) {
        try {
            return per == null ? Pauses.ALL : Rules.pauseKey(per, per.pick(message));
        } catch (Refusal unreadable) {
            return Pauses.ALL;
        }
    }
}
