// usage: Monitor MS   Four threads, whose names the kernel cuts alike, queue for one monitor.
public class Monitor {
    static final Object cache = new Object();

    static void updateCache() throws InterruptedException {
        synchronized (cache) {
            Thread.sleep(5);
        }
    }

    public static void main(String[] arguments) {
        long end = System.nanoTime() + 1000000 * Long.parseLong(arguments[0]);
        for (int number = 0; number < 4; number++) {
            new Thread(() -> {
                try {
                    for (; System.nanoTime() < end; Thread.sleep(1))
                        updateCache();
                } catch (InterruptedException never) {
                    throw new AssertionError(never);
                }
            }, "request-handler-" + number).start();
        }
    }
}
