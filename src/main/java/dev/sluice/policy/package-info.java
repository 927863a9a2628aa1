/**
 * Watches the policy file, and hands each valid version on to be put into force. Files are read on a thread of their
 * own, and a change is applied on the coordinator. Read {@link dev.sluice.policy.PolicyWatcher} first.
 */
package dev.sluice.policy;
