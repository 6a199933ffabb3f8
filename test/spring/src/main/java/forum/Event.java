package forum;

import java.util.HashMap;
import java.util.Map;

/** The six fields that Spring forums fire. It knows nothing of id, source or time. */
public class Event {
    public String topic;
    public int userId;
    public int entityType;
    public int entityId;
    public int entityUserId;
    public Map<String, Object> data = new HashMap<>();

    static Event of(String topic, int userId, int entityType, int entityId, int entityUserId) {
        Event event = new Event();
        event.topic = topic;
        event.userId = userId;
        event.entityType = entityType;
        event.entityId = entityId;
        event.entityUserId = entityUserId;
        return event;
    }

    Event onPost(int postId) {
        data.put("postId", postId);
        return this;
    }
}
