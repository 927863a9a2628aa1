/**
 * Reads values from a call: selectors pick one, templates put them into text, and a digest tells a repeat from a new
 * request. Any thread may use them. Read {@link dev.sluice.policy.select.Selector} first, then
 * {@link dev.sluice.policy.select.Template}.
 */
package dev.sluice.policy.select;
