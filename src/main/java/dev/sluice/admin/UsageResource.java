package dev.sluice.admin;

import dev.sluice.usage.Report;
import dev.sluice.usage.Usage;
import io.smallrye.mutiny.Uni;
import io.smallrye.mutiny.infrastructure.Infrastructure;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.HeaderParam;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.QueryParam;
import jakarta.ws.rs.core.MediaType;
import jakarta.ws.rs.core.Response;
import java.time.LocalDate;
import java.util.List;
import org.jspecify.annotations.Nullable;

@Path("/admin/usage")
public final class UsageResource {
    private final Admin admin;
    private final Usage usage;

    UsageResource(Admin admin, Usage usage) {
        this.admin = admin;
        this.usage = usage;
    }

    @GET
    public Uni<Response> usage(
            @QueryParam("from") @Nullable String from,
            @QueryParam("to") @Nullable String to,
            @QueryParam("upstream") @Nullable String upstream,
            @QueryParam("top") @Nullable String top,
            @QueryParam("format") @Nullable String format,
            @QueryParam("table") @Nullable String table,
            @HeaderParam("Accept") @Nullable String accept) {
        LocalDate first = Query.day("from", from, LocalDate.MIN);
        LocalDate last = Query.day("to", to, LocalDate.MAX);
        if (first.isAfter(last)) {
            throw AdminProblem.badRequest("from must not be later than to.");
        }
        int places = Query.number("top", top, 20, 1000);
        String name = Query.word("table", table, Report.TABLES);
        boolean csv = format == null
                ? accept != null && accept.contains("text/csv")
                : Query.word("format", format, List.of("json", "csv")).equals("csv");
        return admin.ask(() -> usage.read(first, last, upstream == null || upstream.isEmpty() ? null : upstream))
                .emitOn(Infrastructure.getDefaultWorkerPool())
                .map(report -> (csv
                                ? Response.ok(report.csv(name, places), "text/csv; charset=UTF-8")
                                        .header("Content-Disposition", "attachment; filename=sluice-" + name + ".csv")
                                : Response.ok(report.json(places).encode(), MediaType.APPLICATION_JSON))
                        .header("Sluice-Partial", report.partial())
                        .build());
    }
}
