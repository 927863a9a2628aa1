package dev.sluice.oauth;

import dev.sluice.core.Coordinator;
import dev.sluice.core.Message;
import dev.sluice.core.Priority;
import dev.sluice.pipeline.Attempt;
import dev.sluice.pipeline.AttemptPlan;
import dev.sluice.pipeline.AttemptResult;
import dev.sluice.pipeline.Call;
import dev.sluice.pipeline.FailureKind;
import dev.sluice.pipeline.PartnerTransport;
import dev.sluice.policy.match.AnswerSample;
import dev.sluice.policy.model.OAuthSettings;
import io.vertx.core.Future;
import io.vertx.core.MultiMap;
import io.vertx.core.Promise;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpMethod;
import java.util.List;
import java.util.Map;

/**
 * Sends the token request, on the coordinator. It is an attempt with no guards, so it takes no slot and ignores pauses
 * and breakers, but it uses the upstream's {@code tls} and {@code proxy}.
 */
final class TokenEndpoint {
    private final Coordinator coordinator;
    private final OAuthSettings settings;
    private final AttemptPlan plan;

    TokenEndpoint(Coordinator coordinator, OAuthSettings settings, PartnerTransport transport, long timeoutMillis) {
        this.coordinator = coordinator;
        this.settings = settings;
        this.plan = new AttemptPlan(List.of(), transport, timeoutMillis, null);
    }

    /** Ends within the connect timeout and the timeout, with a token or a {@link TokenFailure}. */
    Future<AccessToken> fetch() {
        long askedAt = coordinator.millis();
        Promise<AnswerSample> answer = Promise.promise();
        Runnable cancelDeadline = coordinator.schedule(
                plan.transport().endpoint().connectTimeout().toMillis() + plan.timeoutMillis(),
                () -> answer.tryFail(new TokenFailure("The token endpoint did not answer in time.")));
        send(answer, true);
        return answer.future()
                .onComplete(ignored -> cancelDeadline.run())
                .map(sample -> TokenAnswers.read(sample, settings.answer(), askedAt, coordinator));
    }

    private void send(Promise<AnswerSample> answer, boolean mayRepeat) {
        Attempt.run(coordinator, request -> plan, call(), result -> {
            if (result instanceof AttemptResult.Answered answered) {
                answer.future().onComplete(ignored -> answered.answer().body().discard());
                AnswerSample.read(answered.answer()).onSuccess(answer::tryComplete);
                return;
            }
            AttemptResult.Failed failed = (AttemptResult.Failed) result;
            if (mayRepeat
                    && (failed.kind() == FailureKind.STALE_CONNECTION || failed.kind() == FailureKind.UNPROCESSED)) {
                send(answer, false);
            } else {
                answer.tryFail(new TokenFailure("The call to the token endpoint failed. "
                        + failed.refusal().detail()));
            }
        });
    }

    private Call call() {
        OAuthSettings.TokenRequest request = settings.request();
        MultiMap headers = MultiMap.caseInsensitiveMultiMap()
                .add("Content-Type", request.contentType())
                .add("Accept", "application/json")
                .add("User-Agent", "Sluice");
        if (request.authorization() != null) {
            headers.add("Authorization", request.authorization().reveal());
        }
        Message message = new Message(
                HttpMethod.POST,
                request.target().reveal(),
                headers,
                Buffer.buffer(request.body().reveal()),
                null,
                Map.of());
        return Call.of("oauth", message, coordinator.context(), Priority.HIGH, coordinator.millis());
    }
}
