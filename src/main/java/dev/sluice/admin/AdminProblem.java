package dev.sluice.admin;

import io.vertx.core.json.JsonObject;
import jakarta.ws.rs.WebApplicationException;
import jakarta.ws.rs.core.Response;

/** Ends an admin call with a problem document (RFC 9457). Throw it, or fail a future with it. */
public final class AdminProblem extends WebApplicationException {
    public static final String MEDIA_TYPE = "application/problem+json";
    private static final long serialVersionUID = 1;

    /**
     * Makes one.
     *
     * @param code a word from a fixed set, which programs may read
     * @param detail what is wrong and what to do about it
     */
    public AdminProblem(int status, String code, String detail) {
        super(
                detail,
                Response.status(status)
                        .type(MEDIA_TYPE)
                        .header("Sluice-Error", code)
                        .entity(document(status, code, detail))
                        .build());
    }

    public static String document(int status, String code, String detail) {
        return new JsonObject()
                .put("title", Response.Status.fromStatusCode(status).getReasonPhrase())
                .put("status", status)
                .put("code", code)
                .put("detail", detail)
                .encode();
    }

    public static AdminProblem badRequest(String detail) {
        return new AdminProblem(400, "bad-request", detail);
    }

    public static AdminProblem notFound(String detail) {
        return new AdminProblem(404, "not-found", detail);
    }

    public static AdminProblem conflict(String detail) {
        return new AdminProblem(409, "conflict", detail);
    }

    public static AdminProblem stateUnavailable(String detail) {
        return new AdminProblem(503, "state-unavailable", detail);
    }

    public static AdminProblem recordsUnavailable() {
        return stateUnavailable("The records cannot be reached. Look at the list again when they can.");
    }
}
