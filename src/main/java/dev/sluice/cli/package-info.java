/**
 * The command line, and the checks that run before Quarkus starts. Runs on the main thread. Read {@link
 * dev.sluice.cli.Main} first.
 */
package dev.sluice.cli;
