package forum;

import static java.util.Collections.singletonMap;
import static org.springframework.web.util.HtmlUtils.htmlUnescape;

import java.util.List;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.jdbc.core.namedparam.NamedParameterJdbcTemplate;
import org.springframework.stereotype.Component;
import org.springframework.web.context.request.WebRequest;
import tidings.spring.*;

@Component
public class ForumForTidings implements TidingsForum {
    @Autowired private NamedParameterJdbcTemplate db;
    @Autowired private HostHolder hostHolder;

    @Override
    public Long currentUserId(WebRequest request) {
        return hostHolder.getUser() == null ? null : Long.valueOf(hostHolder.getUser().getId());
    }

    @Override
    public List<TidingsUser> users(List<Long> ids) {
        return db.query("SELECT id, username, header_url FROM user WHERE id IN (:ids)", singletonMap("ids", ids),
                (row, n) -> new TidingsUser(row.getLong("id"), row.getString("username"))
                        .avatarUrl(row.getString("header_url")));
    }

    @Override
    public List<TidingsPost> posts(List<Long> ids) {
        return db.query("SELECT id, user_id, title, status FROM discuss_post WHERE id IN (:ids)", singletonMap("ids", ids),
                (row, n) -> new TidingsPost(row.getLong("id"), row.getLong("user_id"), htmlUnescape(row.getString("title")))
                        .hidden(row.getInt("status") == 2));
    }

    @Override
    public List<TidingsComment> comments(List<Long> ids) {
        return db.query("SELECT id, content FROM comment WHERE status = 0 AND id IN (:ids)", singletonMap("ids", ids),
                (row, n) -> new TidingsComment(row.getLong("id"), htmlUnescape(row.getString("content"))));
    }
}
