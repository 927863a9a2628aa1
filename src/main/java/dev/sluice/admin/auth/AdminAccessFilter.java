package dev.sluice.admin.auth;

import dev.sluice.admin.AdminContext;
import dev.sluice.admin.AdminProblem;
import io.quarkus.vertx.http.runtime.filters.Filters;
import io.vertx.core.http.Cookie;
import io.vertx.core.http.HttpMethod;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.ext.web.RoutingContext;
import jakarta.enterprise.event.Observes;
import jakarta.inject.Singleton;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import org.eclipse.microprofile.config.inject.ConfigProperty;
import org.jboss.logging.Logger;

/**
 * Decides who may use the admin port. It runs before the router and guards everything but {@code /q/}, so that a new
 * resource or an odd spelling of a path is closed by default.
 */
@Singleton
final class AdminAccessFilter {
    private static final Logger LOG = Logger.getLogger(AdminAccessFilter.class);
    private static final Pattern CONSOLE = Pattern.compile("/|/console(/[a-z.-]*)?");
    private static final Set<String> OWN_SIGN_IN = Set.of("/admin/login-links", "/admin/sign-out");
    private static final Map<String, String> HEADERS = Map.of(
            "Cache-Control", "no-store",
            "Content-Security-Policy",
                    "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
            "Cross-Origin-Resource-Policy", "same-origin",
            "Referrer-Policy", "same-origin",
            "X-Content-Type-Options", "nosniff");

    private final AdminContext admin;
    private final AdminCredentials credentials;
    private final SignIns signIns;
    private final boolean loopbackBind;

    AdminAccessFilter(
            AdminContext admin,
            AdminCredentials credentials,
            SignIns signIns,
            @ConfigProperty(name = "quarkus.http.host") String bind) {
        this.admin = admin;
        this.credentials = credentials;
        this.signIns = signIns;
        this.loopbackBind = RequestOrigin.loopback(bind);
    }

    void install(@Observes Filters filters) {
        filters.register(this::check, 100);
        if (!credentials.required() && !loopbackBind) {
            LOG.warn("The admin API and the console are closed: their port is not bound to loopback, and"
                    + " SLUICE_ADMIN_TOKEN is not set.");
        }
    }

    private void check(RoutingContext exchange) {
        if (exchange.normalizedPath().startsWith("/q/")) {
            exchange.next();
            return;
        }
        exchange.response().headers().addAll(HEADERS);
        HttpServerRequest request = exchange.request();
        String host = RequestOrigin.host(RequestOrigin.authority(request));
        boolean page = CONSOLE.matcher(exchange.normalizedPath()).matches();
        AdminIdentity bearer = credentials.ofBearer(request.getHeader("Authorization"));
        if (bearer != null && credentials.required()) {
            admit(exchange, bearer);
        } else if (!credentials.required() && !loopbackBind) {
            forbid(exchange, "The admin port is not bound to loopback. Set SLUICE_ADMIN_TOKEN.");
        } else if (!credentials.required() && !host.equals("localhost")) {
            forbid(exchange, "Without SLUICE_ADMIN_TOKEN, the host must be localhost or a loopback address.");
        } else if (RequestOrigin.foreign(request) && !(page && RequestOrigin.opensTab(request))) {
            forbid(exchange, "Another site's page may not use the admin port.");
        } else if (page || !credentials.required()) {
            exchange.next();
        } else {
            checkSignIn(exchange, host);
        }
    }

    // A sign-in is valid for the host name at which it was opened, so a name that was rebound to this address has none.
    private void checkSignIn(RoutingContext exchange, String host) {
        Cookie cookie = exchange.request().getCookie(SignInResource.COOKIE);
        AdminIdentity who = cookie == null ? null : credentials.claimedBy(cookie.getValue());
        if (cookie == null || who == null) {
            challenge(exchange);
            return;
        }
        admin.ask(() -> signIns.renew(who, cookie.getValue(), host))
                .subscribe()
                .with(
                        open -> {
                            if (open) {
                                admit(exchange, who);
                            } else {
                                challenge(exchange);
                            }
                        },
                        away -> refuse(
                                exchange,
                                503,
                                "state-unavailable",
                                "Redis is away, and this replica has not seen your sign-in. Make a new link on it."));
    }

    private static void admit(RoutingContext exchange, AdminIdentity who) {
        HttpMethod method = exchange.request().method();
        boolean harmless = method.equals(HttpMethod.GET)
                || method.equals(HttpMethod.HEAD)
                || OWN_SIGN_IN.contains(exchange.normalizedPath());
        if (who.readOnly() && !harmless) {
            forbid(exchange, "The operator " + who.operator() + " is read-only.");
        } else {
            AdminContext.identify(exchange, who.operator(), who.readOnly());
            exchange.next();
        }
    }

    private static void challenge(RoutingContext exchange) {
        exchange.response().putHeader("WWW-Authenticate", "Bearer");
        refuse(
                exchange,
                401,
                "unauthorized",
                "Send SLUICE_ADMIN_TOKEN or an operator's token as a bearer token, or sign in with a new link.");
    }

    private static void forbid(RoutingContext exchange, String detail) {
        refuse(exchange, 403, "forbidden", detail);
    }

    private static void refuse(RoutingContext exchange, int status, String code, String detail) {
        // Quarkus has paused the request; an unread body would hold up the connection's next one.
        exchange.request().resume();
        exchange.response()
                .setStatusCode(status)
                .putHeader("Content-Type", AdminProblem.MEDIA_TYPE)
                .putHeader("Sluice-Error", code)
                .end(AdminProblem.document(status, code, detail));
    }
}
