package dev.sluice.limit;

import dev.sluice.call.Answer;
import dev.sluice.call.Call;
import dev.sluice.call.Loop;
import dev.sluice.call.Permit;
import dev.sluice.call.Problem;
import dev.sluice.call.Refusal;
import dev.sluice.call.Stage;
import dev.sluice.seat.Pauses;
import dev.sluice.seat.Seat;
import io.smallrye.mutiny.Uni;
import io.smallrye.mutiny.subscription.UniEmitter;

/** Holds a call until the gate has a slot for it, and tells the gate what became of the slot. */
final class LimitStage implements Stage {
    /** How often a call whose permit lapsed asks again after its wait has ended. */
    private static final int LATE_TRIES = 3;

    private final Gate gate;
    private final Rules.Plan plan;
    private final Pauses pauses;
    private final Loop coordinator;
    private final Stage next;

    LimitStage(Gate gate, Rules.Plan plan, Loop coordinator, Stage next) {
        this.gate = gate;
        this.plan = plan;
        this.pauses = gate.seat().pauses();
        this.coordinator = coordinator;
        this.next = next;
    }

    @Override
    public Uni<Answer> call(Call call) {
        if (plan.free() && !pauses.any()) {
            return next.call(call);
        }
        return Uni.createFrom().emitter(emitter -> new Passage(call, emitter).ask());
    }

    /** One call's way through. The gate's two callbacks hop back; all else runs on the call's context. */
    private final class Passage implements Waiter.Listener {
        private final Call call;
        private final UniEmitter<? super Answer> emitter;
        private long askedAt;
        private int lateTries;
        private boolean lapsed;

        Passage(Call call, UniEmitter<? super Answer> emitter) {
            this.call = call;
            this.emitter = emitter;
        }

        void ask() {
            Waiter waiter;
            try {
                waiter = new Waiter(plan, call.message(), call.priority(), call.waitUntil(), this);
            } catch (Refusal unreadable) {
                emitter.fail(unreadable);
                return;
            }
            noteKey(waiter.demand());
            askedAt = coordinator.millis();
            coordinator.execute(() -> gate.enter(waiter));
            call.presence().onGone(() -> coordinator.execute(() -> gate.leave(waiter)));
        }

        @Override
        public void granted(Slot slot) {
            call.context().runOnContext(ignored -> send(slot));
        }

        @Override
        public void refused(Refusal refusal) {
            call.context().runOnContext(ignored -> {
                stopWaiting();
                emitter.fail(refusal);
            });
        }

        private void send(Slot slot) {
            stopWaiting();
            int writes = call.trace().writes();
            lapsed = false;
            Uni<Answer> sent = call.presence().gone()
                    ? Uni.createFrom().failure(Refusal.callerLeft())
                    : Uni.createFrom().deferred(() -> next.call(call.needing(() -> spend(slot))));
            sent.subscribe()
                    .with(
                            answer -> answered(slot, answer),
                            failure -> failed(slot, failure, call.trace().writes() > writes));
        }

        private boolean spend(Slot slot) {
            lapsed = coordinator.millis() >= slot.validUntil() || (pauses.any() && isPaused(slot.demand()));
            return !lapsed;
        }

        private void answered(Slot slot, Answer answer) {
            long now = coordinator.millis();
            coordinator.execute(() -> gate.answered(slot, now));
            if (slot.place()) {
                answer.body().ended().onComplete(ignored -> coordinator.execute(() -> gate.vacate(slot)));
            }
            emitter.complete(answer);
        }

        private void failed(Slot slot, Throwable failure, boolean written) {
            coordinator.execute(() -> {
                if (!written) {
                    gate.refund(slot);
                }
                gate.vacate(slot);
            });
            if (!lapsed || !(failure instanceof Permit.Lapsed)) {
                emitter.fail(failure);
            } else if (coordinator.millis() < call.waitUntil() || lateTries++ < LATE_TRIES) {
                ask();
            } else {
                String detail =
                        "No connection was ready while the call's slot was valid. Send it again after Retry-After.";
                emitter.fail(new Refusal(Problem.OVERLOADED, detail, Seat.LEASE));
            }
        }

        private void stopWaiting() {
            call.presence().onGone(null);
            call.trace().waited(coordinator.millis() - askedAt);
        }

        private boolean isPaused(Demand demand) {
            return demand.pauseKeys().stream().anyMatch(key -> pauses.remaining(key) > 0);
        }

        private void noteKey(Demand demand) {
            for (Account account : demand.accounts()) {
                if (account.scope().per() != null) {
                    call.trace()
                            .countedUnder(account.key()
                                    .substring(account.scope().name().length() + 1));
                    return;
                }
            }
        }
    }
}
