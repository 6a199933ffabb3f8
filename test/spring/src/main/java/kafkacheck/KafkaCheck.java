package kafkacheck;

import static forum.Event.COMMENT;
import static forum.Event.POST;
import static forum.Event.USER;

import com.alibaba.fastjson.JSON;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.ObjectMapper;
import forum.Event;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.Semaphore;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.autoconfigure.jackson.JacksonAutoConfiguration;
import org.springframework.boot.autoconfigure.kafka.KafkaAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.kafka.annotation.KafkaListener;
import org.springframework.kafka.config.KafkaListenerEndpointRegistry;
import org.springframework.kafka.core.KafkaTemplate;

/**
 * Does what its first argument names, prints what it saw, and exits.
 *
 * <ul>
 *   <li>{@code fire N}: sends a few events about user N, with no key, some in transactions.
 *   <li>{@code keys N}: sends the keys 1 to N, and prints the partition of each.
 *   <li>{@code listen N}: prints the first N events, as each JSON library reads them.
 * </ul>
 */
@ImportAutoConfiguration({KafkaAutoConfiguration.class, JacksonAutoConfiguration.class})
public class KafkaCheck {
    private final KafkaTemplate<String, String> kafka;
    private final ObjectMapper jackson;
    private final String prefix;
    private final Semaphore heard = new Semaphore(0);

    KafkaCheck(KafkaTemplate<String, String> kafka, ObjectMapper jackson, @Value("${forum.prefix}") String prefix) {
        this.kafka = kafka;
        this.jackson = jackson;
        this.prefix = prefix;
        kafka.setAllowNonTransactional(true);
    }

    public static void main(String[] args) throws InterruptedException {
        SpringApplicationBuilder application = new SpringApplicationBuilder(KafkaCheck.class)
                .web(WebApplicationType.NONE)
                .properties("spring.kafka.producer.transaction-id-prefix=${forum.prefix}forum-");
        try (ConfigurableApplicationContext context = application.run(args)) {
            KafkaCheck check = context.getBean(KafkaCheck.class);
            switch (args[0]) {
                case "fire" -> check.fireAll(Integer.parseInt(args[1]));
                case "keys" -> check.sendKeys(Integer.parseInt(args[1]));
                case "listen" -> {
                    context.getBean(KafkaListenerEndpointRegistry.class).getListenerContainer("events").start();
                    check.heard.acquire(Integer.parseInt(args[1]));
                }
                default -> throw new IllegalArgumentException("unknown command " + args[0]);
            }
        }
    }

    private void fireAll(int owner) {
        fire(Event.of("comment", 201, POST, 237, owner).onPost(237));
        fire(Event.of("comment", 201, POST, 237, owner).onPost(237));
        fire(Event.of("comment", 202, COMMENT, 55, owner).onPost(237));
        fire(Event.of("like", 203, POST, 237, owner).onPost(237));
        try {
            kafka.executeInTransaction(operations -> {
                fire(Event.of("like", 666, POST, 237, owner).onPost(237));
                fire(Event.of("follow", 666, USER, owner, owner));
                throw new RolledBack();
            });
        } catch (RolledBack expected) {
            System.out.println("> rolled back");
        }
        kafka.executeInTransaction(operations -> {
            fire(Event.of("like", 204, POST, 237, owner).onPost(237));
            fire(Event.of("follow", 205, USER, owner, owner));
            return null;
        });
    }

    /** Waits for the broker, so that even the records of an aborted transaction reach the log. */
    private void fire(Event event) {
        await(kafka.send(prefix + event.topic, JSON.toJSONString(event)));
    }

    private void sendKeys(int count) {
        for (int key = 1; key <= count; key++) {
            int partition = await(kafka.send(prefix + "keys", Integer.toString(key), "")).getRecordMetadata().partition();
            System.out.println("> " + key + " " + partition);
        }
    }

    private static <T> T await(Future<T> sent) {
        try {
            return sent.get();
        } catch (InterruptedException | ExecutionException e) {
            throw new IllegalStateException(e);
        }
    }

    @KafkaListener(
            id = "events",
            idIsGroup = false,
            autoStartup = "false",
            topics = {"${forum.prefix}comment", "${forum.prefix}like", "${forum.prefix}follow"})
    void onEvent(ConsumerRecord<String, String> record) throws JsonProcessingException {
        print("fastjson", record.key(), JSON.parseObject(record.value(), Event.class));
        print("jackson", record.key(), jackson.readValue(record.value(), Event.class));
        heard.release();
    }

    private static void print(String library, String key, Event event) {
        System.out.printf(
                "> %s key=%s %s user=%d entity=%d/%d owner=%d post=%s%n",
                library, key, event.topic, event.userId, event.entityType, event.entityId, event.entityUserId,
                event.data.get("postId"));
    }

    private static final class RolledBack extends RuntimeException {
        private static final long serialVersionUID = 1L;
    }
}
