package dev.sluice.policy.syntax;

import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.StringJoiner;

/**
 * The ways in which partners read a path. Some ignore letter case, doubled and final slashes and {@code ;parameters},
 * and some take a backslash or an escaped slash for a slash. So all such spellings count as one path here.
 */
public final class PathNormalizer {
    private PathNormalizer() {}

    /**
     * One spelling for all paths that some partner might take for {@code rawPath}. Another partner may tell them apart,
     * so this may decide what to purge, but never what to serve.
     */
    public static String canonical(String rawPath) {
        StringJoiner path = new StringJoiner("/", "/", "");
        for (String segment : split(withEscapedSlashesAsSlashes(rawPath))) {
            path.add(PercentEncoding.encode(fold(segment)));
        }
        return path.toString();
    }

    /** A path that a person typed, as the bytes that a client would send for it. */
    public static String asSent(String typed) {
        return PercentEncoding.octets(typed, StandardCharsets.UTF_8);
    }

    public static boolean hasDotSegment(String rawPath) {
        if (rawPath.indexOf('.') < 0 && rawPath.indexOf('%') < 0) {
            return false;
        }
        for (String segment : split(withEscapedSlashesAsSlashes(rawPath))) {
            String folded = segment.startsWith(".") ? fold(segment) : "";
            if (folded.equals(".") || folded.equals("..")) {
                return true;
            }
        }
        return false;
    }

    /** The segments that are not empty, less their parameters, as decoded octets. */
    public static List<String> split(String rawPath) {
        List<String> segments = new ArrayList<>();
        int start = 0;
        int parameters = -1;
        for (int i = 0; i <= rawPath.length(); i++) {
            char c = i < rawPath.length() ? rawPath.charAt(i) : '/';
            if (c == '/' || c == '\\') {
                int end = parameters < 0 ? i : parameters;
                if (end > start) {
                    segments.add(PercentEncoding.decode(rawPath.substring(start, end)));
                }
                start = i + 1;
                parameters = -1;
            } else if (c == ';' && parameters < 0) {
                parameters = i;
            }
        }
        return segments;
    }

    public static String withEscapedSlashesAsSlashes(String rawPath) {
        if (rawPath.indexOf('%') < 0) {
            return rawPath;
        }
        return rawPath.replace("%2F", "/")
                .replace("%2f", "/")
                .replace("%5C", "/")
                .replace("%5c", "/");
    }

    /** A decoded segment as it is compared: in ASCII lower case, and less parameters whose {@code ;} was escaped. */
    public static String fold(String segment) {
        int parameters = segment.indexOf(';');
        char[] folded = (parameters > 0 ? segment.substring(0, parameters) : segment).toCharArray();
        for (int i = 0; i < folded.length; i++) {
            if (folded[i] >= 'A' && folded[i] <= 'Z') {
                folded[i] = Character.toLowerCase(folded[i]);
            }
        }
        return new String(folded);
    }
}
