package tidings.spring;

import java.util.List;
import org.springframework.web.context.request.WebRequest;

/**
 * What Tidings needs to know of a forum. Implement it in one bean.
 *
 * <p>The three lookups run with nobody signed in, and get from 1 to 200 ids. Leave out a row that does not exist.
 * Return plain text: if the forum stores HTML-escaped text, unescape it.
 */
public interface TidingsForum {
    /** Returns the id of the user who is signed in, or null. The forum's filters and interceptors have run by then. */
    Long currentUserId(WebRequest request);

    List<TidingsUser> users(List<Long> ids);

    List<TidingsPost> posts(List<Long> ids);

    List<TidingsComment> comments(List<Long> ids);
}
