# The adapters declare the few foreign types that they use, so they build with no other package.
ADAPTERS := $(patsubst %,$(BUILD)/libpcshim-%.so,omp mpi papi likwid)
PRODUCTS += $(ADAPTERS)

$(BUILD)/libpcshim-omp.so: $(call objects_of,$(call sources_in,src/adapters/omp))
$(BUILD)/libpcshim-mpi.so: $(call objects_of,src/adapters/mpi.c)
$(BUILD)/libpcshim-papi.so: $(call objects_of,src/adapters/papi.c)
$(BUILD)/libpcshim-likwid.so: $(call objects_of,src/adapters/likwid.c)

$(ADAPTERS): $(call objects_of,src/adapters/original.c $(patsubst %,src/sys/%.c,code_name env hint text))
	$(CC) $(CFLAGS) -shared $(LDFLAGS) -Wl,-soname,$(@F) -Wl,--gc-sections,--as-needed \
		-Wl,-z,nodelete,-z,defs $^ -o $@ -ldl -pthread

# For the tests' MPI program.
LINT_FLAGS += $(shell pkg-config --cflags-only-I mpich 2>/dev/null | sed 's/-I/-isystem /g')
