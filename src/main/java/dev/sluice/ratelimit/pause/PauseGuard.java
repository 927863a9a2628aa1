package dev.sluice.ratelimit.pause;

import dev.sluice.core.Answer;
import dev.sluice.core.Coordinator;
import dev.sluice.pipeline.AttemptResult;
import dev.sluice.pipeline.Call;
import dev.sluice.pipeline.Guard;
import dev.sluice.pipeline.Permit;
import dev.sluice.policy.match.AnswerSample;
import dev.sluice.policy.model.PauseRule;
import io.vertx.core.Future;

/** Pauses an upstream when its answer says so, before the caller has that answer and can react to it. */
public final class PauseGuard implements Guard {
    /** Starts a pause on the coordinator. */
    @FunctionalInterface
    public interface Pauser {
        /** {@code what} names the calls that {@code key} pauses, for an operator. */
        void pause(String key, String what, long millis, int status);
    }

    private final PauseRules rules;
    private final String route;
    private final Coordinator coordinator;
    private final Pauser pauser;

    public PauseGuard(PauseRules rules, String route, Coordinator coordinator, Pauser pauser) {
        this.route = route;
        this.rules = rules;
        this.coordinator = coordinator;
        this.pauser = pauser;
    }

    @Override
    public Future<Permit> acquire(Call call) {
        return Future.succeededFuture(new Permit() {
            @Override
            public Future<Void> onResult(AttemptResult result) {
                return result instanceof AttemptResult.Answered answered ? inspect(call, answered.answer()) : DONE;
            }
        });
    }

    /** Nothing is held before the answer, so a reload gives no reason to start an attempt again. */
    @Override
    public boolean accepts(Guard earlier) {
        return earlier instanceof PauseGuard;
    }

    private Future<Void> inspect(Call call, Answer answer) {
        PauseRule first = rules.firstCandidate(answer);
        if (first == null) {
            return Permit.DONE;
        }
        if (!first.match().readsBody()) {
            return pause(call, answer, first);
        }
        return AnswerSample.read(answer)
                .compose(sample -> rules.match(sample)
                        .map(rule -> pause(call, answer, rule))
                        .orElse(Permit.DONE));
    }

    private Future<Void> pause(Call call, Answer answer, PauseRule rule) {
        long millis = PauseRules.pauseMillis(rule, answer.headers(), coordinator.epochMillis());
        if (millis == 0) {
            return Permit.DONE;
        }
        String key = Pauses.keyOf(rule.routeOnly() ? route : null, rule.per(), call.message());
        String keys = rule.routeOnly() ? "one key of the route " + route : "one of its keys";
        String what = rule.per() != null ? keys : rule.routeOnly() ? "the route " + route : "it";
        return coordinator.call(call.context(), () -> {
            pauser.pause(key, what, millis, answer.status());
            return Permit.DONE;
        });
    }
}
