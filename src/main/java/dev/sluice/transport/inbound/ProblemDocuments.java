package dev.sluice.transport.inbound;

import dev.sluice.core.Answer;
import dev.sluice.core.Body;
import dev.sluice.core.Clock;
import dev.sluice.core.Problem;
import dev.sluice.core.Refusal;
import dev.sluice.transport.netty.HttpDates;
import io.vertx.core.MultiMap;
import io.vertx.core.json.JsonObject;

/** Turns a refusal into the answer that a caller reads: a problem document by RFC 9457. */
final class ProblemDocuments {
    private static final String CHECK_FIRST =
            "The partner may have acted on this call or an earlier one: check there, or repeat it only under the same"
                    + " idempotency key.";

    private ProblemDocuments() {}

    static Answer answer(Refusal refusal, String callId) {
        Problem problem = refusal.problem();
        MultiMap headers = MultiMap.caseInsensitiveMultiMap()
                .add("Content-Type", "application/problem+json")
                .add("Date", HttpDates.format(Clock.SYSTEM.epochMillis()))
                .add("Cache-Control", "no-store")
                .add("Sluice-Error", problem.code())
                .add("Sluice-Outcome", refusal.outcome());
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
                .put("message", refusal.detail())
                .put("advice", advice(refusal))
                .put("error", problem.code())
                .put("code", problem.code())
                .put("outcome", refusal.outcome())
                .put("call-id", callId);
        if (refusal.limit() != null) {
            document.put("limit", refusal.limit());
        }
        return new Answer(
                problem.status(), null, headers, Body.of(document.toBuffer().appendString("\n")));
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
                    case UNKNOWN_CALLER ->
                        "Send a token from the policy's callers: in one Sluice-Token header, or in place of the partner's secret.";
                    case FORBIDDEN -> "Ask the operator to allow it in the policy.";
                    case UNKNOWN_UPSTREAM -> "Begin the path with the name of an upstream, or use one of its hosts.";
                    case NO_ROUTE -> "Check the method and the path, or ask the operator to add a route.";
                    case LOCKED -> "Try again when the call that holds the lock has ended.";
                    case BODY_TOO_LARGE -> "Send a smaller body, or ask the operator to raise max-body.";
                    case IN_PROGRESS -> "Repeat the call with the same key to get the first call's answer.";
                    case OUTCOME_UNKNOWN ->
                        "Do not use a new key. Repeat the call later, when the partner or an operator has settled it.";
                    case ALREADY_EXECUTED -> "Do not send it again. Ask the partner for the result.";
                    case CANCELLED -> "The payment was undone. Use a new key to try it again.";
                    case UNKNOWN_CALL ->
                        "Repeat the call with the same key, which never sends it twice while the key is kept.";
                    case WITHDRAWN, EXPIRED, NOT_EXECUTED ->
                        "Send the call again if it is still wanted. The same key will do.";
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
