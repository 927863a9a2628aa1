/**
 * What the admin port's resources share: reading a request, reaching the coordinator, and answering with a problem
 * document. Read {@link dev.sluice.admin.AdminContext} first.
 */
package dev.sluice.admin;
