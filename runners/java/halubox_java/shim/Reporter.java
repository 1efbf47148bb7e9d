package halubox;

import java.io.FileOutputStream;
import java.io.IOException;
import java.nio.charset.StandardCharsets;

/** Writes events to descriptor 3, one JSON object a line. faults.py reads them. */
final class Reporter implements Thread.UncaughtExceptionHandler {
    /** What the file name starts with, in the classes that come from a job's further sources. */
    static final String IN_JOB = "./";

    private static final int MAX_EVENTS = 16;

    /** Lines after this one are test code. */
    int sourceLines = Integer.MAX_VALUE - 1;

    private final FileOutputStream pipe = new FileOutputStream("/dev/fd/3", true);
    private final byte[] heapIsFull = bytes("\n{\"event\":\"heap_full\"}\n");

    private Throwable mainError;
    private int events;

    Reporter() throws IOException {}

    static boolean isUsers(StackTraceElement frame) {
        return jobFile(frame) != null || frame.getModuleName() == null && "Main.java".equals(frame.getFileName());
    }

    /** The path of the further source that the frame runs, or null. */
    static String jobFile(StackTraceElement frame) {
        String name = frame.getFileName();
        return name != null && name.startsWith(IN_JOB) ? name.substring(IN_JOB.length()) : null;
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
        return sendPlace("heap_full", trace);
    }

    void testExitedAt(StackTraceElement[] trace) {
        sendPlace("test_exit", trace);
    }

    private boolean sendPlace(String event, StackTraceElement[] trace) {
        for (StackTraceElement frame : trace) {
            if (isUsers(frame)) {
                send(bytes("\n{\"event\":\"" + event + "\"" + Traces.place(frame) + "}\n"));
                return true;
            }
        }
        return false;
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
                send(bytes(Traces.describe(error, fatal, sourceLines)));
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
