/* libdw.h: libdw and its libelf, loaded on first use so that no other command pays for them. */
#pragma once

#include <elfutils/libdwfl.h>

#include "tool/profile/image.h"
#include "tool/profile/symbols.h"

#define LIBDW_FUNCTIONS(X)          \
    X(dwarf_attr_integrate)         \
    X(dwarf_cfi_addrframe)          \
    X(dwarf_child)                  \
    X(dwarf_cu_info)                \
    X(dwarf_formstring)             \
    X(dwarf_frame_cfa)              \
    X(dwarf_frame_info)             \
    X(dwarf_frame_register)         \
    X(dwarf_get_units)              \
    X(dwarf_getelf)                 \
    X(dwarf_getsrc_die)             \
    X(dwarf_lineno)                 \
    X(dwarf_linesrc)                \
    X(dwarf_ranges)                 \
    X(dwarf_siblingof)              \
    X(dwarf_tag)                    \
    X(dwfl_begin)                   \
    X(dwfl_build_id_find_debuginfo) \
    X(dwfl_end)                     \
    X(dwfl_module_build_id)         \
    X(dwfl_module_dwarf_cfi)        \
    X(dwfl_module_eh_cfi)           \
    X(dwfl_module_getdwarf)         \
    X(dwfl_module_getelf)           \
    X(dwfl_module_getsym_info)      \
    X(dwfl_module_getsymtab)        \
    X(dwfl_module_info)             \
    X(dwfl_report_elf)              \
    X(dwfl_report_end)              \
    X(elf_getdata)                  \
    X(elf_getdata_rawchunk)         \
    X(elf_getscn)                   \
    X(elf_getshdrstrndx)            \
    X(elf_nextscn)                  \
    X(elf_strptr)                   \
    X(gelf_getchdr)                 \
    X(gelf_getehdr)                 \
    X(gelf_getphdr)                 \
    X(gelf_getrela)                 \
    X(gelf_getshdr)                 \
    X(gelf_getsym)

struct libdw {
#define X(name) __typeof__(name) *name;
    LIBDW_FUNCTIONS(X)
#undef X
};

extern struct libdw libdw;

bool libdw_load(void);

/* NULL if the table does not cover the address. */
struct unwind_rule *unwind_rule_from(Dwarf_CFI *table, Dwarf_Addr address);

/* NULL if the file has none of this name. */
Elf_Scn *section_named(Elf *elf, const char *name, GElf_Shdr *header);

/* Names the linker's stubs for calls into libraries. functions are the file's own. */
void stubs_read(struct symbols *stubs, Elf *elf, const struct symbols *functions);

/* Adds those of a stripped Go program. */
void go_functions_read(struct symbols *functions, Elf *elf);

/* A file's debug information, read as far as it is asked for. Addresses are its own. */
struct sources *sources_open(Dwarf *dwarf);
void sources_find(struct sources *sources, uint64_t address, struct source *source);
void sources_close(struct sources *sources);
