/** Starts 50 short threads, five at a time, each of which computes for 10 ms of CPU time. */
public class ShortThreads {
    static volatile long sink;

    static void compute() {
        var threads = java.lang.management.ManagementFactory.getThreadMXBean();
        while (threads.getCurrentThreadCpuTime() < 10_000_000L) {
            for (int i = 0; i < 10_000; i++) {
                sink += i;
            }
        }
    }

    public static void main(String[] arguments) throws InterruptedException {
        for (int batch = 0; batch < 10; batch++) {
            Thread[] workers = new Thread[5];
            for (int i = 0; i < workers.length; i++) {
                workers[i] = new Thread(ShortThreads::compute, "worker-" + (batch * 5 + i));
                workers[i].start();
            }
            for (Thread worker : workers) {
                worker.join();
            }
        }
        System.out.println("50 threads done");
    }
}
