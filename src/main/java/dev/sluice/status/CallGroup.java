package dev.sluice.status;

import io.vertx.core.json.JsonArray;
import io.vertx.core.json.JsonObject;
import java.util.Set;

/**
 * The calls of one caller on one route that ended alike. An empty text stands for none.
 *
 * @param error the {@code Sluice-Error} that they got
 * @param limit the limit that refused them
 */
public record CallGroup(String route, String caller, String error, String limit) {

    /** A group's calls, and the attempts that the partner may have seen for them. */
    public record CallGroupCount(CallGroup group, long calls, long sent) implements StatusPart {

        static CallGroupCount fromJson(LenientJson json) {
            var group = new CallGroup(json.text("route"), json.text("caller"), json.text("error"), json.text("limit"));
            return new CallGroupCount(group, json.whole("calls"), json.whole("sent"));
        }

        @Override
        public JsonObject toJson() {
            return new JsonObject()
                    .put("route", group.route)
                    .put("caller", group.caller)
                    .put("error", group.error)
                    .put("limit", group.limit)
                    .put("calls", calls)
                    .put("sent", sent);
        }
    }

    private static final Set<String> PARTNER_FAILURES =
            Set.of("upstream-timeout", "upstream-broke", "upstream-unreachable");

    /** Whether this {@code Sluice-Error} means that Sluice tried and the partner gave no answer. Any other is a refusal. */
    public static boolean isPartnerFailure(String error) {
        return PARTNER_FAILURES.contains(error);
    }

    /** Reads what {@link #encode} wrote. */
    public static CallGroup decode(String text) {
        JsonArray parts = new JsonArray(text);
        return new CallGroup(parts.getString(0), parts.getString(1), parts.getString(2), parts.getString(3));
    }

    public String encode() {
        return JsonArray.of(route, caller, error, limit).encode();
    }

    public boolean refused() {
        return !error.isEmpty() && !isPartnerFailure(error);
    }
}
