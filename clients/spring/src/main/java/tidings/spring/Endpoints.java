package tidings.spring;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.springframework.web.context.request.WebRequest;

/**
 * The endpoints, free of the servlet API, whose package differs between Boot 2 and Boot 3. {@link JavaxEndpoints} and
 * {@link JakartaEndpoints} connect them to it.
 *
 * <p>Tidings has no session and no CSRF token, so its signed requests are answered by a filter, ahead of the forum's
 * login rules. The token endpoint needs those rules to know who is signed in, so it is a controller.
 */
final class Endpoints {
    static final String TOKEN_PATH = "/tidings/token";
    static final String LOOKUP_PATH = "/tidings/lookup";
    static final String WEBHOOK_PATH = "/tidings/webhook";

    /** After Boot's RequestContextFilter (-105), which the forum's code may need, and before Spring Security (-100). */
    static final int FILTER_ORDER = -101;

    /** Bounds what is read from a sender whose signature has not been checked yet. */
    private static final int MAX_BODY_BYTES = 1 << 20;

    private static final Log LOG = LogFactory.getLog(Endpoints.class);

    private final TidingsForum forum;
    private final TidingsTokens tokens;
    private final TidingsSignatures signatures;
    private final TidingsWebhookListener listener;

    /** The listener is null if the forum has none. */
    Endpoints(TidingsForum forum, TidingsTokens tokens, TidingsSignatures signatures, TidingsWebhookListener listener) {
        this.forum = forum;
        this.tokens = tokens;
        this.signatures = signatures;
        this.listener = listener;
    }

    Reply token(WebRequest request) {
        Long userId = forum.currentUserId(request);
        if (userId == null) {
            return Reply.error(401, "nobody is signed in");
        }
        return new Reply(200, Json.MAPPER.createObjectNode().put("token", tokens.sign(userId)));
    }

    static boolean isSigned(String method, String path) {
        return "POST".equals(method) && (LOOKUP_PATH.equals(path) || WEBHOOK_PATH.equals(path));
    }

    /** Answers a request for which {@link #isSigned} holds. */
    Reply signed(String path, UnaryOperator<String> header, InputStream input) throws IOException {
        byte[] body = readUntilOverLimit(input);
        if (body.length > MAX_BODY_BYTES) {
            return Reply.error(413, "the body may be 1 MiB at most");
        }
        try {
            signatures.verify(header, body);
            JsonNode json = Json.MAPPER.readTree(body);
            return LOOKUP_PATH.equals(path) ? lookUp(json) : notifyListener(header.apply("webhook-id"), json);
        } catch (TidingsSignatures.InvalidSignatureException e) {
            return Reply.error(401, e.getMessage());
        } catch (Exception e) {
            // Left to the container, it would go to the forum's error page, which may answer with a 200.
            LOG.error("POST " + path + " failed", e);
            return Reply.error(500, "the forum failed: see its log");
        }
    }

    private static byte[] readUntilOverLimit(InputStream input) throws IOException {
        ByteArrayOutputStream body = new ByteArrayOutputStream();
        byte[] buffer = new byte[8192];
        while (body.size() <= MAX_BODY_BYTES) {
            int count = input.read(buffer);
            if (count < 0) {
                break;
            }
            body.write(buffer, 0, count);
        }
        return body.toByteArray();
    }

    private Reply lookUp(JsonNode request) {
        ObjectNode answer = Json.MAPPER.createObjectNode();
        answer.set("users", rows(request.path("userIds"), forum::users));
        answer.set("posts", rows(request.path("postIds"), forum::posts));
        answer.set("comments", rows(request.path("commentIds"), forum::comments));
        return new Reply(200, answer);
    }

    /** Does not ask the forum about no ids, since {@code IN ()} is an error in SQL. */
    private static JsonNode rows(JsonNode idArray, Function<List<Long>, List<?>> find) {
        List<Long> ids = new ArrayList<>();
        idArray.forEach(id -> ids.add(Long.valueOf(id.asText())));
        return Json.MAPPER.valueToTree(ids.isEmpty() ? Collections.emptyList() : find.apply(ids));
    }

    private Reply notifyListener(String id, JsonNode webhook) throws Exception {
        if (listener == null) {
            return Reply.error(404, "the forum has no TidingsWebhookListener bean");
        }
        listener.onWebhook(id, webhook);
        return new Reply(200, Json.MAPPER.createObjectNode());
    }

    /** A reply that writes itself, so that the forum's converters and response advice cannot change its shape. */
    static final class Reply {
        final int status;
        private final JsonNode body;

        Reply(int status, JsonNode body) {
            this.status = status;
            this.body = body;
        }

        static Reply error(int status, String message) {
            return new Reply(status, Json.MAPPER.createObjectNode().put("error", message));
        }

        void write(BiConsumer<String, String> setHeader, OutputStream output) throws IOException {
            setHeader.accept("Content-Type", "application/json");
            // A shared cache must never hand one user's token to another.
            setHeader.accept("Cache-Control", "no-store");
            output.write(Json.MAPPER.writeValueAsBytes(body));
        }
    }
}
