package dev.sluice.ratelimit.queue;

/** One flow's calls of one priority. */
record FlowId(Precedence precedence, String name) {
    static FlowId of(WaitingCall call) {
        return new FlowId(call.precedence(), call.flow().name());
    }
}
