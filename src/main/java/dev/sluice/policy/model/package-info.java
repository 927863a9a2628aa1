/**
 * A checked policy as immutable records, with every default filled in. Any thread may use them. Read
 * {@link dev.sluice.policy.model.Policy} first.
 */
package dev.sluice.policy.model;
