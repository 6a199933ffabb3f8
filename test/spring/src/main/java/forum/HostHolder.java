package forum;

import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.stereotype.Component;
import org.springframework.ui.ModelMap;
import org.springframework.web.context.request.WebRequest;
import org.springframework.web.context.request.WebRequestInterceptor;
import org.springframework.web.servlet.config.annotation.InterceptorRegistry;
import org.springframework.web.servlet.config.annotation.WebMvcConfigurer;

/** Holds the signed-in user while a controller runs. An interceptor puts them here, as is usual in these forums. */
@Component
public class HostHolder implements WebRequestInterceptor, WebMvcConfigurer {
    private final ThreadLocal<User> user = new ThreadLocal<>();
    private final JdbcTemplate db;

    HostHolder(JdbcTemplate db) {
        this.db = db;
    }

    /** Returns null if nobody is signed in. */
    public User getUser() {
        return user.get();
    }

    @Override
    public void addInterceptors(InterceptorRegistry registry) {
        registry.addWebRequestInterceptor(this);
    }

    @Override
    public void preHandle(WebRequest request) {
        if (request.getRemoteUser() != null) {
            user.set(new User(db.queryForObject("SELECT id FROM user WHERE username = ?", int.class, request.getRemoteUser())));
        }
    }

    @Override
    public void postHandle(WebRequest request, ModelMap model) {}

    @Override
    public void afterCompletion(WebRequest request, Exception failure) {
        user.remove();
    }
}
