package dev.sluice.ratelimit.rules;

import dev.sluice.core.Message;
import dev.sluice.core.Problem;
import dev.sluice.core.Refusal;
import dev.sluice.policy.model.LimitCost;
import dev.sluice.policy.model.Quota;
import dev.sluice.policy.model.Route;
import dev.sluice.policy.select.Selector;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Works out how many slots a call takes from a scope's limits. */
final class CallCosts {
    private static final Pattern WHOLE_NUMBER = Pattern.compile("0*(\\d{1,18})(\\.0+)?");

    private CallCosts() {}

    /** Throws a {@link Refusal} if the call states a cost that is no whole number, or that could never fit. */
    static long of(LimitScope scope, Route route, Message message, double reserve) {
        LimitCost cost = scope.cost();
        Selector selector = cost == null ? null : cost.selector();
        if (selector == null) {
            return cost == null ? route.cost() : cost.fixed();
        }
        try {
            String stated = selector.pick(message);
            return checked(stated == null ? route.cost() : parse(stated, selector), scope, reserve);
        } catch (Refusal unusable) {
            if (scope.enforced()) {
                throw unusable;
            }
            // A shadow limit holds nothing back.
            return route.cost();
        }
    }

    private static long parse(String stated, Selector selector) {
        Matcher number = WHOLE_NUMBER.matcher(stated.strip());
        if (!number.matches()) {
            throw new Refusal(
                    Problem.BAD_REQUEST,
                    "The call's cost, " + selector.text() + ", must be a whole number of up to 18 digits.");
        }
        return Long.parseLong(number.group(1));
    }

    private static long checked(long slots, LimitScope scope, double reserve) {
        for (LimitWindow window : scope.windows()) {
            long most = reserve == 0 ? window.count() : Quota.unreserved(window.count(), reserve);
            if (slots > most && !window.shadow()) {
                String detail = "The call could never be sent: it costs " + slots + ", and the limit of "
                        + window.limit().rate().text() + " allows it at most " + most + ".";
                throw new Refusal(Problem.BAD_REQUEST, detail).withLimit(window.label());
            }
        }
        return Math.min(slots, Integer.MAX_VALUE);
    }
}
