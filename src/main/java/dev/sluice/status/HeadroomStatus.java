package dev.sluice.status;

import io.vertx.core.json.JsonObject;
import org.jspecify.annotations.Nullable;

/**
 * One upstream's budget of cache misses. Rates are in calls a second.
 *
 * @param load null until the probe has read it
 * @param budget for all replicas
 * @param share for this replica
 * @param transactionsOnly whether {@code load} counts transactions in place of queries
 */
public record HeadroomStatus(
        String source,
        double capacity,
        @Nullable Double load,
        double budget,
        double share,
        long used,
        long spent,
        long refused,
        long waiting,
        long inFlight,
        @Nullable String probeError,
        boolean transactionsOnly)
        implements StatusPart {

    static HeadroomStatus fromJson(LenientJson json) {
        return new HeadroomStatus(
                json.text("source"),
                json.number("capacity"),
                json.optionalNumber("load"),
                json.number("budget"),
                json.number("share"),
                json.whole("used"),
                json.whole("spent"),
                json.whole("refused"),
                json.whole("waiting"),
                json.whole("in-flight"),
                json.optionalText("probe-error"),
                json.flag("transactions-only"));
    }

    @Override
    public JsonObject toJson() {
        return new JsonObject()
                .put("source", source)
                .put("capacity", rounded(capacity))
                .put("load", load == null ? null : rounded(load))
                .put("budget", rounded(budget))
                .put("share", rounded(share))
                .put("used", used)
                .put("spent", spent)
                .put("refused", refused)
                .put("waiting", waiting)
                .put("in-flight", inFlight)
                .put("probe-error", probeError)
                .put("transactions-only", transactionsOnly);
    }

    /** Only a low rate keeps two decimals. */
    private static Number rounded(double rate) {
        double hundredths = Math.round(rate * 100) / 100.0;
        if (rate >= 10 || hundredths == Math.rint(hundredths)) {
            return Math.round(rate);
        }
        return hundredths;
    }
}
