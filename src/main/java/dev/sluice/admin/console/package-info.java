/**
 * Serves the console's static files from the class path, on worker threads. Read {@link
 * dev.sluice.admin.console.ConsoleResource} first.
 */
package dev.sluice.admin.console;
