package dev.sluice.admin;

import io.vertx.core.json.JsonObject;
import jakarta.ws.rs.WebApplicationException;
import jakarta.ws.rs.core.Response;

/** Ends an admin call with a problem document (RFC 9457). Throw it, or fail a future with it. */
final class AdminProblem extends WebApplicationException {
    static final String MEDIA_TYPE = "application/problem+json";
    private static final long serialVersionUID = 1;

    /**
     * Makes one.
     *
     * @param code a word from a fixed set, which programs may read
     * @param detail what is wrong and what to do about it
     */
    AdminProblem(int status, String code, String detail) {
        super(
                detail,
                Response.status(status)
                        .type(MEDIA_TYPE)
                        .header("Sluice-Error", code)
                        .entity(document(status, code, detail))
                        .build());
    }

    static String document(int status, String code, String detail) {
        return new JsonObject()
                .put("title", Response.Status.fromStatusCode(status).getReasonPhrase())
                .put("status", status)
                .put("code", code)
                .put("detail", detail)
                .encode();
    }

    static AdminProblem badRequest(String detail) {
        return new AdminProblem(400, "bad-request", detail);
    }

    static AdminProblem notFound(String detail) {
        return new AdminProblem(404, "not-found", detail);
    }

    static AdminProblem conflict(String detail) {
        return new AdminProblem(409, "conflict", detail);
    }

    static AdminProblem stateUnavailable(String detail) {
        return new AdminProblem(503, "state-unavailable", detail);
    }
}
