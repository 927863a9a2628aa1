/**
 * Who may use the admin port: tokens, named operators, and the console's sign-ins. The filter runs on the request's
 * event loop, and sign-ins on the coordinator. Read {@link dev.sluice.admin.auth.AdminAccessFilter} first.
 */
package dev.sluice.admin.auth;
