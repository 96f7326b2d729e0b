import java.util.function.IntConsumer;

/** What the Java programs share. */
final class Work
{
    private Work()
    {
    }

    /** Runs the body on that many threads, giving each its index, and waits for them. */
    static void inParallel(int count, IntConsumer body) throws InterruptedException
    {
        Thread[] threads = new Thread[count];
        for (int i = 0; i < count; i++) {
            int index = i;
            threads[i] = new Thread(() -> body.accept(index));
            threads[i].start();
        }
        for (Thread thread : threads)
            thread.join();
    }
}
