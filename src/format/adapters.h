/* adapters.h: the library behind each kind of automatic region. */
#pragma once

/* In the order of enum region_kind. */
static const char adapter_libraries[][20] = {"libpcshim-omp.so", "libpcshim-mpi.so",
                                             "libpcshim-papi.so", "libpcshim-likwid.so"};
