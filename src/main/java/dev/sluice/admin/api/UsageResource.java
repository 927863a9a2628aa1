package dev.sluice.admin.api;

import dev.sluice.admin.AdminContext;
import dev.sluice.admin.AdminProblem;
import dev.sluice.admin.QueryParameters;
import dev.sluice.telemetry.usage.UsageReport;
import dev.sluice.telemetry.usage.UsageService;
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
    private final AdminContext admin;
    private final UsageService usage;

    UsageResource(AdminContext admin, UsageService usage) {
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
        LocalDate first = QueryParameters.day("from", from, LocalDate.MIN);
        LocalDate last = QueryParameters.day("to", to, LocalDate.MAX);
        if (first.isAfter(last)) {
            throw AdminProblem.badRequest("from must not be later than to.");
        }
        int rows = QueryParameters.number("top", top, 20, 1000);
        String name = QueryParameters.word("table", table, UsageReport.TABLES);
        boolean csv = format == null
                ? accept != null && accept.contains("text/csv")
                : QueryParameters.word("format", format, List.of("json", "csv")).equals("csv");
        return admin.ask(() -> usage.read(first, last, QueryParameters.text(upstream)))
                .emitOn(Infrastructure.getDefaultWorkerPool())
                .map(report -> (csv
                                ? Response.ok(report.csv(name, rows), "text/csv; charset=UTF-8")
                                        .header(
                                                "Content-Disposition",
                                                "attachment; filename=sluice-" + name
                                                        + (report.partial() ? "-partial" : "") + ".csv")
                                : Response.ok(report.json(rows).encode(), MediaType.APPLICATION_JSON))
                        .header("Sluice-Partial", report.partial())
                        .build());
    }
}
