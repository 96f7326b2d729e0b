import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;

/** Threads take independent orbits as they come free, and leave garbage for the collector. */
final class Orbits
{
    private static final int ORBITS = 1000;
    private static final int STEPS = 200_000;

    private Orbits()
    {
    }

    static long follow(long start)
    {
        long[] trail = new long[4096];
        long state = start;
        for (int i = 0; i < STEPS; i++) {
            state = (state ^ state >>> 29) * 0x9e3779b97f4a7c15L + i;
            trail[i % trail.length] = state;
        }
        return trail[(int)(state >>> 52)];
    }

    public static void main(String[] arguments) throws InterruptedException
    {
        AtomicInteger next = new AtomicInteger();
        AtomicLong sum = new AtomicLong();
        Work.inParallel(Integer.parseInt(arguments[0]), thread -> {
            for (int orbit; (orbit = next.getAndIncrement()) < ORBITS;)
                sum.addAndGet(follow(orbit));
        });
        System.out.println(sum);
    }
}
