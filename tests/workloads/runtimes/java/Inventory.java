import java.util.concurrent.locks.ReentrantLock;

/** Clerks reserve stock, and search the shelves while they hold the inventory's ReentrantLock. */
final class Inventory
{
    private static final int ORDERS = 2400;
    private static final int SHELVES = 60_000;

    private final ReentrantLock lock = new ReentrantLock();
    private long reserved = 1;

    void reserve(long item)
    {
        lock.lock();
        try {
            long state = reserved + item;
            for (int shelf = 0; shelf < SHELVES; shelf++)
                state = (state ^ state >>> 29) * 0x9e3779b97f4a7c15L + shelf;
            reserved = state;
        } finally {
            lock.unlock();
        }
    }

    static long parse(long order)
    {
        long state = order;
        for (int i = 0; i < SHELVES / 3; i++)
            state = (state ^ state >>> 31) * 0xbf58476d1ce4e5b9L + i;
        return state;
    }

    public static void main(String[] arguments) throws InterruptedException
    {
        int threads = Integer.parseInt(arguments[0]);
        Inventory inventory = new Inventory();
        Work.inParallel(threads, clerk -> {
            for (int i = clerk; i < ORDERS; i += threads)
                inventory.reserve(parse(i));
        });
        System.out.println(inventory.reserved);
    }
}
