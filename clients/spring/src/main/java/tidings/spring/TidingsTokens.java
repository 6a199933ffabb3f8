package tidings.spring;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.time.Duration;
import java.time.Instant;
import java.util.Base64;
import org.springframework.util.Assert;

/** Signs the JSON Web Tokens with which a browser calls Tidings. */
public final class TidingsTokens {
    private static final int MIN_SECRET_BYTES = 32;
    private static final String HEADER = "{\"alg\":\"HS256\",\"typ\":\"JWT\"}";

    private final byte[] key;
    private final String scope;
    private final Duration lifetime;

    TidingsTokens(TidingsProperties properties) {
        Assert.notEmpty(properties.getJwtSecret(), "tidings.jwt-secret is required: give it the value of TIDINGS_JWT_SECRET");
        key = properties.getJwtSecret().get(0).getBytes(UTF_8);
        scope = properties.getTokenScope();
        lifetime = properties.getTokenLifetime();
        Assert.isTrue(key.length >= MIN_SECRET_BYTES, "tidings.jwt-secret must be at least 32 bytes, as TIDINGS_JWT_SECRET is");
        Assert.isTrue("inbox".equals(scope) || "write".equals(scope), "tidings.token-scope must be inbox or write");
        Assert.isTrue(lifetime.toMinutes() >= 1, "tidings.token-lifetime must be at least 1m");
    }

    /** Returns a token for the user, with the configured scope and lifetime. */
    public String sign(long userId) {
        String claims = Json.MAPPER.createObjectNode()
                .put("sub", Long.toString(userId))
                .put("aud", "tidings")
                .put("scope", scope)
                .put("exp", Instant.now().plus(lifetime).getEpochSecond())
                .toString();
        String content = encode(HEADER.getBytes(UTF_8)) + "." + encode(claims.getBytes(UTF_8));
        return content + "." + encode(Hmac.sha256(key, content.getBytes(UTF_8)));
    }

    private static String encode(byte[] bytes) {
        return Base64.getUrlEncoder().withoutPadding().encodeToString(bytes);
    }
}
