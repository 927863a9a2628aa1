package dev.sluice.cache.load;

import dev.sluice.core.Clock;
import dev.sluice.core.Refusal;
import dev.sluice.pipeline.Call;
import dev.sluice.pipeline.CallObserver;
import io.vertx.core.Future;
import java.util.List;
import java.util.concurrent.TimeUnit;

/** Reports refreshes and hedges, which belong to no caller's call, so that usage matches the partner's own count. */
public record BackgroundLoadReporter(Clock clock, String upstream, String route, List<CallObserver> observers) {

    Future<LoadOutcome> report(Call call, Future<LoadOutcome> load) {
        long began = clock.millis();
        return load.onSuccess(outcome -> {
            if (call.trace().writes() > 0) {
                Refusal refusal = outcome instanceof LoadOutcome.Failed failed && failed.cause() instanceof Refusal why
                        ? why
                        : null;
                int status = refusal == null
                        ? outcome.forwarded()
                        : refusal.problem().status();
                long nanos = TimeUnit.MILLISECONDS.toNanos(clock.millis() - began);
                observers.forEach(observer -> observer.ended(upstream, route, call, status, refusal, nanos));
            }
        });
    }
}
