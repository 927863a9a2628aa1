package dev.sluice.policy.parse;

import dev.sluice.policy.model.Secret;

/** A certificate chain, leaf first, and the leaf's private key, both as PEM text. */
record PemPair(String cert, Secret key) {}
