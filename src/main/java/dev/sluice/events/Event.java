package dev.sluice.events;

import org.jspecify.annotations.Nullable;

/**
 * Something that happened on one replica.
 *
 * @param number counts this process's events from 1, without gaps
 * @param time in milliseconds since 1970
 */
record Event(long number, long time, String kind, @Nullable String upstream, String text) {}
