/**
 * Puts a policy into force, whole or not at all, and keeps what outlives a reload. Read
 * {@link dev.sluice.runtime.PolicyRuntime} first. Reloads run on the coordinator; event loops only read the immutable
 * tables that a reload publishes.
 */
package dev.sluice.runtime;
