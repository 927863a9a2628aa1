package dev.sluice.headroom;

import dev.sluice.call.Answer;
import dev.sluice.call.Call;
import dev.sluice.call.Clock;
import dev.sluice.call.Permit;
import dev.sluice.call.Problem;
import dev.sluice.call.Refusal;
import dev.sluice.call.Stage;
import io.smallrye.mutiny.Uni;
import io.smallrye.mutiny.subscription.UniEmitter;

/** Sends each attempt of one route's misses through the gate. Other calls pass by. */
final class GateStage implements Stage {

    private final Clock clock;
    private final Gate gate;
    private final Stage next;
    private final ServiceTime serviceTime = new ServiceTime();

    GateStage(Clock clock, Gate gate, Stage next) {
        this.clock = clock;
        this.gate = gate;
        this.next = next;
    }

    @Override
    public Uni<Answer> call(Call call) {
        return call.miss() ? Uni.createFrom().emitter(caller -> enter(call, caller)) : next.call(call);
    }

    private void enter(Call call, UniEmitter<? super Answer> caller) {
        Gate.Pass atOnce = gate.tryEnter();
        if (atOnce != null) {
            send(call, atOnce, caller);
            return;
        }
        long since = clock.millis();
        boolean queued = gate.await(
                call.priority(),
                call.waitUntil(),
                pass -> call.context().runOnContext(ignored -> {
                    call.trace().waited(clock.millis() - since);
                    if (pass == null) {
                        caller.fail(noHeadroom());
                    } else {
                        send(call, pass, caller);
                    }
                }));
        if (!queued) {
            caller.fail(noHeadroom());
        }
    }

    private static Refusal noHeadroom() {
        return new Refusal(
                Problem.NO_HEADROOM,
                "The cache has no copy to serve, and the origin's database has no room for another miss.",
                1000);
    }

    /** A miss is in flight until its answer's head: by then the database is done, however slowly the caller reads. */
    private void send(Call call, Gate.Pass pass, UniEmitter<? super Answer> caller) {
        Call miss = call.detached().needing(pass);
        // Hanging up takes no call out of the origin's backlog, so a written one runs on to its answer.
        call.presence().onGone(() -> {
            if (!pass.written()) {
                miss.presence().leave();
            }
        });
        Uni.createFrom()
                .deferred(() -> next.call(miss))
                .subscribe()
                .with(
                        answer -> {
                            pass.answered(serviceTime);
                            caller.complete(answer);
                        },
                        failure -> {
                            pass.failed();
                            if (pass.lapsed() && failure instanceof Permit.Lapsed) {
                                enter(call, caller);
                            } else {
                                caller.fail(failure);
                            }
                        });
    }
}
