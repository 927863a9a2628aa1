/**
 * Encrypts what Sluice stores, under {@code SLUICE_SECRET_KEY}. Read {@link dev.sluice.encryption.SecretKeys} first. Any
 * thread may use it.
 */
package dev.sluice.encryption;
