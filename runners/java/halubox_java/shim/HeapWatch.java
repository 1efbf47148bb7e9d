package halubox;

import java.lang.ref.ReferenceQueue;
import java.lang.ref.SoftReference;

/**
 * Ends a program whose live objects fill the heap. The JVM would collect many more times before it
 * gave up, and a leak would then run into the time limit first.
 */
final class HeapWatch extends Thread {
    private static final int STACK_BYTES = 256 << 10;
    private static final int RESERVE_BYTES = 128 << 10;
    private static final int LAST_WORDS_MILLIS = 500;

    private final Reporter reporter;
    private final Thread main = Thread.currentThread();
    private final ReferenceQueue<byte[]> cleared = new ReferenceQueue<>();

    /** The collector clears it as a last resort, which leaves room to report. */
    private SoftReference<byte[]> reserve = newReserve();

    private volatile boolean filled;

    HeapWatch(Reporter reporter) {
        // In the JVM's own group, where Thread.activeCount does not see it.
        super(Thread.currentThread().getThreadGroup().getParent(), null, "heap watch", STACK_BYTES);
        this.reporter = reporter;
        setDaemon(true);
    }

    boolean hasFilled() {
        return filled;
    }

    @Override
    public void run() {
        Runtime runtime = Runtime.getRuntime();
        try {
            // Loading and linking allocate, so they cannot wait until the heap is full.
            isFull(runtime);
            reporter.send(new byte[0]);
            Class.forName("java.lang.Shutdown");
            while (true) {
                cleared.remove();
                if (isFull(runtime)) {
                    filled = true;
                    reporter.heapFilled();
                    try {
                        tellLine();
                    } finally {
                        runtime.halt(1);
                    }
                }
                reserve = newReserve();
            }
        } catch (ClassNotFoundException | InterruptedException | OutOfMemoryError stopped) {
            // The JVM's own error will come in time.
        }
    }

    private void tellLine() throws InterruptedException {
        try {
            if (reporter.heapFilledAt(main.getStackTrace())) {
                return;
            }
        } catch (OutOfMemoryError noRoom) {
            // One allocation, such as that of a table, can go on to take the reserve as well.
        }
        // The main thread is then about to report the JVM's own error, which has the line.
        main.join(LAST_WORDS_MILLIS);
    }

    private static boolean isFull(Runtime runtime) {
        return runtime.totalMemory() - runtime.freeMemory() > runtime.maxMemory() * 0.98;
    }

    private SoftReference<byte[]> newReserve() {
        return new SoftReference<>(new byte[RESERVE_BYTES], cleared);
    }
}
