/**
 * Writes state back after a reconnection or a loss, and keeps scripts from running until that is done. Runs on the
 * coordinator. Read {@link dev.sluice.cluster.recovery.StateWriteBack} first.
 */
package dev.sluice.cluster.recovery;
