import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;

/** A pool works out the wages, and then stands idle while the main thread reconciles them. */
final class Payroll
{
    private static final int MONTHS = 6;
    private static final int DEPARTMENTS = 8;

    private Payroll()
    {
    }

    static long wages(long department)
    {
        long state = department;
        for (int i = 0; i < 1_200_000; i++)
            state = (state ^ state >>> 31) * 0xbf58476d1ce4e5b9L + i;
        return state;
    }

    static long reconcile(long total)
    {
        long state = total;
        for (int i = 0; i < 20_000_000; i++)
            state = (state ^ state >>> 29) * 0x9e3779b97f4a7c15L + i;
        return state;
    }

    public static void main(String[] arguments) throws InterruptedException, ExecutionException
    {
        ExecutorService pool = Executors.newFixedThreadPool(Integer.parseInt(arguments[0]));
        long total = 0;
        for (int month = 0; month < MONTHS; month++) {
            List<Callable<Long>> tasks = new ArrayList<>();
            for (int i = 0; i < DEPARTMENTS; i++) {
                long department = total + i;
                tasks.add(() -> wages(department));
            }
            for (Future<Long> result : pool.invokeAll(tasks))
                total += result.get();
            total = reconcile(total);
        }
        pool.shutdown();
        System.out.println(total);
    }
}
