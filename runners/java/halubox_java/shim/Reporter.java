package halubox;

import java.io.FileOutputStream;
import java.io.IOException;
import java.nio.charset.StandardCharsets;

/** Writes events to descriptor 3, one JSON object a line. faults.py reads them. */
final class Reporter implements Thread.UncaughtExceptionHandler {
    private static final int MAX_EVENTS = 16;

    /** Lines after this one are test code. */
    int sourceLines = Integer.MAX_VALUE - 1;

    private final FileOutputStream pipe = new FileOutputStream("/dev/fd/3", true);
    private final byte[] heapIsFull = bytes("\n{\"event\":\"heap_full\"}\n");

    private Throwable mainError;
    private int events;

    Reporter() throws IOException {}

    static boolean isUsers(StackTraceElement frame) {
        return frame.getModuleName() == null && "Main.java".equals(frame.getFileName());
    }

    synchronized void mainFailed(Throwable error) {
        Proof.withhold();
        mainError = error;
        record(error, true);
    }

    @Override
    public synchronized void uncaughtException(Thread thread, Throwable error) {
        if (error != mainError) {
            record(error, false);
        }
        System.err.print("Exception in thread \"" + thread.getName() + "\" ");
        error.printStackTrace();
    }

    void heapFilled() {
        send(heapIsFull);
    }

    /** False if the trace has no line of the program's. */
    boolean heapFilledAt(StackTraceElement[] trace) {
        for (StackTraceElement frame : trace) {
            if (isUsers(frame)) {
                StringBuilder event = new StringBuilder("\n{\"event\":\"heap_full\",\"line\":");
                send(bytes(event.append(frame.getLineNumber()).append("}\n").toString()));
                return true;
            }
        }
        return false;
    }

    void testExited() {
        send(bytes("\n{\"event\":\"test_exit\"}\n"));
    }

    void send(byte[] line) {
        try {
            pipe.write(line);
        } catch (IOException closed) {
            // The program closed the pipe, and with it its chance of a proof.
        }
    }

    private void record(Throwable error, boolean fatal) {
        try {
            Proof.threadDied(error.getStackTrace(), sourceLines);
            if (fatal || events++ < MAX_EVENTS) {
                send(bytes(Traces.describe(error, fatal)));
            }
            Traces.hideLauncher(error);
        } catch (OutOfMemoryError full) {
            heapFilled();
            Proof.withhold();
        } catch (RuntimeException | StackOverflowError broken) {
            // The program's own exception class may override anything.
            Proof.withhold();
        }
    }

    private static byte[] bytes(String text) {
        return text.getBytes(StandardCharsets.UTF_8);
    }
}
