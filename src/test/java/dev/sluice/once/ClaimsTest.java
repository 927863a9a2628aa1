package dev.sluice.once;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sluice.call.Loop;
import dev.sluice.call.Problem;
import dev.sluice.call.Refusal;
import dev.sluice.once.Admission.Claim;
import dev.sluice.once.Admission.Replay;
import dev.sluice.once.Receipt.State;
import dev.sluice.redis.LinkSettings;
import dev.sluice.testing.Await;
import dev.sluice.testing.FixedFleet;
import dev.sluice.testing.LossyLink;
import dev.sluice.testing.RedisServer;
import dev.sluice.testing.TestLinks;
import io.vertx.core.buffer.Buffer;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** One replica's claims and journal, on a real Redis behind a link that fails. */
class ClaimsTest {
    @AutoClose
    private final RedisServer redis = new RedisServer();

    @AutoClose
    private final TestLinks links = new TestLinks(redis, new LinkSettings(1000, 0.5, 20, 500));

    private final Loop loop = links.coordinator();
    private final LossyLink link = new LossyLink(links.state());
    private final ReceiptStore store = new RedisReceiptStore(loop, link, new FixedFleet(1, link));
    private final Journal journal = new Journal(loop, store, new Shelf(loop, 64 << 20), link);
    private final Claims claims = new Claims(loop, store, journal, new Settling(loop, link), unknown -> {});
    private final Key key = Fixtures.key("pg", "a", 0);
    private final Key deduped = Fixtures.key("pg", "a", Fixtures.DAY);

    @Test
    void aClaimWhoseReplyWasLostIsWithdrawn() {
        link.loseReplies();
        assertRefused(key, Problem.STATE_UNAVAILABLE);
        link.reconnect();

        awaitSaved();

        assertThat(claim(key).receipt().resent()).isFalse();
    }

    @Test
    void aRepeatWhoseReplyWasLostStaysUnknown() {
        Claim first = claim(deduped);
        links.await(() -> claims.unknown(first));
        link.loseReplies();
        Claim forwarded = claim(deduped);
        links.await(() -> claims.withdraw(forwarded));
        link.reconnect();

        awaitSaved();

        assertRefused(key, Problem.OUTCOME_UNKNOWN);
    }

