package tidings.spring;

import com.fasterxml.jackson.databind.JsonNode;

/** A bean of this type is given the webhooks that Tidings posts to /tidings/webhook, if their signature is right. */
@FunctionalInterface
public interface TidingsWebhookListener {
    /**
     * Handles one webhook. If it throws, Tidings sends the webhook again later.
     *
     * @param id the same for each repeat of one webhook
     */
    void onWebhook(String id, JsonNode body) throws Exception;
}
