/* sources.c: lines and inlined functions. libdw's own look-ups need .debug_aranges, which clang
 * does not write; they enter neither namespaces nor .dwo files; and they search anew for each
 * address. */
#include <dwarf.h>
#include <stdlib.h>

#include "tool/base/message.h"
#include "tool/profile/dw/libdw.h"

#define NO_SCOPE SIZE_MAX

enum { DEEPEST_ENTRY = 1000 };

/* A function, or one that is inlined in another. */
struct scope {
    Dwarf_Die entry;
    size_t outer; /* NO_SCOPE unless it is inlined */
};

/* What one source file was compiled to. */
struct unit {
    Dwarf_Die entry;
    bool is_read, lacks_split_part;
    struct scope *scopes;
    size_t scope_count;
    struct symbols ranges;  /* of the scopes */
    uint64_t discarded_end; /* see add_ranges */
};

struct sources {
    struct unit *units;
    size_t unit_count;
    struct symbols ranges; /* of the units */
};

/* Returns whether it has any. Linkers leave the code that they have discarded at about address 0 or
 * -1, from where it may reach over code that is there. Later entries lie inside earlier ones. */
static bool add_ranges(struct symbols *ranges, Dwarf_Die *entry, size_t index,
                       uint64_t *discarded_end)
{
    size_t before = ranges->count;
    Dwarf_Addr base, start, end;
    for (ptrdiff_t at = 0; (at = libdw.dwarf_ranges(entry, at, &base, &start, &end)) > 0;) {
        if (start <= 1)
            *discarded_end = MAX_OF(*discarded_end, end);
        else if (start < end)
            symbols_add(ranges,
                        (struct symbol){
                            .start = start, .size = end - start, .layer = index, .index = index});
    }
    return ranges->count > before;
}

struct sources *sources_open(Dwarf *dwarf)
{
    struct sources *sources = must_alloc(1, sizeof *sources);
    Dwarf_CU *at = NULL;
    Dwarf_Die entry = {0};
    while (libdw.dwarf_get_units(dwarf, at, &at, NULL, NULL, &entry, NULL) == 0) {
        struct unit unit = {.entry = entry};
        if (entry.addr &&
            add_ranges(&sources->ranges, &unit.entry, sources->unit_count, &unit.discarded_end))
            APPEND_TO(sources->units, sources->unit_count) = unit;
        entry = (Dwarf_Die){0};
    }
    symbols_sort(&sources->ranges);
    return sources;
}

void sources_close(struct sources *sources)
{
    if (!sources)
        return;
    for (size_t i = 0; i < sources->unit_count; i++) {
        free(sources->units[i].scopes);
        symbols_free(&sources->units[i].ranges);
    }
    symbols_free(&sources->ranges);
    free(sources->units);
    free(sources);
}

/* A function may be described anywhere: in a namespace, a class, a module or another function. */
static void read_scopes(struct unit *unit, Dwarf_Die *parent, size_t outer, int depth)
{
    Dwarf_Die entry;
    if (depth > DEEPEST_ENTRY || libdw.dwarf_child(parent, &entry) != 0)
        return;
    do {
        int tag = libdw.dwarf_tag(&entry);
        bool is_inlined = tag == DW_TAG_inlined_subroutine && outer != NO_SCOPE;
        size_t inner = tag == DW_TAG_subprogram ? NO_SCOPE : outer;
        if ((is_inlined || tag == DW_TAG_subprogram) &&
            add_ranges(&unit->ranges, &entry, unit->scope_count, &unit->discarded_end)) {
            APPEND_TO(unit->scopes, unit->scope_count) = (struct scope){entry, inner};
            inner = unit->scope_count - 1;
        }
        read_scopes(unit, &entry, inner, depth + 1);
    } while (libdw.dwarf_siblingof(&entry, &entry) == 0);
}

static void read_unit(struct unit *unit)
{
    uint8_t type = 0;
    Dwarf_Die split = {0};
    libdw.dwarf_cu_info(unit->entry.cu, NULL, &type, NULL, &split, NULL, NULL, NULL);
    bool is_split = type == DW_UT_skeleton;
    unit->lacks_split_part = is_split && !split.addr;
    read_scopes(unit, is_split && split.addr ? &split : &unit->entry, NO_SCOPE, 0);
    symbols_sort(&unit->ranges);
    unit->is_read = true;
}

static const char *name_of(Dwarf_Die *function)
{
    Dwarf_Attribute name;
    if (libdw.dwarf_attr_integrate(function, DW_AT_linkage_name, &name) ||
        libdw.dwarf_attr_integrate(function, DW_AT_MIPS_linkage_name, &name) ||
        libdw.dwarf_attr_integrate(function, DW_AT_name, &name))
        return libdw.dwarf_formstring(&name);
    return NULL;
}

static void find_functions(struct unit *unit, uint64_t address, struct source *source)
{
    const struct symbol *range = symbols_around(&unit->ranges, address);
    for (size_t at = range ? range->index : NO_SCOPE; at != NO_SCOPE; at = unit->scopes[at].outer) {
        const char *name = name_of(&unit->scopes[at].entry);
        if (unit->scopes[at].outer == NO_SCOPE)
            source->function = name;
        else if (!name)
            source->problem = "names them in a shared debug file (from dwz) that is missing";
        else if (source->inlined_count < MOST_INLINED)
            source->inlined[source->inlined_count++] = name;
    }
    if (unit->lacks_split_part)
        source->problem =
            "has them in .dwo files that are missing, or in a .dwp that this libdw cannot read";
}

static void find_line(struct unit *unit, uint64_t address, struct source *source)
{
    if (address < unit->discarded_end) { /* libdw mixes its lines with the discarded code's */
        source->problem = "also has the lines of discarded code at their addresses. Link it with "
                          "-no-pie, or without --gc-sections";
        return;
    }
    Dwarf_Line *entry = libdw.dwarf_getsrc_die(&unit->entry, address);
    if (!entry)
        source->problem = "has no line numbers for some of its code";
    else if (libdw.dwarf_lineno(entry, &source->line) == 0 &&
             source->line > 0) /* 0 marks code that the compiler made up */
        source->file = libdw.dwarf_linesrc(entry, NULL, NULL);
}

void sources_find(struct sources *sources, uint64_t address, struct source *source)
{
    const struct symbol *range = symbols_around(&sources->ranges, address);
    if (!range) {
        source->problem = "has code that was built without -g";
        return;
    }
    struct unit *unit = &sources->units[range->index];
    if (!unit->is_read)
        read_unit(unit);
    find_functions(unit, address, source);
    find_line(unit, address, source);
}
