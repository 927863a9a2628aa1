package dev.sluice.transport.netty;

import io.netty.util.NetUtil;
import java.net.InetAddress;
import org.jspecify.annotations.Nullable;

/** Reads IP addresses without asking DNS, which Java 17 cannot do. */
public final class IpLiterals {
    private IpLiterals() {}

    /** Null if {@code text} is not an IPv4 or IPv6 address. */
    public static @Nullable InetAddress parse(String text) {
        return NetUtil.createInetAddressFromIpAddressString(text);
    }
}
