package forum;

import java.util.HashMap;
import java.util.Map;

/** The six fields that Spring forums fire. It knows nothing of id, source or time. */
public class Event {
    public static final int POST = 1;
    public static final int COMMENT = 2;
    public static final int USER = 3;

    public String topic;
    public int userId;
    public int entityType;
    public int entityId;
    /** Stays 0 in the events on {@code publish} and {@code delete}. */
    public int entityUserId;
    public Map<String, Object> data = new HashMap<>();

    public static Event of(String topic, int userId, int entityType, int entityId, int entityUserId) {
        Event event = new Event();
        event.topic = topic;
        event.userId = userId;
        event.entityType = entityType;
        event.entityId = entityId;
        event.entityUserId = entityUserId;
        return event;
    }

    public Event onPost(int postId) {
        data.put("postId", postId);
        return this;
    }
}
