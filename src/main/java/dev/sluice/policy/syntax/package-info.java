/**
 * The syntax of single values: units, header names, paths and percent-escapes. These are pure functions, for any
 * thread. Read {@link dev.sluice.policy.syntax.Units} first.
 */
package dev.sluice.policy.syntax;
