package dev.sluice.cluster.membership;

import dev.sluice.cluster.roster.Roster;
import dev.sluice.cluster.roster.RosterEditor;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Predicate;

/** Changes to the roster that somebody waits for. Each is proposed until it shows, or its time is up. */
final class PendingRosterChanges {
    private record Pending(
            Consumer<RosterEditor> change, Predicate<Roster> done, long deadline, Promise<Boolean> result) {}

    private final List<Pending> pending = new ArrayList<>();

    Future<Boolean> add(Consumer<RosterEditor> change, Predicate<Roster> done, long deadline) {
        Promise<Boolean> result = Promise.promise();
        pending.add(new Pending(change, done, deadline, result));
        return result.future();
    }

    void apply(RosterEditor editor) {
        pending.forEach(request -> request.change.accept(editor));
    }

    void settle(Roster roster) {
        end(request -> request.done.test(roster), true);
    }

    void expire(long now) {
        end(request -> request.deadline <= now, false);
    }

    private void end(Predicate<Pending> which, boolean outcome) {
        if (!pending.isEmpty()) {
            List<Pending> ended = pending.stream().filter(which).toList();
            pending.removeAll(ended);
            ended.forEach(request -> request.result.complete(outcome));
        }
    }
}
