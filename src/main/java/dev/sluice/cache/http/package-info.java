/**
 * What RFC 9111 says may be stored and served, free of I/O and of any store. Any thread may use it. Read
 * {@link dev.sluice.cache.http.CacheRules} first.
 */
package dev.sluice.cache.http;
