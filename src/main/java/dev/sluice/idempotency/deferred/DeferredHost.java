package dev.sluice.idempotency.deferred;

import dev.sluice.pipeline.CallObserver;
import dev.sluice.pipeline.PartnerTransport;
import io.vertx.core.Context;
import java.net.URI;
import java.util.random.RandomGenerator;

/** What deferred calls need of the process around them. */
public interface DeferredHost {
    /** The event loop on which stored calls and callbacks are sent. */
    Context context();

    /** For the part of an id that must not be guessed. */
    RandomGenerator random();

    /** Connections to the receiver of callbacks. */
    PartnerTransport connectTo(URI origin);

    /** Whether what is stored is encrypted, so that it may hold a credential. */
    boolean encryptsRecords();

    /** Is told of each stored call that was written. */
    CallObserver observer();
}
