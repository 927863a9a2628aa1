package dev.sluice.idempotency.claim;

import static dev.sluice.idempotency.record.KeyFixtures.DAY;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sluice.core.Loop;
import dev.sluice.core.Problem;
import dev.sluice.core.Refusal;
import dev.sluice.idempotency.queue.RecoveryWait;
import dev.sluice.idempotency.record.IdempotencyRecord;
import dev.sluice.idempotency.record.KeyFixtures;
import dev.sluice.idempotency.record.KeyPhase;
import dev.sluice.idempotency.record.RecordFacts;
import dev.sluice.idempotency.record.UnknownCause;
import dev.sluice.idempotency.record.UsedKey;
import dev.sluice.idempotency.store.BoundedRecords;
import dev.sluice.idempotency.store.ForwardingRecordStore;
import dev.sluice.idempotency.store.RecordJournal;
import dev.sluice.idempotency.store.RecordStore;
import dev.sluice.idempotency.store.RedisRecordStore;
import dev.sluice.idempotency.store.StoredRecord;
import dev.sluice.policy.model.Endpoint;
import dev.sluice.policy.model.Route;
import dev.sluice.policy.model.Upstream;
import dev.sluice.redis.RedisNotReady;
import dev.sluice.redis.client.LinkSettings;
import dev.sluice.testing.Await;
import dev.sluice.testing.FixedFleet;
import dev.sluice.testing.LossyLink;
import dev.sluice.testing.RedisServer;
import dev.sluice.testing.TestLinks;
import io.vertx.core.Future;
import io.vertx.core.buffer.Buffer;
import java.net.URI;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** One replica's claims and journal, on a real Redis behind a link that fails. */
class KeyClaimsTest {
    private static final String DEDUPES = "{partner-dedupes: 1d}";

    @AutoClose
    private final RedisServer redis = new RedisServer();

    @AutoClose
    private final TestLinks links = new TestLinks(redis, new LinkSettings(1000, 0.5, 20, 500));

    private final Loop loop = links.coordinator();
    private final LossyLink link = new LossyLink(links.state());
    private final RecordStore store = new RedisRecordStore("pg", loop, link, new FixedFleet(1, link));
    private final RecordJournal journal = new RecordJournal("pg", loop, store, new BoundedRecords(loop, 64 << 20));
    private volatile Optional<UsedKey> indexed = Optional.empty();
    private final KeyClaims claims = new KeyClaims(
            "pg",
            loop,
            journal,
            new RecoveryWait(loop, link),
            id -> indexed,
            () -> UUID.randomUUID().toString(),
            new RecordedKeyEvents());
    private final KeyedRequest plain = request("on");
    private final KeyedRequest deduped = request(DEDUPES);
    private final Endpoint endpoint = KeyFixtures.upstream("on").endpoint();

    @Test
    void aClaimWhoseReplyWasLostIsWithdrawn() {
        link.loseReplies();
        assertRefused(plain, Problem.STATE_UNAVAILABLE);
        link.reconnect();
        awaitSaved();
        assertThat(claim(plain).isResend()).isFalse();
    }

    @Test
    void aRepeatWhoseReplyWasLostStaysUnknown() {
        send(deduped, Verdict.unknown(UnknownCause.TIMEOUT));
        link.loseReplies();
        end(claim(deduped), Verdict.notExecuted());
        link.reconnect();
        awaitSaved();
        assertRefused(plain, Problem.OUTCOME_UNKNOWN);
    }

