/**
 * Turns a policy file into its model, with one reader for each section, and finds all its errors and warnings in one
 * pass. It reads files, so it runs off the event loops. Read {@link dev.sluice.policy.parse.PolicyReader} first.
 */
package dev.sluice.policy.parse;
