/** Tellers post transfers to one journal, whose synchronized method also signs them. */
final class Bank
{
    private static final int TRANSFERS = 2400;
    private static final int ROUNDS = 60_000;

    private long signature = 1;

    synchronized void post(long amount) {
        long state = signature + amount;
        for (int i = 0; i < ROUNDS; i++)
            state = (state ^ state >>> 29) * 0x9e3779b97f4a7c15L + i;
        signature = state;
    }

    static long validate(long transfer)
    {
        long state = transfer;
        for (int i = 0; i < ROUNDS / 8; i++)
            state = (state ^ state >>> 31) * 0xbf58476d1ce4e5b9L + i;
        return state;
    }

    public static void main(String[] arguments) throws InterruptedException
    {
        int threads = Integer.parseInt(arguments[0]);
        Bank bank = new Bank();
        Work.inParallel(threads, teller -> {
            for (int i = teller; i < TRANSFERS; i += threads)
                bank.post(validate(i));
        });
        System.out.println(bank.signature);
    }
}
