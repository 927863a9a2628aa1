package dev.sluice.admin;

import io.quarkus.vertx.http.runtime.filters.Filters;
import io.vertx.core.http.Cookie;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.ext.web.RoutingContext;
import jakarta.enterprise.event.Observes;
import jakarta.inject.Singleton;
import java.util.Map;
import java.util.regex.Pattern;
import org.eclipse.microprofile.config.inject.ConfigProperty;
import org.jboss.logging.Logger;

/**
 * Decides who may use the admin port. It stands before the router and guards everything but {@code /q/}, so that a new
 * resource or an odd spelling of a path is closed by default.
 */
@Singleton
final class Guard {
    private static final Logger LOG = Logger.getLogger(Guard.class);
    private static final Pattern CONSOLE = Pattern.compile("/|/console(/[a-z.-]*)?");
    private static final Map<String, String> HEADERS = Map.of(
            "Cache-Control", "no-store",
            "Content-Security-Policy",
                    "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
            "Cross-Origin-Resource-Policy", "same-origin",
            "Referrer-Policy", "same-origin",
            "X-Content-Type-Options", "nosniff");

    private final Admin admin;
    private final AdminToken token;
    private final SignIns signIns;
    private final boolean loopbackBind;

    Guard(Admin admin, AdminToken token, SignIns signIns, @ConfigProperty(name = "quarkus.http.host") String bind) {
        this.admin = admin;
        this.token = token;
        this.signIns = signIns;
        this.loopbackBind = Sites.loopback(bind);
    }

    void install(@Observes Filters filters) {
        filters.register(this::check, 100);
        if (!token.set() && !loopbackBind) {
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
        String host = Sites.host(Sites.authority(request));
        boolean page = CONSOLE.matcher(exchange.normalizedPath()).matches();
        if (token.accepts(request.getHeader("Authorization"))) {
            exchange.next();
        } else if (!token.set() && !loopbackBind) {
            forbid(exchange, "The admin port is not bound to loopback. Set SLUICE_ADMIN_TOKEN.");
        } else if (!token.set() && !host.equals("localhost")) {
            forbid(exchange, "Without SLUICE_ADMIN_TOKEN, the host must be localhost or a loopback address.");
        } else if (Sites.foreign(request) && !(page && Sites.opensTab(request))) {
            forbid(exchange, "Another site's page may not use the admin port.");
        } else if (page || !token.set()) {
            exchange.next();
        } else {
            checkSignIn(exchange, host);
        }
    }

    // A sign-in is good for the host name at which it was opened, so a name that was rebound to this address has none.
    private void checkSignIn(RoutingContext exchange, String host) {
        Cookie cookie = exchange.request().getCookie(SignInResource.COOKIE);
        if (cookie == null) {
            challenge(exchange);
            return;
        }
        admin.ask(() -> signIns.renew(cookie.getValue(), host))
                .subscribe()
                .with(
                        open -> {
                            if (open) {
                                exchange.next();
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

    private static void challenge(RoutingContext exchange) {
        exchange.response().putHeader("WWW-Authenticate", "Bearer");
        refuse(exchange, 401, "unauthorized", "Send SLUICE_ADMIN_TOKEN as a bearer token, or sign in with a new link.");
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
