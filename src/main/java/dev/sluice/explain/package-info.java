/**
 * {@code sluice explain}: what a policy would do with one call, without a server. Whatever decides for a live call
 * decides here too; this package only puts the result into words. Runs on the main thread. Read {@link
 * dev.sluice.explain.CallExplainer} first.
 */
package dev.sluice.explain;
