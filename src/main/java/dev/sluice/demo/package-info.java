/**
 * {@code sluice demo}: a practice partner, a policy for it, and traffic for the console to show. The script runs on
 * the main thread, and its calls on the coordinator. Read {@link dev.sluice.demo.Demo} first.
 */
package dev.sluice.demo;
