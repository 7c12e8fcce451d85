/* stubs.c: the stubs through which a file calls others. Each jumps to the address in a slot, and
 * the slot's relocation names the function. Their order differs from linker to linker. */

#include "tool/base/lookup.h"
#include "tool/profile/dw/libdw.h"

#ifndef EM_RISCV /* before glibc 2.25 */
#define EM_RISCV 243
#endif

enum { STUB_SIZE = 16 };

struct slot {
    UT_hash_handle hh; /* keyed by its address */
    const char *function;
};

/* The address of the slot that the code at this address jumps through, or 0. */
static uint64_t slot_used_by(const char *code, size_t size, uint64_t address, unsigned machine)
{
    uint32_t words[2] = {0};
    memcpy(words, code, MIN_OF(size, sizeof words));
    if (machine == EM_X86_64 && (words[0] & 0xffff) == 0x25ff) /* jmp *SLOT(%rip) */
        return address + 6 + (uint64_t)(int32_t)(words[0] >> 16 | words[1] << 16);
    if (machine == EM_AARCH64 && (words[0] & 0x9f00001f) == 0x90000010) { /* adrp x16; ldr x17 */
        uint32_t pages = (words[0] >> 5 & 0x7ffff) << 2 | (words[0] >> 29 & 3);
        return (address & ~UINT64_C(0xfff)) + ((uint64_t)(int32_t)(pages << 11) << 1) +
               (uint64_t)(words[1] >> 10 & 0xfff) * 8;
    }
    if (machine == EM_RISCV && (words[0] & 0xfff) == 0xe17) /* auipc t3; ld t3 */
        return address + (uint64_t)(int32_t)(words[0] & 0xfffff000) +
               (uint64_t)((int32_t)words[1] >> 20);
    return 0;
}

/* A relocation without a symbol has the address of a function that chooses one, as for strlen. */
static void read_slots(struct slot **slots, Elf *elf, const char *section_name,
                       const struct symbols *functions)
{
    GElf_Shdr header, table_header;
    Elf_Data *relocations = libdw.elf_getdata(section_named(elf, section_name, &header), NULL);
    Elf_Scn *table = relocations ? libdw.elf_getscn(elf, header.sh_link) : NULL;
    if (!libdw.gelf_getshdr(table, &table_header))
        return;
    Elf_Data *symbols = libdw.elf_getdata(table, NULL);
    GElf_Rela relocation;
    for (int i = 0; libdw.gelf_getrela(relocations, i, &relocation); i++) {
        struct slot *slot;
        GElf_Sym symbol;
        int index = (int)GELF_R_SYM(relocation.r_info);
        HASH_FIND(hh, *slots, &relocation.r_offset, sizeof relocation.r_offset, slot);
        if (slot && !index)
            slot->function = symbols_find(functions, (uint64_t)relocation.r_addend);
        else if (slot && libdw.gelf_getsym(symbols, index, &symbol))
            slot->function = libdw.elf_strptr(elf, table_header.sh_link, symbol.st_name);
    }
}

/* Until the slots are read, a stub has no name, and its index is its slot's address. */
static void find_stubs(struct symbols *stubs, struct slot **slots, Elf *elf,
                       const char *section_name)
{
    GElf_Ehdr file;
    GElf_Shdr header;
    Elf_Data *data = libdw.elf_getdata(section_named(elf, section_name, &header), NULL);
    if (!data || !data->d_buf || !libdw.gelf_getehdr(elf, &file))
        return;
    symbols_add(stubs, (struct symbol){.start = header.sh_addr,
                                       .size = header.sh_size,
                                       .name = section_name,
                                       .layer = LAYER_OF_SIZED});
    bool is_x86 = file.e_machine == EM_X86_64;
    for (size_t at = 0; at < data->d_size; at += is_x86 ? 1 : 4) {
        uint64_t slot = slot_used_by((const char *)data->d_buf + at, data->d_size - at,
                                     header.sh_addr + at, file.e_machine);
        if (!slot)
            continue;
        /* On x86-64 other instructions may come before the jump, except in the 8-byte stubs. */
        size_t start = is_x86 && at % STUB_SIZE != 8 ? at - at % STUB_SIZE : at;
        HASH_GET(*slots, &slot, sizeof slot);
        symbols_add(stubs, (struct symbol){.start = header.sh_addr + start,
                                           .size = MIN_OF(STUB_SIZE, data->d_size - start),
                                           .layer = LAYER_OF_SIZED,
                                           .preference = 1,
                                           .index = slot});
    }
}

/* Drops those whose slot names no function. The names go into one text, each with its NUL. */
static void name_stubs(struct symbols *stubs, struct slot *slots)
{
    FILE *text = must_open_string(&stubs->text);
    size_t kept = 0;
    for (size_t i = 0; i < stubs->count; i++) {
        struct symbol stub = stubs->list[i];
        uint64_t address = stub.index;
        const char *function =
            stub.name ? NULL : HASH_GET(slots, &address, sizeof address)->function;
        if (function) {
            stub.index = (size_t)ftell(text);
            fprintf(text, "%.*s" STUB_ENDING "%c", (int)strcspn(function, "@"), function, '\0');
        }
        if (function || stub.name)
            stubs->list[kept++] = stub;
    }
    stubs->count = kept;
    fclose(text);
    for (size_t i = 0; i < stubs->count; i++)
        if (!stubs->list[i].name)
            stubs->list[i].name = stubs->text + stubs->list[i].index;
}

void stubs_read(struct symbols *stubs, Elf *elf, const struct symbols *functions)
{
    static const char *const sections[] = {".plt", ".plt.sec", ".plt.got", ".iplt"};
    struct slot *slots = NULL;
    for (size_t i = 0; i < COUNT_OF(sections); i++)
        find_stubs(stubs, &slots, elf, sections[i]);
    read_slots(&slots, elf, ".rela.plt", functions);
    read_slots(&slots, elf, ".rela.dyn", functions);
    name_stubs(stubs, slots);
    HASH_FREE_ALL(slots);
    symbols_sort(stubs);
}
