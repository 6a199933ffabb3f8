package tidings.spring;

import java.util.List;

/** A user, as the answer to a lookup. The fields have the names and the limits of those in Tidings' API. */
public final class TidingsUser {
    private final long id;
    private final String username;
    private String displayName;
    private String avatarUrl;
    private String locale;
    private String email;
    private String timeZone;
    private List<String> audiences;
    private Boolean suspended;

    public TidingsUser(long id, String username) {
        this.id = id;
        this.username = username;
    }

    /** Shown in place of the username. */
    public TidingsUser displayName(String displayName) {
        this.displayName = displayName;
        return this;
    }

    /** An http or https URL, or a path that starts with a slash. */
    public TidingsUser avatarUrl(String avatarUrl) {
        this.avatarUrl = avatarUrl;
        return this;
    }

    /** A language tag, such as zh-CN. */
    public TidingsUser locale(String locale) {
        this.locale = locale;
        return this;
    }

    /** Where mail goes. Give only an address that the forum has verified. */
    public TidingsUser email(String email) {
        this.email = email;
        return this;
    }

    /** An IANA name, such as Asia/Shanghai, for quiet hours and daily digests. */
    public TidingsUser timeZone(String timeZone) {
        this.timeZone = timeZone;
        return this;
    }

    /** The audiences whose private posts the user may see. */
    public TidingsUser audiences(List<String> audiences) {
        this.audiences = audiences;
        return this;
    }

    /** A suspended user cannot comment, like or follow through Tidings. */
    public TidingsUser suspended(Boolean suspended) {
        this.suspended = suspended;
        return this;
    }
}
