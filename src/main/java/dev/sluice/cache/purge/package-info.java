/**
 * Decides what a write or an operator purges. A write's purge runs on its call's event loop. Read
 * {@link dev.sluice.cache.purge.PurgeOnWriteStage} first.
 */
package dev.sluice.cache.purge;
