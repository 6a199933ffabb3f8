package tidings.spring;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.springframework.boot.context.properties.ConfigurationProperties;

/**
 * The properties under {@code tidings}. The secrets are written as Tidings' own settings are: one value, or
 * {@code NEW,OLD} while rotating.
 */
@ConfigurationProperties("tidings")
public class TidingsProperties {
    private String url;
    private List<String> jwtSecret = new ArrayList<>();
    private List<String> webhookSecret = new ArrayList<>();
    private List<String> serviceKey = new ArrayList<>();
    private String tokenScope = "inbox";
    private Duration tokenLifetime = Duration.ofMinutes(15);

    public String getUrl() {
        return url;
    }

    public void setUrl(String url) {
        this.url = url;
    }

    public List<String> getJwtSecret() {
        return jwtSecret;
    }

    public void setJwtSecret(List<String> jwtSecret) {
        this.jwtSecret = jwtSecret;
    }

    public List<String> getWebhookSecret() {
        return webhookSecret;
    }

    public void setWebhookSecret(List<String> webhookSecret) {
        this.webhookSecret = webhookSecret;
    }

    public List<String> getServiceKey() {
        return serviceKey;
    }

    public void setServiceKey(List<String> serviceKey) {
        this.serviceKey = serviceKey;
    }

    public String getTokenScope() {
        return tokenScope;
    }

    public void setTokenScope(String tokenScope) {
        this.tokenScope = tokenScope;
    }

    public Duration getTokenLifetime() {
        return tokenLifetime;
    }

    public void setTokenLifetime(Duration tokenLifetime) {
        this.tokenLifetime = tokenLifetime;
    }
}
