package tidings.spring;

/** A post, as the answer to a lookup. The fields have the names and the limits of those in Tidings' API. */
public final class TidingsPost {
    private final long id;
    private final long authorId;
    private final String title;
    private String url;
    private String audience;
    private Boolean locked;
    private Boolean hidden;

    public TidingsPost(long id, long authorId, String title) {
        this.id = id;
        this.authorId = authorId;
        this.title = title;
    }

    /** Overrides TIDINGS_POST_URL for this post. */
    public TidingsPost url(String url) {
        this.url = url;
        return this;
    }

    /** Makes the post private to the users who have this audience. */
    public TidingsPost audience(String audience) {
        this.audience = audience;
        return this;
    }

    /** A locked post takes no comments through Tidings. */
    public TidingsPost locked(Boolean locked) {
        this.locked = locked;
        return this;
    }

    /** Nobody is shown notifications about a hidden post. */
    public TidingsPost hidden(Boolean hidden) {
        this.hidden = hidden;
        return this;
    }
}
