package dev.sluice.idempotency.claim;

import dev.sluice.idempotency.record.IdempotencyRecord;
import dev.sluice.idempotency.record.KeyPhase;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;

/** Keeps each event as a few words. */
public final class RecordedKeyEvents implements KeyEvents {
    public final List<String> seen = new CopyOnWriteArrayList<>();

    @Override
    public void admitted(ClaimResult result) {}

    @Override
    public void turnedUnknown(IdempotencyRecord record) {
        seen.add("unknown " + record.cause().word());
    }

    @Override
    public void asked(int status) {}

    @Override
    public void settled(IdempotencyRecord unknown, KeyPhase outcome, SettledBy by, String note) {
        seen.add(by + " " + outcome.word());
    }

    @Override
    public void leftToOperator(IdempotencyRecord record, String why) {
        seen.add("operator");
    }
}
