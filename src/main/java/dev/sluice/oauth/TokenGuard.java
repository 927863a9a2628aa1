package dev.sluice.oauth;

import dev.sluice.core.Loop;
import dev.sluice.core.Message;
import dev.sluice.core.Problem;
import dev.sluice.core.Refusal;
import dev.sluice.pipeline.AttemptResult;
import dev.sluice.pipeline.Call;
import dev.sluice.pipeline.Guard;
import dev.sluice.pipeline.Permit;
import dev.sluice.policy.model.OAuthSettings;
import dev.sluice.policy.model.Secret;
import dev.sluice.policy.select.Escaping;
import dev.sluice.policy.select.TemplateValues;
import io.vertx.core.Future;
import io.vertx.core.MultiMap;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Holds an attempt until there is a token, puts the token on it, and reports a 401. */
final class TokenGuard implements Guard {
    private static final int MOST_WAITING = 10_000;

    private final Loop coordinator;
    private final TokenSource source;
    private final OAuthSettings settings;
    /** Counted on the coordinator. */
    private int waiting;

    TokenGuard(Loop coordinator, TokenSource source, OAuthSettings settings) {
        this.coordinator = coordinator;
        this.source = source;
        this.settings = settings;
    }

    @Override
    public Future<Permit> acquire(Call call) {
        if (source.current() != null) {
            return Future.succeededFuture(new TokenPermit(call));
        }
        long since = coordinator.millis();
        return coordinator
                .call(call.context(), this::awaitToken)
                .andThen(ignored -> call.trace().waited(coordinator.millis() - since))
                .map(ignored -> new TokenPermit(call));
    }

    @Override
    public boolean accepts(Guard earlier) {
        return earlier instanceof TokenGuard other && other.source == source && other.settings.equals(settings);
    }

    private Future<Void> awaitToken() {
        if (waiting >= MOST_WAITING) {
            return Future.failedFuture(
                    new Refusal(Problem.OVERLOADED, MOST_WAITING + " calls already wait for an OAuth token.", 1000));
        }
        waiting++;
        return source.await().andThen(ignored -> waiting--);
    }

    private final class TokenPermit implements Permit {
        private final Call call;
        private @Nullable Secret sent;

        TokenPermit(Call call) {
            this.call = call;
        }

        /** The token is chosen only now, since the call may have queued for a slot for longer than a token lasts. */
        @Override
        public boolean confirm() {
            sent = source.current();
            return sent != null;
        }

        @Override
        public Message decorate(Message request) {
            TemplateValues token = TemplateValues.NONE.with(
                    OAuthSettings.TOKEN, Objects.requireNonNull(sent).reveal());
            MultiMap headers = MultiMap.caseInsensitiveMultiMap()
                    .addAll(request.headers())
                    .set(settings.headerName(), settings.headerValue().fill(token, Escaping.HEADER));
            return request.withHeaders(headers);
        }

        /** The caller gets the 401 only once it is reported, so that a repeat waits for the new token. */
        @Override
        public Future<Void> onResult(AttemptResult result) {
            Secret token = sent;
            if (token == null
                    || !(result instanceof AttemptResult.Answered answered)
                    || answered.answer().status() != 401) {
                return DONE;
            }
            return coordinator.call(call.context(), () -> {
                source.rejected(token);
                return DONE;
            });
        }
    }
}
