package dev.sluice.admin.console;

import dev.sluice.admin.AdminProblem;
import dev.sluice.core.BundledFiles;
import jakarta.ws.rs.core.Response;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The console's files, from the class path. They hold no data, so they need no sign-in. */
public final class ConsoleFiles {
    private static final Pattern NAME = Pattern.compile("[a-z-]+\\.(html|css|js|svg)");
    private static final String UPLOT = "/META-INF/resources/webjars/uplot/1.6.30/dist/";
    private static final Map<String, String> LIBRARY =
            Map.of("uplot.js", UPLOT + "uPlot.iife.min.js", "uplot.css", UPLOT + "uPlot.min.css");
    private static final Map<String, String> TYPES =
            Map.of("html", "text/html", "css", "text/css", "js", "text/javascript", "svg", "image/svg+xml");

    // Read once, so that an event loop may ask for it.
    private static final byte[] REFUSED_LINK = Objects.requireNonNull(BundledFiles.bytes("/console/refused-link.html"));

    private ConsoleFiles() {}

    /** Blocks. */
    static Response file(String name) {
        Matcher known = NAME.matcher(name);
        byte[] bytes = known.matches() ? BundledFiles.bytes(LIBRARY.getOrDefault(name, "/console/" + name)) : null;
        if (bytes == null) {
            throw AdminProblem.notFound("The console has no such file.");
        }
        return Response.ok(bytes, TYPES.get(known.group(1)) + "; charset=UTF-8").build();
    }

    public static Response refusedLink(int status) {
        return Response.status(status)
                .entity(REFUSED_LINK)
                .type("text/html; charset=UTF-8")
                .build();
    }
}
