/**
 * Works out how much of a limit is surely free when some spending cannot be seen, because a replica is cut off or
 * dead, or Redis has lost state. Used on the coordinator. Read {@link dev.sluice.ratelimit.unseen.UnseenUsage} first.
 */
package dev.sluice.ratelimit.unseen;
