package tidings.spring;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.security.MessageDigest;
import java.time.Instant;
import java.util.Base64;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import org.springframework.util.Assert;

/** Checks that a lookup or a webhook comes from Tidings, as the Standard Webhooks specification describes. */
public final class TidingsSignatures {
    private static final long TOLERANCE_SECONDS = 300;
    private static final int MIN_KEY_BYTES = 24;
    private static final String SECRET_PREFIX = "whsec_";
    private static final String SECRET_RULE =
            "tidings.webhook-secret must be the value of TIDINGS_WEBHOOK_SECRET: whsec_ and at least 24 bytes in base64";

    private final List<byte[]> keys;

    TidingsSignatures(List<String> secrets) {
        Assert.notEmpty(secrets, SECRET_RULE);
        keys = secrets.stream().map(TidingsSignatures::decodeKey).collect(Collectors.toList());
    }

    private static byte[] decodeKey(String secret) {
        Assert.isTrue(secret.startsWith(SECRET_PREFIX), SECRET_RULE);
        byte[] key;
        try {
            key = Base64.getDecoder().decode(secret.substring(SECRET_PREFIX.length()));
        } catch (IllegalArgumentException e) {
            throw new IllegalArgumentException(SECRET_RULE); // The cause would quote a part of the secret.
        }
        Assert.isTrue(key.length >= MIN_KEY_BYTES, SECRET_RULE);
        return key;
    }

    /**
     * Returns only if the request was signed with one of the secrets, within five minutes of now.
     *
     * @param header gives a header's value or null, as {@code request::getHeader} does
     * @param body the bytes as they arrived
     */
    public void verify(UnaryOperator<String> header, byte[] body) throws InvalidSignatureException {
        String id = header.apply("webhook-id");
        String timestamp = header.apply("webhook-timestamp");
        String signatures = header.apply("webhook-signature");
        if (id == null || timestamp == null || signatures == null) {
            throw new InvalidSignatureException("the headers webhook-id, webhook-timestamp and webhook-signature are required");
        }
        if (!isRecent(timestamp)) {
            throw new InvalidSignatureException("webhook-timestamp is not within 5 minutes of the forum's clock");
        }
        byte[] prefix = (id + "." + timestamp + ".").getBytes(UTF_8);
        for (byte[] key : keys) {
            String expected = "v1," + Base64.getEncoder().encodeToString(Hmac.sha256(key, prefix, body));
            for (String signature : signatures.split(" ")) {
                // This comparison takes the same time wherever the two differ.
                if (MessageDigest.isEqual(expected.getBytes(UTF_8), signature.getBytes(UTF_8))) {
                    return;
                }
            }
        }
        throw new InvalidSignatureException("the signature does not match tidings.webhook-secret");
    }

    private static boolean isRecent(String timestamp) {
        return timestamp.matches("[0-9]{1,18}")
                && Math.abs(Instant.now().getEpochSecond() - Long.parseLong(timestamp)) <= TOLERANCE_SECONDS;
    }

    /** Says why a request was refused. The message holds no secret. */
    public static final class InvalidSignatureException extends Exception {
        private static final long serialVersionUID = 1L;

        InvalidSignatureException(String message) {
            super(message);
        }
    }
}
