/**
 * Reads YAML with line numbers, resolves references to secrets, and collects errors. It knows none of Sluice's keys,
 * and runs off the event loops. Read {@link dev.sluice.policy.yaml.YamlValue} first.
 */
package dev.sluice.policy.yaml;
