package forum;

import static forum.Event.POST;
import static forum.Event.USER;

import com.alibaba.fastjson.JSON;
import java.util.Date;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.data.redis.core.StringRedisTemplate;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.core.simple.SimpleJdbcInsert;
import org.springframework.kafka.core.KafkaTemplate;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.util.HtmlUtils;

/** What users do, and the events that it fires. This is the forum's producer, and it knows nothing of Tidings. */
@RestController
class Actions {
    private final JdbcTemplate db;
    private final StringRedisTemplate redis;
    private final KafkaTemplate<String, String> kafka;
    private final HostHolder hostHolder;
    private final String prefix;

    Actions(
            JdbcTemplate db, StringRedisTemplate redis, KafkaTemplate<String, String> kafka, HostHolder hostHolder,
            @Value("${forum.prefix}") String prefix) {
        this.db = db;
        this.redis = redis;
        this.kafka = kafka;
        this.hostHolder = hostHolder;
        this.prefix = prefix;
    }

    @PostMapping("/discuss/add")
    int addPost(String title) throws ExecutionException, InterruptedException {
        int id = new SimpleJdbcInsert(db)
                .withTableName("discuss_post")
                .usingColumns("user_id", "title", "create_time")
                .usingGeneratedKeyColumns("id")
                .executeAndReturnKey(Map.of("user_id", me(), "title", HtmlUtils.htmlEscape(title), "create_time", new Date()))
                .intValue();
        fire(Event.of("publish", me(), POST, id, 0));
        return id;
    }

    @PostMapping("/discuss/delete")
    void deletePost(int id) throws ExecutionException, InterruptedException {
        db.update("UPDATE discuss_post SET status = 2 WHERE id = ?", id);
        fire(Event.of("delete", me(), POST, id, 0));
    }

    @PostMapping("/comment/add/{postId}")
    void addComment(@PathVariable int postId, int entityType, int entityId, String content)
            throws ExecutionException, InterruptedException {
        db.update(
                "INSERT INTO comment (user_id, entity_type, entity_id, content, create_time) VALUES (?, ?, ?, ?, NOW())",
                me(), entityType, entityId, HtmlUtils.htmlEscape(content));
        fire(Event.of("comment", me(), entityType, entityId, authorOf(entityType, entityId)).onPost(postId));
        if (entityType == POST) {
            // The topic feeds the search index, so it is fired again whenever a post changes.
            fire(Event.of("publish", me(), POST, postId, 0));
        }
    }

    @PostMapping("/like")
    void like(int entityType, int entityId, int postId) throws ExecutionException, InterruptedException {
        redis.opsForSet().add("like:entity:" + entityType + ":" + entityId, Integer.toString(me()));
        fire(Event.of("like", me(), entityType, entityId, authorOf(entityType, entityId)).onPost(postId));
    }

    @PostMapping("/follow")
    void follow(int entityId) throws ExecutionException, InterruptedException {
        redis.opsForZSet().add("followee:" + me() + ":" + USER, Integer.toString(entityId), System.currentTimeMillis());
        fire(Event.of("follow", me(), USER, entityId, entityId));
    }

    private int me() {
        return hostHolder.getUser().getId();
    }

    private int authorOf(int entityType, int entityId) {
        String table = entityType == POST ? "discuss_post" : "comment";
        return db.queryForObject("SELECT user_id FROM " + table + " WHERE id = ?", int.class, entityId);
    }

    private void fire(Event event) throws ExecutionException, InterruptedException {
        kafka.send(prefix + event.topic, JSON.toJSONString(event)).get();
    }
}
