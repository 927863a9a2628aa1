package dev.sluice.idempotency.simulation;

import dev.sluice.core.Problem;
import dev.sluice.core.Refusal;
import dev.sluice.idempotency.deferred.DeferredCallId;
import dev.sluice.pipeline.Call;
import io.vertx.core.MultiMap;
import java.util.HashSet;
import java.util.Set;

/** A call that got its 202, and what must hold of it: it is not sent once withdrawn, and it ends with a stated result. */
final class DeferredReceipt {
    private final Order order;
    private final DeferredCallId id;
    /** The call that was stored, and its repeats. */
    private final Set<String> callIds = new HashSet<>();

    private boolean withdrawn;
    private boolean withdrawalInDoubt;

    DeferredReceipt(Order order, DeferredCallId id) {
        this.order = order;
        this.id = id;
    }

    void givenTo(String callId) {
        callIds.add(callId);
    }

    boolean forbids(Call call) {
        return withdrawn && callIds.contains(call.id());
    }

    void withdrawOn(PaymentReplica replica) {
        replica.lookup()
                .ifPresent(lookup -> lookup.withdraw(id, caller -> true)
                        .onSuccess(done -> {
                            withdrawn = true;
                            order.withdrawnOn(replica, callIds);
                        })
                        .onFailure(failure ->
                                withdrawalInDoubt |= ((Refusal) failure).problem() == Problem.STATE_UNAVAILABLE));
    }

    /** Once all has come to rest. */
    void checkResultOn(PaymentReplica replica) {
        replica.lookup()
                .ifPresent(lookup -> lookup.fetch(id, caller -> true, MultiMap.caseInsensitiveMultiMap())
                        .onComplete(result -> {
                            if (result.succeeded() && result.result().status() == 202) {
                                order.violateUnlessForgotten("got its 202, and never ended");
                            } else if (result.cause() instanceof Refusal refusal
                                    && refusal.problem() == Problem.UNKNOWN_CALL) {
                                if (!order.mayHaveLostItsResult(withdrawalInDoubt)) {
                                    order.violateUnlessForgotten("got its 202, and has no result");
                                }
                            } else {
                                order.fetched(result, callIds);
                            }
                        }));
    }
}
