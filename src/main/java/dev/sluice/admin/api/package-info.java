/**
 * The admin API, as one resource class for each path in {@code META-INF/openapi.yaml}. A resource checks its input on
 * the request's thread and does its work on the coordinator. {@link dev.sluice.admin.api.PauseResource} is a short
 * example.
 */
package dev.sluice.admin.api;
