/* libdw.h: libdw and its libelf, loaded on first use so that no other command pays for them. */
#pragma once

#include <elfutils/libdwfl.h>

#include "tool/profile/image.h"

#define LIBDW_FUNCTIONS(X)          \
    X(dwarf_attr_integrate)         \
    X(dwarf_cfi_addrframe)          \
    X(dwarf_formstring)             \
    X(dwarf_frame_cfa)              \
    X(dwarf_frame_info)             \
    X(dwarf_frame_register)         \
    X(dwarf_getscopes)              \
    X(dwarf_getscopes_die)          \
    X(dwarf_tag)                    \
    X(dwfl_begin)                   \
    X(dwfl_build_id_find_debuginfo) \
    X(dwfl_end)                     \
    X(dwfl_lineinfo)                \
    X(dwfl_module_addrdie)          \
    X(dwfl_module_build_id)         \
    X(dwfl_module_dwarf_cfi)        \
    X(dwfl_module_eh_cfi)           \
    X(dwfl_module_getelf)           \
    X(dwfl_module_getsrc)           \
    X(dwfl_module_getsym_info)      \
    X(dwfl_module_getsymtab)        \
    X(dwfl_module_info)             \
    X(dwfl_report_elf)              \
    X(dwfl_report_end)              \
    X(elf_getdata_rawchunk)         \
    X(gelf_getphdr)

struct libdw {
#define X(name) __typeof__(name) *name;
    LIBDW_FUNCTIONS(X)
#undef X
};

extern struct libdw libdw;

bool libdw_load(void);

/* NULL if the table does not cover the address. */
struct unwind_rule *unwind_rule_from(Dwarf_CFI *table, Dwarf_Addr address);
