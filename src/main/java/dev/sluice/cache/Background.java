package dev.sluice.cache;

import dev.sluice.call.Call;
import dev.sluice.call.CallObserver;
import dev.sluice.call.Clock;
import dev.sluice.call.Refusal;
import io.vertx.core.Future;
import java.util.List;
import java.util.concurrent.TimeUnit;

/** Tells the observers of the loads that no caller's call carries, so that usage matches the partner's own count. */
record Background(Clock clock, String upstream, String route, List<CallObserver> observers) {

    Future<Outcome> report(Call call, Future<Outcome> load) {
        long began = clock.millis();
        return load.onSuccess(outcome -> {
            if (call.trace().writes() > 0) {
                Refusal refusal =
                        outcome instanceof Outcome.Failed failed && failed.cause() instanceof Refusal why ? why : null;
                int status = refusal == null
                        ? outcome.forwarded()
                        : refusal.problem().status();
                long nanos = TimeUnit.MILLISECONDS.toNanos(clock.millis() - began);
                observers.forEach(observer -> observer.ended(upstream, route, call, status, refusal, nanos));
            }
        });
    }
}
