package dev.sluice.idempotency.simulation;

import java.util.List;

/** What a storm draws its deployment, its faults and its orders' routes from. */
record StormMix(List<Deployment> deployments, List<PaymentFaults.Fault> faults, List<PaymentRoute> routes) {
    static final StormMix EVERYTHING =
            new StormMix(List.of(Deployment.values()), List.of(PaymentFaults.Fault.values()), PaymentRoute.ALL);

    static StormMix of(PaymentRoute route, PaymentFaults.Fault... faults) {
        return new StormMix(List.of(Deployment.REDIS), List.of(faults), List.of(route));
    }
}
