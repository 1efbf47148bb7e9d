package halubox;

/** Does nothing, so that any output or failure is the JVM's own. */
public final class Silence {
    private Silence() {}

    public static void main(String[] args) {}
}
