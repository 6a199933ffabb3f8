package tidings.spring;

import static java.util.Collections.emptyList;
import static java.util.Collections.singletonList;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;

/** Covers what stops a forum from starting. The endpoints are tested in running forums, in test/spring. */
class PropertiesTest {
    @Test
    void aBadWebhookSecretIsNamedAndNotQuoted() {
        assertRefused("tidings.webhook-secret", () -> new TidingsSignatures(emptyList()));
        for (String secret : new String[] {"hush", "whsec_hush", "whsec_hush!", "whsec_"}) {
            assertRefused("tidings.webhook-secret", () -> new TidingsSignatures(singletonList(secret)));
        }
    }

    @Test
    void badTokenPropertiesAreNamed() {
        TidingsProperties properties = new TidingsProperties();
        assertRefused("tidings.jwt-secret is required", () -> new TidingsTokens(properties));

        properties.setJwtSecret(singletonList("hush"));
        assertRefused("tidings.jwt-secret must be at least 32 bytes", () -> new TidingsTokens(properties));

        properties.setJwtSecret(singletonList("hush-hush-hush-hush-hush-hush-hush"));
        properties.setTokenScope("inbx");
        assertRefused("tidings.token-scope", () -> new TidingsTokens(properties));

        properties.setTokenScope("write");
        properties.setTokenLifetime(Duration.ofMillis(900));
        assertRefused("tidings.token-lifetime", () -> new TidingsTokens(properties));
    }

    @Test
    void theClientNeedsTheUrlAndTheServiceKey() {
        TidingsProperties properties = new TidingsProperties();
        assertRefused("tidings.url", () -> new TidingsClient(properties));

        properties.setUrl("http://127.0.0.1:8080");
        assertRefused("tidings.service-key", () -> new TidingsClient(properties));
    }

    private static void assertRefused(String reason, Executable construct) {
        String message = assertThrows(IllegalArgumentException.class, construct).getMessage();
        assertTrue(message.contains(reason), message);
        assertFalse(message.contains("hush"), message);
    }
}
