package forum;

import static java.util.Collections.singletonMap;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.springframework.boot.autoconfigure.condition.ConditionalOnProperty;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.client.RestClientException;
import tidings.spring.TidingsClient;
import tidings.spring.TidingsWebhookListener;

/** Uses the parts of the starter that the bell does not need: the client and webhooks. */
@RestController
@ConditionalOnProperty("tidings.service-key")
class Extras implements TidingsWebhookListener {
    private final List<String> webhooks = new CopyOnWriteArrayList<>();
    private final TidingsClient tidings;
    private final HostHolder hostHolder;

    Extras(TidingsClient tidings, HostHolder hostHolder) {
        this.tidings = tidings;
        this.hostHolder = hostHolder;
    }

    @Override
    public void onWebhook(String id, JsonNode body) {
        webhooks.add(body.at("/data/notification/text").asText());
    }

    @GetMapping("/webhooks")
    List<String> webhooks() {
        return webhooks;
    }

    /** Marks a thread's notifications read, and returns how many others are unread. */
    @PostMapping("/discuss/read")
    int read(int postId) {
        int userId = hostHolder.getUser().getId();
        tidings.as(userId).post("/notifications/read", singletonMap("postId", postId));
        int unread = tidings.as(userId).get("/notifications/summary").get("unread").asInt();
        return unread;
    }

    @PostMapping("/user/digest")
    String setDigest(String digest) {
        return tidings.as(hostHolder.getUser().getId()).patch("/preferences", singletonMap("digest", digest)).get("digest").asText();
    }

    /** Registers a user under the name, or erases them if there is none. Returns the answer, or why the call failed. */
    @PostMapping("/user/sync")
    String sync(int id, String username) {
        try {
            if (username == null) {
                return String.valueOf(tidings.delete("/users/{id}", id));
            }
            return tidings.put("/users/{id}", singletonMap("username", username), id).get("username").asText();
        } catch (RestClientException e) {
            return e.getMessage();
        }
    }
}
