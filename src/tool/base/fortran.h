/* fortran.h: the names that gfortran gives to what a module holds. */
#pragma once

/* __solver_MOD_step becomes solver::step, to be freed. NULL for any other kind of symbol. */
char *fortran_demangle(const char *symbol);
