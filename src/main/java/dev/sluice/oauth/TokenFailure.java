package dev.sluice.oauth;

/** Why the token endpoint gave no token. Callers see the message, so it quotes neither the request nor the answer. */
final class TokenFailure extends RuntimeException {
    private static final long serialVersionUID = 1;

    private final long retryAfterMillis;

    TokenFailure(String sentence) {
        this(sentence, 0);
    }

    TokenFailure(String sentence, long retryAfterMillis) {
        super(sentence, null, false, false);
        this.retryAfterMillis = retryAfterMillis;
    }

    long retryAfterMillis() {
        return retryAfterMillis;
    }
}
