package tidings.spring;

/** One of the forum's own comments, as the answer to a lookup. Notifications show the start of its content. */
public final class TidingsComment {
    private final long id;
    private final String content;

    public TidingsComment(long id, String content) {
        this.id = id;
        this.content = content;
    }
}