    @Test
    void anEndThatRedisMissedIsWrittenLater() {
        Claim claim = claim(key);
        link.goAway();
        links.await(() -> claims.answered(claim, Buffer.buffer("paid")));
        assertThat(links.get(journal::owed)).isOne();
        link.reconnect();

        awaitSaved();

        assertThat(admit(key)).isEqualTo(new Replay(Buffer.buffer("paid")));
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aCallForwardedWithoutRedisIsRecordedAfterwards(boolean claimRan) {
        if (claimRan) {
            link.loseReplies();
        } else {
            link.goAway();
        }
        Claim claim = claim(deduped);
        assertThat(claim.unrecorded()).isTrue();
        links.await(() -> claims.answered(claim, Buffer.buffer("paid")));
        link.reconnect();

        awaitSaved();

        assertThat(admit(key)).isEqualTo(new Replay(Buffer.buffer("paid")));
    }

    @Test
    void withoutRedisACallIsNotForwardedOnceThePartnerHasForgottenItsKey() {
        Claim claim = claim(Fixtures.key("pg", "a", 1));
        links.await(() -> claims.unknown(claim));
        Await.until(
                "the window has passed",
                () -> loop.epochMillis() > claim.receipt().resendUntil());
        link.goAway();

        assertRefused(deduped, Problem.OUTCOME_UNKNOWN);
    }

    @Test
    void aClockBehindRedissOpensNoWindowOnAPartnerThatDoesNotDedupe() {
        long ahead = loop.epochMillis() + 10_000;
        links.get(() -> {
            journal.remember(Fixtures.receipt("pg", "a", State.UNKNOWN, ahead, 0, loop.millis() + Fixtures.DAY));
            return null;
        });
        link.goAway();

        assertRefused(key, Problem.STATE_UNAVAILABLE);
    }

    @Test
    void aCallAdmittedWithoutRedisIsNotWrittenAfterThePartnersMemory() {
        link.goAway();
        Claim claim = claim(deduped);

        assertThat(claim.mayWrite(0, claim.resendUntil() - 1)).isTrue();
        assertThat(claim.mayWrite(0, claim.resendUntil())).isFalse();
    }

    @Test
    void aWithdrawalThatRedisMissedOutlivesAFullShelf() {
        var full = new Journal(loop, store, new Shelf(loop, 1), link);
        Claim claim = claim(key);
        link.goAway();
        links.await(() -> {
            claim.lease().abandon();
            return full.write(claim.receipt().withdrawn());
        });
        link.reconnect();
        Await.until("Redis has heard all", () -> links.get(full::owed) == 0);

        assertThat(claim(key).receipt().resent()).isFalse();
    }

    @Test
    void aClaimMayWriteOnlyWhileItsLeaseOrThePartnersMemoryLasts() {
        Claim claim = claim(deduped);
        assertThat(claim.mayWrite(0, loop.millis())).isTrue();
        assertThat(claim.mayWrite(1, loop.millis())).isTrue();
        assertThat(claim.mayWrite(1, loop.millis() + Fixtures.DAY)).isFalse();

        links.await(claim.lease()::release);

        assertThat(claim.mayWrite(0, loop.millis())).isFalse();
    }

    @Test
    void everyKindOfRecordIsWrittenBack() {
        claim(key);
        long later = loop.millis() + Fixtures.DAY;
        links.get(() -> {
            for (int i = 0; i < 20_000; i++) {
                journal.remember(Fixtures.receipt("pg", "id" + i, Fixtures.ENDS.get(i % 4), 1, 500, later));
            }
            return null;
        });
        redis.cli("flushall");

        links.await(() -> claims.restoreLeases().compose(done -> journal.writeBack("pg", true)));

        assertRefused(key, Problem.IN_PROGRESS);
        assertRefused(Fixtures.key("pg", "id19996", 0), Problem.OUTCOME_UNKNOWN);
        assertThat(admit(Fixtures.key("pg", "id19997", 0))).isInstanceOf(Claim.class);
        assertRefused(Fixtures.key("pg", "id19998", 0), Problem.ALREADY_EXECUTED);
        assertThat(admit(Fixtures.key("pg", "id19999", 0))).isInstanceOf(Replay.class);
        assertThat(links.await(() -> store.countUnknown("pg"))).isEqualTo(5000);
    }

    @Test
    void anOutcomeResolvedElsewhereDoesNotComeBackWithAWriteBack() {
        Claim claim = claim(key);
        links.await(() -> claims.unknown(claim));
        links.await(() -> store.put(
                List.of(claim.receipt().as(State.EXECUTED, claim.receipt().expiresAt()))));

        links.await(() -> {
            journal.tidy();
            return store.countUnknown("pg");
        });
        redis.cli("flushall");
        links.await(() -> journal.writeBack("pg", true));

        assertRefused(key, Problem.ALREADY_EXECUTED);
    }

    private Admission admit(Key wanted) {
        return links.await(() -> claims.admit(wanted, Fixtures.patience(0)));
    }

    private Claim claim(Key wanted) {
        return (Claim) admit(wanted);
    }

    private void assertRefused(Key wanted, Problem problem) {
        assertThatThrownBy(() -> admit(wanted)).isInstanceOfSatisfying(Refusal.class, refusal -> {
            assertThat(refusal.problem()).isEqualTo(problem);
            assertThat(refusal.maybeSent()).isTrue();
        });
    }

    private void awaitSaved() {
        Await.until("Redis has heard all", () -> links.get(journal::owed) == 0);
    }
}
