package dev.sluice.limit;

import org.jspecify.annotations.Nullable;

/** One log: a scope and, if that has a {@code per}, one value of it. The key says all. */
record Account(Scope scope, String key) {

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Account account && key.equals(account.key);
    }

    @Override
    public int hashCode() {
        return key.hashCode();
    }
}