    @Test
    void anEndThatRedisMissedIsWrittenLater() {
        KeyClaim claim = sending(plain);
        link.goAway();
        end(claim, Verdict.executed(Buffer.buffer("paid")));
        assertThat(links.get(journal::unsaved)).isOne();
        link.reconnect();
        awaitSaved();
        assertReplays(plain);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aCallForwardedWithoutRedisIsRecordedAfterwards(boolean claimRan) {
        if (claimRan) {
            link.loseReplies();
        } else {
            link.goAway();
        }
        KeyClaim claim = sending(deduped);
        assertThat(claim.record().claim().isUnrecorded()).isTrue();
        end(claim, Verdict.executed(Buffer.buffer("paid")));
        link.reconnect();
        awaitSaved();
        assertReplays(plain);
    }

    @Test
    void withoutRedisACallIsNotForwardedOnceThePartnerHasForgottenItsKey() {
        KeyClaim first = sending(request("{partner-dedupes: 1s}", "margin: 999ms"));
        end(first, Verdict.unknown(UnknownCause.TIMEOUT));
        Await.until(
                "the window has passed",
                () -> store.now() > first.record().claim().resendUntil());
        link.goAway();
        assertRefused(deduped, Problem.OUTCOME_UNKNOWN);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void withoutRedisAnotherReplicasKeyIsForwardedOnlyIfItsFirstSendIsKnown(boolean resent) {
        IdempotencyRecord record = links.get(() -> {
            IdempotencyRecord first =
                    deduped.claim(null, "other", store, loop.millis()).lapsed(epoch -> false, 0);
            return resent ? deduped.claim(first, "other", store, loop.millis()).lapsed(epoch -> false, 0) : first;
        });
        indexed = UsedKey.of(record, 0, 0);
        link.goAway();
        if (resent) {
            assertRefused(deduped, Problem.STATE_UNAVAILABLE);
        } else {
            assertThat(claim(deduped).record().claim().isUnrecorded()).isTrue();
        }
    }

    @Test
    void withoutRedisNothingIsWrittenToAPartnerThatDoesNotDedupe() {
        KeyClaim claim = claim(plain);
        link.goAway();
        assertThatThrownBy(() -> links.await(() -> claim.markSending(endpoint, false)))
                .isInstanceOf(Refusal.class);
        assertThat(claim.mayWrite()).isFalse();
        assertThat(end(claim, Verdict.notExecuted())).as("surely unsent").isTrue();
    }

    @Test
    void anUnknownCallIsSentAgainOnlyWhileThePartnerWouldKnowIt() {
        send(deduped, Verdict.unknown(UnknownCause.TIMEOUT));
        assertRefused(plain, Problem.OUTCOME_UNKNOWN);
        assertRefused(request(DEDUPES, "headers: {Authorization: rotated}"), Problem.OUTCOME_UNKNOWN);
        assertRefused(
                request("{partner-dedupes: 1d, partner-header: Id, partner-key: 'x-{key}'}"), Problem.OUTCOME_UNKNOWN);

        assertRefused(request("{partner-dedupes: 1d, partner-header: Id}"), Problem.OUTCOME_UNKNOWN);

        KeyClaim again = claim(deduped);
        assertThat(again.isResend()).isTrue();
        assertThatThrownBy(
                        () -> links.await(() -> again.markSending(endpoint.at(URI.create("http://other.test")), false)))
                .isInstanceOf(Refusal.class);
        Endpoint rotated =
                KeyFixtures.upstream("on", "headers: {Authorization: rotated}").endpoint();
        assertThatThrownBy(() -> links.await(() -> again.markSending(rotated, false)))
                .isInstanceOf(Refusal.class);
        assertThat(end(again, Verdict.notExecuted())).as("surely unsent").isFalse();
        assertThat(claim(request("{partner-dedupes: 1d, ignore-credential: true}", "headers: {Authorization: rotated}"))
                        .isResend())
                .isTrue();
    }

    @Test
    void aWindowThatWasAddedLaterDoesNotCoverAnEarlierCall() {
        send(plain, Verdict.unknown(UnknownCause.TIMEOUT));
        assertRefused(deduped, Problem.OUTCOME_UNKNOWN);
    }

    @Test
    void aLapsedClaimFreesItsKeyOnlyIfItWasStillQueued() {
        KeyClaim queued = claim(plain);
        lapse(queued);
        KeyClaim successor = sending(plain);
        assertThatThrownBy(() -> links.await(() -> queued.markSending(endpoint, false)))
                .isInstanceOf(Refusal.class);
        assertThat(end(queued, Verdict.notExecuted())).as("surely unsent").isFalse();

        lapse(successor);
        assertRefused(plain, Problem.OUTCOME_UNKNOWN);
        end(successor, Verdict.executed(Buffer.buffer("paid")));
        assertReplays(plain);
    }

    @Test
    void aReplicaThatDoesNotKnowTheEpochYetLeavesALapsedClaimAlone() {
        KeyClaim queued = claim(plain);
        lapse(queued);
        RecordStore starting = new ForwardingRecordStore() {
            @Override
            protected RecordStore delegate() {
                return store;
            }

            @Override
            public String epoch() {
                return "";
            }

            @Override
            public Future<List<StoredRecord>> find(List<String> ids, boolean withAnswers) {
                return store.find(ids, withAnswers);
            }

            @Override
            public Future<Swap> compareAndSet(IdempotencyRecord expected, IdempotencyRecord next) {
                return store.compareAndSet(expected, next);
            }

            @Override
            public Future<Void> merge(List<IdempotencyRecord> records) {
                return store.merge(records);
            }
        };
        KeyClaims early = new KeyClaims(
                "pg",
                loop,
                new RecordJournal("pg", loop, starting, new BoundedRecords(loop, 1 << 20)),
                new RecoveryWait(loop, link),
                id -> indexed,
                () -> "early",
                new RecordedKeyEvents());

        assertThatThrownBy(() -> links.await(() -> early.endLapsed(new StoredRecord(queued.record(), false))))
                .isInstanceOf(RedisNotReady.class);
        assertThat(claim(plain).isResend()).isFalse();
    }

    @Test
    void aQueuedClaimFromBeforeALossOfDataMayHaveBeenWritten() {
        assertThat(claim(plain).record().lapsed(epoch -> false, 0).phase()).isEqualTo(KeyPhase.UNKNOWN);
    }

    @Test
    void aCallerIsNotToldOfASuccessThatAnotherReplicaMayBeCancelling() {
        KeyClaim claim = sending(request("{reconcile: {cancel: 'POST /cancel/{key}', cancelled: 200}}"));
        IdempotencyRecord cancelling =
                claim.record().lapsed(epoch -> false, store.now()).as(KeyPhase.CANCELLING, RecordFacts.NONE);
        links.await(() -> store.merge(List.of(cancelling)));
        assertThat(end(claim, Verdict.executed(Buffer.buffer("paid")))).isFalse();
        assertRefused(plain, Problem.OUTCOME_UNKNOWN);

        redis.cli("flushall");
        links.await(() -> journal.writeBack(true));
        assertRefused(plain, Problem.OUTCOME_UNKNOWN);
    }

    @Test
    void everyKindOfRecordIsWrittenBack() {
        claim(plain);
        for (int batch = 0; batch < 20; batch++) {
            List<IdempotencyRecord> records = IntStream.range(batch * 200, batch * 200 + 200)
                    .mapToObj(i -> KeyFixtures.record(
                            "pg", "id" + i, KeyFixtures.ENDS.get(i % 4), 1, 500, loop.millis() + DAY))
                    .toList();
            links.await(() -> Future.all(records.stream().map(journal::write).toList()));
        }
        redis.cli("flushall");
        links.await(() -> claims.renewLeases().compose(done -> journal.writeBack(true)));

        assertRefused(plain, Problem.IN_PROGRESS);
        assertThat(links.await(() -> store.find(List.of("id3996", "id3997", "id3998", "id3999"), true)))
                .extracting(stored -> stored.record().phase())
                .isEqualTo(KeyFixtures.ENDS);
        assertThat(links.await(() -> store.poll()).unknown()).isEqualTo(1000);
    }

    @Test
    void anOutcomeResolvedElsewhereDoesNotComeBackWithAWriteBack() {
        IdempotencyRecord unknown =
                send(plain, Verdict.unknown(UnknownCause.TIMEOUT)).record();
        links.await(() -> store.merge(List.of(unknown.settled(KeyPhase.EXECUTED, unknown.expiresAt()))));
        links.await(() -> {
            journal.refreshUnknown();
            return store.poll();
        });
        redis.cli("flushall");
        links.await(() -> journal.writeBack(true));
        assertRefused(plain, Problem.ALREADY_EXECUTED);
    }

    private static KeyedRequest request(String idempotency, String... lines) {
        Upstream upstream = KeyFixtures.upstream(idempotency, lines);
        Route route = upstream.routes().get(0);
        long injectedSince = upstream.endpoint().headers().size();
        return new KeyReader(upstream, route, route.idempotency(), injectedSince)
                .read(KeyFixtures.call("amount=1", "Idempotency-Key", "a"));
    }

    private ClaimResult admit(KeyedRequest request) {
        return links.await(() -> claims.admit(request, KeyFixtures.patience(0)));
    }

    private KeyClaim claim(KeyedRequest request) {
        return (KeyClaim) admit(request);
    }

    private KeyClaim sending(KeyedRequest request) {
        KeyClaim claim = claim(request);
        links.await(() -> claim.markSending(endpoint, false));
        assertThat(claim.mayWrite()).isTrue();
        return claim;
    }

    private KeyClaim send(KeyedRequest request, Verdict verdict) {
        KeyClaim claim = sending(request);
        end(claim, verdict);
        return claim;
    }

    private boolean end(KeyClaim claim, Verdict verdict) {
        return links.await(() -> claim.end(verdict, loop.millis()));
    }

    private void lapse(KeyClaim claim) {
        links.await(() -> {
            claims.ended(claim);
            return store.poll();
        });
        redis.cli("del", "sluice:v1:{pg}:once-lease:" + claim.record().id());
    }

    private void assertReplays(KeyedRequest request) {
        assertThat(((ClaimResult.Replay) admit(request)).record().answer()).hasToString("paid");
    }

    private void assertRefused(KeyedRequest request, Problem problem) {
        assertThatThrownBy(() -> admit(request)).isInstanceOfSatisfying(Refusal.class, refusal -> {
            assertThat(refusal.problem()).isEqualTo(problem);
            assertThat(refusal.maybeSent()).isTrue();
        });
    }

    private void awaitSaved() {
        Await.until("Redis has heard all", () -> links.get(() -> journal.unsaved() + claims.unconfirmed()) == 0);
    }
}
