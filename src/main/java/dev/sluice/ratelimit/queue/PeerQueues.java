package dev.sluice.ratelimit.queue;

import io.vertx.core.buffer.Buffer;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * The calls that wait at other replicas, as those last reported them through the ledger. Reports decide only whose
 * turn it is: a late or missing one can make the order less fair, but never lets a call past a limit.
 */
public final class PeerQueues {
    /** A report of another format is skipped, so that a later release can change it. */
    private static final byte FORMAT = 1;

    private Map<String, List<LineReport>> lines = Map.of();

    public void update(List<Buffer> reports) {
        lines = reports.isEmpty() ? Map.of() : new HashMap<>();
        for (Buffer report : reports) {
            ByteBuffer in = ByteBuffer.wrap(report.getBytes());
            boolean readable = in.get() == FORMAT;
            while (readable && in.hasRemaining()) {
                lines.computeIfAbsent(readText(in), key -> new ArrayList<>()).add(readLine(in));
            }
        }
    }

    public boolean isEmpty() {
        return lines.isEmpty();
    }

    List<LineReport> of(String key) {
        return lines.getOrDefault(key, List.of());
    }

    long slotsBefore(String key, Precedence precedence, double tag) {
        long before = 0;
        for (LineReport line : of(key)) {
            before += line.slotsBefore(precedence, tag);
        }
        return before;
    }

    /** Empty if there is no line. */
    static Buffer encode(Map<String, LineReport> lines) {
        Buffer out = lines.isEmpty() ? Buffer.buffer(0) : Buffer.buffer().appendByte(FORMAT);
        lines.forEach((key, line) -> {
            writeText(out, key).appendInt(line.runs().size());
            for (LineReport.Run run : line.runs()) {
                writeText(out, run.precedence().name())
                        .appendDouble(run.firstTag())
                        .appendDouble(run.lastTag())
                        .appendLong(run.slots());
            }
            out.appendInt(line.flows().size());
            line.flows()
                    .forEach((flow, backlog) -> writeText(
                                    writeText(out, flow.precedence().name()), flow.name())
                            .appendDouble(backlog.firstTag())
                            .appendDouble(backlog.size()));
        });
        return out;
    }

    private static LineReport readLine(ByteBuffer in) {
        List<LineReport.Run> runs = new ArrayList<>();
        for (int left = in.getInt(); left > 0; left--) {
            runs.add(
                    new LineReport.Run(Precedence.valueOf(readText(in)), in.getDouble(), in.getDouble(), in.getLong()));
        }
        Map<FlowId, LineReport.FlowBacklog> flows = new HashMap<>();
        for (int left = in.getInt(); left > 0; left--) {
            flows.put(
                    new FlowId(Precedence.valueOf(readText(in)), readText(in)),
                    new LineReport.FlowBacklog(in.getDouble(), in.getDouble()));
        }
        return new LineReport(runs, flows);
    }

    private static Buffer writeText(Buffer out, String text) {
        byte[] bytes = text.getBytes(StandardCharsets.UTF_8);
        return out.appendShort((short) bytes.length).appendBytes(bytes);
    }

    private static String readText(ByteBuffer in) {
        byte[] bytes = new byte[in.getShort()];
        in.get(bytes);
        return new String(bytes, StandardCharsets.UTF_8);
    }
}
