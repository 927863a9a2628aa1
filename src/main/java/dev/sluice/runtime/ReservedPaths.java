package dev.sluice.runtime;

import dev.sluice.core.Answer;
import dev.sluice.core.Coordinator;
import dev.sluice.core.Message;
import dev.sluice.core.Problem;
import dev.sluice.core.Refusal;
import dev.sluice.idempotency.deferred.DeferredCallId;
import dev.sluice.idempotency.deferred.DeferredLookup;
import dev.sluice.pipeline.Call;
import dev.sluice.pipeline.Stage;
import dev.sluice.policy.route.UpstreamSelector;
import dev.sluice.policy.syntax.PercentEncoding;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Answers the requests under {@code /.sluice/}, which are never forwarded: those for a deferred call's location. */
@Singleton
public final class ReservedPaths implements Stage {
    private static final String RESERVED = ".sluice";

    private final Coordinator coordinator;
    private final PolicyRuntime runtime;

    ReservedPaths(Coordinator coordinator, PolicyRuntime runtime) {
        this.coordinator = coordinator;
        this.runtime = runtime;
    }

    /** The request's target from {@code /.sluice} on, however that is spelt; null if it is not under it. */
    public static @Nullable String targetOf(UpstreamSelector.Selection selection) {
        if (!selection.byHost() && RESERVED.equals(selection.upstream())) {
            return "/" + RESERVED + selection.target();
        }
        String target = selection.target();
        int start = 0;
        while (start < target.length() && target.charAt(start) == '/') {
            start++;
        }
        if (!target.startsWith(".", start) && !target.startsWith("%", start)) {
            return null;
        }
        String path = PercentEncoding.decode(target.split("\\?", 2)[0]).replaceFirst("^/+", "");
        return path.split("[/;]", 2)[0].equalsIgnoreCase(RESERVED) ? target : null;
    }

    /** Addresses a reserved target to the upstream that its id names, whose rules for tokens then apply. */
    public static UpstreamSelector.Selection selection(String target) {
        DeferredCallId id = callAt(target);
        return new UpstreamSelector.Selection(id == null ? RESERVED : id.upstream(), target, false, null);
    }

    /** Null unless {@code target} is a call's location. */
    private static @Nullable DeferredCallId callAt(String target) {
        String path = target.split("\\?", 2)[0];
        return path.startsWith(DeferredCallId.LOCATION)
                ? DeferredCallId.parse(path.substring(DeferredCallId.LOCATION.length()))
                : null;
    }

    @Override
    public Uni<Answer> call(Call call) {
        Message request = call.message();
        DeferredCallId id = callAt(request.target());
        Predicate<String> isOwner = owner -> !runtime.routing().callers().required() || owner.equals(request.caller());
        return coordinator.ask(call.context(), () -> {
            if (id == null) {
                throw DeferredLookup.unknownCall();
            }
            UpstreamRuntime upstream = runtime.upstream(id.upstream());
            if (upstream == null) {
                throw new Refusal(
                                Problem.UNKNOWN_UPSTREAM,
                                "The call's upstream is not in the policy. Its deferred calls are not sent until it is.")
                        .unknown();
            }
            DeferredLookup lookup = upstream.keys().deferred().lookup();
            return switch (request.method().name()) {
                case "GET", "HEAD" -> lookup.fetch(id, isOwner, request.headers());
                case "DELETE" -> lookup.withdraw(id, isOwner);
                default -> throw new Refusal(Problem.BAD_REQUEST, "A deferred call's location takes GET and DELETE.");
            };
        });
    }
}
