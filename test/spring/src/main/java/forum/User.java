package forum;

public class User {
    private final int id;

    User(int id) {
        this.id = id;
    }

    public int getId() {
        return id;
    }
}
