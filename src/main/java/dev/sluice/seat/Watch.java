package dev.sluice.seat;

import dev.sluice.call.Clock;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * The slow clocks of a seat: when the seat of another may be freed, and until when this replica's own share is safe.
 *
 * <p>A replica frees a seat only after it has itself seen it away for ten minutes without a break. So a share is safe
 * for nine minutes from the last time that its seat was present, or that every peer said it had no Redis either.
 */
final class Watch {
    static final long FREE_AFTER = 600_000;
    private static final long SHARE_FOR = 540_000;
    private static final long ASK_EVERY = 2000;

    private final Clock clock;
    private final Peers peers;
    private final String upstream;
    private final Map<Member, Long> awaySince = new HashMap<>();
    private long safeAt;
    private long askAt;
    private long aliveAt = Long.MIN_VALUE;

    Watch(Clock clock, Peers peers, String upstream) {
        this.clock = clock;
        this.peers = peers;
        this.upstream = upstream;
        this.safeAt = clock.millis();
    }

    void present(long time) {
        safeAt = Math.max(safeAt, time);
    }

    boolean shareIsSafe() {
        return clock.millis() < safeAt + SHARE_FOR;
    }

    /** This replica has lost Redis, so it no longer knows who stays away. */
    void cutOff(List<Member> others) {
        awaySince.clear();
        long now = clock.millis();
        if (now > safeAt + SHARE_FOR / 2 && shareIsSafe() && mayAsk()) {
            List<Future<Boolean>> answers = ask(others);
            Future.all(answers).onSuccess(all -> {
                if (answers.stream().noneMatch(Future::result)) {
                    present(now);
                }
            });
        }
    }

    /** The seats that have been away for too long. */
    List<Member> overdue(Roster roster) {
        long now = clock.millis();
        awaySince.keySet().retainAll(roster.members());
        List<Member> overdue = new ArrayList<>();
        for (Member member : roster.members()) {
            if (!member.is(Member.State.PRESENT)
                    && now - awaySince.computeIfAbsent(member, away -> now) >= FREE_AFTER) {
                overdue.add(member);
            }
        }
        return overdue;
    }

    /** Whether a replica that has yet to write back has lately answered. */
    boolean awaitedIsAlive(Roster roster) {
        if (awaySince.isEmpty()) {
            return false;
        }
        List<Member> awaited = roster.in(Member.State.UNRESTORED);
        if (!awaited.isEmpty() && mayAsk()) {
            ask(awaited).forEach(answer -> answer.onSuccess(ignored -> aliveAt = clock.millis()));
        }
        return !awaited.isEmpty() && clock.millis() - 2 * ASK_EVERY < aliveAt;
    }

    private List<Future<Boolean>> ask(List<Member> members) {
        askAt = clock.millis() + ASK_EVERY;
        return members.stream()
                .map(member -> peers.hasRedis(member.who(), upstream))
                .toList();
    }

    private boolean mayAsk() {
        return clock.millis() >= askAt;
    }
}
