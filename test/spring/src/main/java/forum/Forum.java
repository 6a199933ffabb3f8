package forum;

import java.util.stream.Stream;
import org.apache.kafka.clients.admin.NewTopic;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.context.annotation.Bean;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.kafka.config.TopicBuilder;
import org.springframework.kafka.core.KafkaAdmin;
import org.springframework.security.config.Customizer;
import org.springframework.security.config.annotation.web.builders.HttpSecurity;
import org.springframework.security.core.userdetails.UserDetailsService;
import org.springframework.security.provisioning.JdbcUserDetailsManager;
import org.springframework.security.web.SecurityFilterChain;

/** A small forum of the usual shape. Its security rules know nothing of Tidings. */
@SpringBootApplication
public class Forum {
    public static void main(String[] args) {
        SpringApplication.run(Forum.class, args);
    }

    @Bean
    KafkaAdmin.NewTopics topics(@Value("${forum.prefix}") String prefix) {
        return new KafkaAdmin.NewTopics(Stream.of("comment", "like", "follow", "publish", "delete")
                .map(topic -> TopicBuilder.name(prefix + topic).build())
                .toArray(NewTopic[]::new));
    }

    /** Anyone may read. Every other request needs a login and a CSRF token. */
    @Bean
    SecurityFilterChain security(HttpSecurity http) throws Exception {
        http.authorizeHttpRequests(rules -> rules
                .requestMatchers(request -> "GET".equals(request.getMethod())).permitAll()
                .anyRequest().authenticated());
        http.formLogin(login -> login.defaultSuccessUrl("/index"));
        http.csrf(Customizer.withDefaults());
        return http.build();
    }

    @Bean
    UserDetailsService accounts(JdbcTemplate db) {
        JdbcUserDetailsManager accounts = new JdbcUserDetailsManager(db.getDataSource());
        accounts.setUsersByUsernameQuery("SELECT username, CONCAT('{noop}', password), status FROM user WHERE username = ?");
        accounts.setAuthoritiesByUsernameQuery("SELECT username, 'member' FROM user WHERE username = ?");
        return accounts;
    }
}
