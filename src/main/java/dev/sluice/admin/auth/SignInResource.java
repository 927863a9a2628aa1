package dev.sluice.admin.auth;

import dev.sluice.admin.AdminContext;
import dev.sluice.admin.AdminProblem;
import dev.sluice.admin.console.ConsoleFiles;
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

    private final AdminContext admin;
    private final AdminCredentials credentials;
    private final SignIns signIns;

    SignInResource(AdminContext admin, AdminCredentials credentials, SignIns signIns) {
        this.admin = admin;
        this.credentials = credentials;
        this.signIns = signIns;
    }

    @POST
    @Path("admin/login-links")
    @Produces(MediaType.APPLICATION_JSON)
    public Uni<String> makeLink(HttpServerRequest request) {
        AdminIdentity who = credentials.ofBearer(request.getHeader("Authorization"));
        if (who == null) {
            throw new AdminProblem(
                    403, "forbidden", "A sign-in cannot make links. Send SLUICE_ADMIN_TOKEN or an operator's token.");
        }
        String base = (secure(request) ? "https://" : "http://") + RequestOrigin.authority(request);
        return admin.answer(() -> signIns.makeLink(who).map(secret -> {
            admin.eventsBy(who.operator()).record("login-link", null, "A link to the console was made.");
            return JsonObject.of(
                    "url", base + "/console/sign-in?token=" + secret, "expires-in-ms", SignIns.LINK_LIFE.toMillis());
        }));
    }

    @GET
    @Path("console/sign-in")
    public Uni<Response> signIn(@QueryParam("token") @Nullable String secret, HttpServerRequest request) {
        if (request.method().equals(HttpMethod.HEAD) || request.getHeader("Sec-Purpose") != null) {
            // A link checker, or a browser that prefetches, must not use the link up.
            return Uni.createFrom()
                    .item(Response.status(Response.Status.FORBIDDEN).build());
        }
        String host = RequestOrigin.host(RequestOrigin.authority(request));
        String link = Objects.toString(secret, "");
        AdminIdentity who = credentials.claimedBy(link);
        if (who == null) {
            return Uni.createFrom().item(ConsoleFiles.refusedLink(403));
        }
        return admin.ask(() -> signIns.redeem(who, link, host))
                .map(cookie -> cookie.map(value -> signedIn(who, value, request))
                        .orElseGet(() -> ConsoleFiles.refusedLink(403)))
                .onFailure()
                .recoverWithItem(() -> ConsoleFiles.refusedLink(503));
    }

    @POST
    @Path("admin/sign-out")
    public Uni<Response> signOut(@CookieParam(COOKIE) @Nullable String cookie, HttpServerRequest request) {
        Response signedOut = Response.noContent()
                .header("Set-Cookie", cookie("", request) + "; Max-Age=0")
                .build();
        AdminIdentity who = cookie == null ? null : credentials.claimedBy(cookie);
        if (cookie == null || who == null) {
            return Uni.createFrom().item(signedOut);
        }
        admin.eventsBy(who.operator()).record("sign-out", null, "A browser signed out of the console.");
        return admin.ask(() -> signIns.end(who, cookie)).replaceWith(signedOut);
    }

    private Response signedIn(AdminIdentity who, String secret, HttpServerRequest request) {
        admin.eventsBy(who.operator())
                .record(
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
