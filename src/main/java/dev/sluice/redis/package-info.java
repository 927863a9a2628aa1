/**
 * What the rest of Sluice needs to use Redis: a link, scripts, key names and typed failures. Links are used on the
 * coordinator only. Read {@link dev.sluice.redis.RedisLink} first.
 */
package dev.sluice.redis;
