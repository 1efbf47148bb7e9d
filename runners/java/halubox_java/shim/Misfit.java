package halubox;

/** A test's arguments do not fit a method, or a method's result does not fit JSON. */
final class Misfit extends Exception {
    private static final long serialVersionUID = 1;

    Misfit(String message) {
        super(message, null, false, false);
    }
}
