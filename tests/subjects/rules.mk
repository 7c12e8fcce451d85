# The MPI subjects are built with mpicc, so lint has to be told where mpi.h is.
LINT_FLAGS += $(patsubst -I%,-isystem %,$(shell pkg-config --cflags-only-I mpich 2>/dev/null))
