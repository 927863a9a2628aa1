package dev.sluice.admin;

import dev.sluice.redis.RedisFull;
import dev.sluice.redis.RedisNotReady;
import jakarta.ws.rs.WebApplicationException;
import jakarta.ws.rs.core.Response;
import java.util.concurrent.TimeoutException;
import org.jboss.resteasy.reactive.server.ServerExceptionMapper;

/** Turns what no resource has answered itself into a problem document. */
public final class AdminExceptionMapper {

    @ServerExceptionMapper
    public Response unmatched(WebApplicationException failure) {
        if (failure instanceof AdminProblem) {
            return failure.getResponse();
        }
        int status = failure.getResponse().getStatus();
        String code = status == 404 ? "not-found" : "bad-request";
        return new AdminProblem(status, code, "There is no such admin call. /q/openapi lists them.").getResponse();
    }

    @ServerExceptionMapper
    public Response redisFull(RedisFull failure) {
        return AdminProblem.stateUnavailable(failure.getMessage() + ".").getResponse();
    }

    @ServerExceptionMapper({RedisNotReady.class, TimeoutException.class})
    public Response redisAway(Exception failure) {
        return AdminProblem.stateUnavailable("Redis did not answer. Check what was done, then try again.")
                .getResponse();
    }
}
