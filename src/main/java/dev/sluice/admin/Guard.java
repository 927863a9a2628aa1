package dev.sluice.admin;

import io.quarkus.vertx.http.runtime.filters.Filters;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.ext.web.RoutingContext;
import jakarta.enterprise.event.Observes;
import jakarta.inject.Singleton;
import java.util.Objects;
import org.eclipse.microprofile.config.inject.ConfigProperty;

/**
 * Decides who may use the admin port. It stands before the router and guards everything but {@code /q/}, so that a new
 * resource or an odd spelling of a path is closed by default.
 */
@Singleton
final class Guard {
    private final AdminToken token;
    private final boolean loopbackBind;

    Guard(AdminToken token, @ConfigProperty(name = "quarkus.http.host") String bind) {
        this.token = token;
        this.loopbackBind = Sites.loopback(bind);
    }

    void install(@Observes Filters filters) {
        filters.register(this::check, 100);
    }

    private void check(RoutingContext exchange) {
        HttpServerRequest request = exchange.request();
        String authority = Objects.toString(request.authority(), "");
        if (exchange.normalizedPath().startsWith("/q/") || token.accepts(request.getHeader("Authorization"))) {
            exchange.next();
        } else if (token.set()) {
            exchange.response().putHeader("WWW-Authenticate", "Bearer");
            refuse(exchange, 401, "unauthorized", "Send SLUICE_ADMIN_TOKEN as a bearer token.");
        } else if (!loopbackBind) {
            refuse(exchange, 403, "forbidden", "The admin port is not bound to loopback. Set SLUICE_ADMIN_TOKEN.");
        } else if (!Sites.host(authority).equals("localhost")) {
            refuse(exchange, 403, "forbidden", "Without SLUICE_ADMIN_TOKEN, use localhost or a loopback address.");
        } else if (Sites.foreign(request.headers(), authority)) {
            refuse(exchange, 403, "forbidden", "Another site's page may not use the admin port.");
        } else {
            exchange.next();
        }
    }

    private static void refuse(RoutingContext exchange, int status, String code, String detail) {
        exchange.response()
                .setStatusCode(status)
                .putHeader("Content-Type", AdminProblem.MEDIA_TYPE)
                .putHeader("Sluice-Error", code)
                .end(AdminProblem.document(status, code, detail));
    }
}
