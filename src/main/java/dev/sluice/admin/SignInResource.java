package dev.sluice.admin;

import dev.sluice.call.Events;
import io.smallrye.mutiny.Uni;
import io.vertx.core.http.HttpMethod;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.core.json.JsonObject;
import jakarta.ws.rs.CookieParam;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.POST;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.Produces;
import jakarta.ws.rs.QueryParam;
import jakarta.ws.rs.core.MediaType;
import jakarta.ws.rs.core.Response;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

@Path("/")
public final class SignInResource {
    static final String COOKIE = "sluice-sign-in";

    private final Admin admin;
    private final AdminToken token;
    private final SignIns signIns;
    private final Events events;

    SignInResource(Admin admin, AdminToken token, SignIns signIns, Events events) {
        this.admin = admin;
        this.token = token;
        this.signIns = signIns;
        this.events = events;
    }

    @POST
    @Path("admin/login-links")
    @Produces(MediaType.APPLICATION_JSON)
    public Uni<String> makeLink(HttpServerRequest request) {
        if (token.set() && !token.accepts(request.getHeader("Authorization"))) {
            throw new AdminProblem(403, "forbidden", "A sign-in cannot make links. Send SLUICE_ADMIN_TOKEN.");
        }
        String base = (secure(request) ? "https://" : "http://") + Sites.authority(request);
        return admin.answer(() -> signIns.makeLink().map(secret -> {
            events.record("login-link", null, "A link to the console was made.");
            return JsonObject.of(
                    "url", base + "/console/sign-in?token=" + secret, "expires-in-ms", SignIns.LINK_LIFE.toMillis());
        }));
    }

    @GET
    @Path("console/sign-in")
    public Uni<Response> signIn(@QueryParam("token") @Nullable String secret, HttpServerRequest request) {
        if (request.method().equals(HttpMethod.HEAD) || request.getHeader("Sec-Purpose") != null) {
            // A link checker, or a browser that loads ahead, must not use the link up.
            return Uni.createFrom()
                    .item(Response.status(Response.Status.FORBIDDEN).build());
        }
        String host = Sites.host(Sites.authority(request));
        return admin.ask(() -> signIns.redeem(Objects.toString(secret, ""), host))
                .map(cookie -> cookie.map(value -> welcome(value, request)).orElseGet(() -> Pages.refusedLink(403)))
                .onFailure()
                .recoverWithItem(() -> Pages.refusedLink(503));
    }

    @POST
    @Path("admin/sign-out")
    public Uni<Response> signOut(@CookieParam(COOKIE) @Nullable String cookie, HttpServerRequest request) {
        Response farewell = Response.noContent()
                .header("Set-Cookie", cookie("", request) + "; Max-Age=0")
                .build();
        if (cookie == null) {
            return Uni.createFrom().item(farewell);
        }
        events.record("sign-out", null, "A browser signed out of the console.");
        return admin.ask(() -> signIns.end(cookie)).replaceWith(farewell);
    }

    private Response welcome(String secret, HttpServerRequest request) {
        events.record(
                "sign-in",
                null,
                "A browser at " + request.remoteAddress().hostAddress() + " signed in to the console.");
        return Response.status(Response.Status.SEE_OTHER)
                .header("Location", "/console")
                .header("Set-Cookie", cookie(secret, request))
                .build();
    }

    // Cookies ignore ports. The path keeps this one from the proxy port, which would pass it on to a partner.
    private static String cookie(String value, HttpServerRequest request) {
        return COOKIE + "=" + value + "; Path=/admin; HttpOnly; SameSite=Strict" + (secure(request) ? "; Secure" : "");
    }

    private static boolean secure(HttpServerRequest request) {
        return request.isSSL() || "https".equalsIgnoreCase(request.getHeader("X-Forwarded-Proto"));
    }
}
