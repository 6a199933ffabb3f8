package tidings.spring;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.Collections;
import org.springframework.http.HttpEntity;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpMethod;
import org.springframework.http.client.SimpleClientHttpRequestFactory;
import org.springframework.http.converter.json.MappingJackson2HttpMessageConverter;
import org.springframework.util.Assert;
import org.springframework.util.StringUtils;
import org.springframework.web.client.RestTemplate;

/**
 * Calls Tidings' API with the service key. It is safe to share between threads.
 *
 * <p>A path is what follows /api/v1, and may hold {placeholders} for the variables after it. A body is a map, or
 * anything else that Jackson can write, or null. A method returns null for a reply with no body, and throws
 * {@link org.springframework.web.client.RestClientException}, with Tidings' reason, if the call fails.
 */
public final class TidingsClient {
    private static final int CONNECT_TIMEOUT_MILLIS = 2_000;
    /** Longer than the 10 s after which Tidings gives up on a request and says so. */
    private static final int READ_TIMEOUT_MILLIS = 15_000;

    private final RestTemplate http;
    private final String api;
    private final HttpHeaders headers = new HttpHeaders();

    TidingsClient(TidingsProperties properties) {
        Assert.hasText(properties.getUrl(), "TidingsClient needs tidings.url");
        Assert.notEmpty(properties.getServiceKey(), "TidingsClient needs tidings.service-key: give it the value of TIDINGS_SERVICE_KEY");
        SimpleClientHttpRequestFactory connections = new SimpleClientHttpRequestFactory();
        connections.setConnectTimeout(CONNECT_TIMEOUT_MILLIS);
        connections.setReadTimeout(READ_TIMEOUT_MILLIS);
        // Not the mapper in Json, which leaves out nulls: in a PUT, null clears a field.
        http = new RestTemplate(Collections.singletonList(new MappingJackson2HttpMessageConverter()));
        http.setRequestFactory(connections);
        api = StringUtils.trimTrailingCharacter(properties.getUrl(), '/') + "/api/v1";
        headers.setBearerAuth(properties.getServiceKey().get(0));
    }

    private TidingsClient(TidingsClient backend, String header, String value) {
        http = backend.http;
        api = backend.api;
        headers.addAll(backend.headers);
        headers.set(header, value);
    }

    /** Returns a client that acts as the user, with that user's rights only. */
    public TidingsClient as(long userId) {
        return new TidingsClient(this, "X-User-Id", Long.toString(userId));
    }

    public JsonNode get(String path, Object... variables) {
        return send(HttpMethod.GET, path, null, variables);
    }

    public JsonNode put(String path, Object body, Object... variables) {
        return send(HttpMethod.PUT, path, body, variables);
    }

    public JsonNode post(String path, Object body, Object... variables) {
        return send(HttpMethod.POST, path, body, variables);
    }

    /** Goes as a POST with a header, since HttpURLConnection cannot send a PATCH. */
    public JsonNode patch(String path, Object body, Object... variables) {
        return new TidingsClient(this, "X-HTTP-Method-Override", "PATCH").post(path, body, variables);
    }

    public JsonNode delete(String path, Object... variables) {
        return send(HttpMethod.DELETE, path, null, variables);
    }

    private JsonNode send(HttpMethod method, String path, Object body, Object[] variables) {
        return http.exchange(api + path, method, new HttpEntity<>(body, headers), JsonNode.class, variables).getBody();
    }
}
