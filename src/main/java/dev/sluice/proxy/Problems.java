package dev.sluice.proxy;

import dev.sluice.call.Answer;
import dev.sluice.call.Body;
import dev.sluice.call.Problem;
import dev.sluice.call.Refusal;
import io.vertx.core.MultiMap;
import io.vertx.core.json.JsonObject;

/** Turns a refusal into the answer that a caller reads: a problem document by RFC 9457. */
final class Problems {
    private static final String CHECK_FIRST =
            "The partner may have acted on this call or an earlier one: check there, or repeat it only under the same"
                    + " idempotency key.";

    private Problems() {}

    static Answer answer(Refusal refusal, String callId) {
        Problem problem = refusal.problem();
        MultiMap headers = MultiMap.caseInsensitiveMultiMap()
                .add("Content-Type", "application/problem+json")
                .add("Cache-Control", "no-store")
                .add("Sluice-Error", problem.code())
                .add("Sluice-Outcome", outcome(refusal));
        if (problem.status() == 429 || problem.status() == 503 || refusal.retryAfterMillis() > 0) {
            headers.add("Retry-After", Long.toString(Math.max(1, (refusal.retryAfterMillis() + 999) / 1000)));
        }
        if (problem == Problem.UNKNOWN_CALLER) {
            headers.add("WWW-Authenticate", "Sluice-Token");
        }
        JsonObject document = new JsonObject()
                .put("type", "urn:sluice:" + problem.code())
                .put("title", title(problem))
                .put("status", problem.status())
                .put("detail", refusal.detail())
                .put("advice", advice(refusal))
                .put("error", problem.code())
                .put("outcome", outcome(refusal))
                .put("call-id", callId);
        return new Answer(
                problem.status(), null, headers, Body.of(document.toBuffer().appendString("\n")));
    }

    static String outcome(Refusal refusal) {
        return refusal.maybeSent() ? "unknown" : "not-sent";
    }

    private static String title(Problem problem) {
        String words = problem.code().replace('-', ' ');
        return Character.toUpperCase(words.charAt(0)) + words.substring(1);
    }

    private static String advice(Refusal refusal) {
        String usual =
                switch (refusal.problem()) {
                    case BAD_REQUEST -> "Correct the request.";
                    case KEY_REQUIRED -> "Send the call with an idempotency key.";
                    case UNKNOWN_CALLER -> "Send one Sluice-Token header, with a token from the policy's callers.";
                    case FORBIDDEN -> "Ask the operator to add this upstream to the caller's upstreams.";
                    case UNKNOWN_UPSTREAM -> "Begin the path with the name of an upstream in the policy.";
                    case NO_ROUTE -> "Check the method and the path, or ask the operator to add a route.";
                    case LOCKED -> "Try again when the call that holds the lock has ended.";
                    case BODY_TOO_LARGE -> "Send a smaller body, or ask the operator to raise max-body.";
                    case IN_PROGRESS -> "Repeat the call with the same key to get the first call's answer.";
                    case OUTCOME_UNKNOWN ->
                        "Do not use a new key. An operator has to check with the partner and resolve it.";
                    case ALREADY_EXECUTED -> "Do not send it again. Ask the partner for the result.";
                    case KEY_REUSED -> "Repeat the first call exactly, or use a new key for a new operation.";
                    case UPSTREAM_UNREACHABLE -> "Try again later.";
                    case NOT_CACHED -> "Repeat the call without only-if-cached.";
                    case UPSTREAM_BROKE, UPSTREAM_TIMEOUT -> CHECK_FIRST;
                    case SHUTTING_DOWN -> "Try again on a new connection, which reaches another replica.";
                    case RATE_LIMITED, UPSTREAM_PAUSED, NO_HEADROOM, CIRCUIT_OPEN, STATE_UNAVAILABLE, OVERLOADED ->
                        "Try again after the seconds in Retry-After.";
                };
        boolean usuallyUnsent = !new Refusal(refusal.problem(), "").maybeSent();
        return refusal.maybeSent() && usuallyUnsent ? usual + " " + CHECK_FIRST : usual;
    }
}
