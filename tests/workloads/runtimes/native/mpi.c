/* MPI, to be built against Open MPI and against MPICH. THREADS is the number of ranks. The work is
 * several times that of the other programs, since starting the ranks takes so long. */
#include "work.h"

#include <mpi.h>

enum {
    ROUNDS = 4
};

NAMED void transform_share(int rank, int ranks, int is_uneven)
{
    int count = ITEMS / ranks;
    if (is_uneven && ranks > 1)
        count = rank == ranks - 1 ? ITEMS * 9 / 10 : ITEMS / 10 / (ranks - 1);
    for (int i = 0; i < count; i++)
        transform();
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    const int ranks = parse_threads(argc, argv);
    int rank;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int round = 0; round < ROUNDS; round++) {
        int value = round;
        if (is_mode(argv, "serial") && rank == 0)
            prepare_input();
        MPI_Bcast(&value, 1, MPI_INT, 0, MPI_COMM_WORLD);
        transform_share(rank, ranks, is_mode(argv, "uneven"));
        MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    }
    return MPI_Finalize();
}
