#include "tool/profile/modules.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/stat.h>

enum { MOST_WARNINGS = 5, MOST_INLINED = 32 };

struct known_site {
    UT_hash_handle hh;
    struct site site;
};

struct module {
    UT_hash_handle hh;
    struct known_site *sites;
    struct image *image;
    struct symbols kernel_symbols;
    bool opened;
    struct build_id id; /* with path, the key */
    char path[];
};

struct module *modules_find(struct modules *modules, const char *path, const struct build_id *id,
                            uint64_t recorded_unix_ns)
{
    size_t path_size = strlen(path) + 1;
    struct module *module = must_alloc(1, sizeof *module + path_size), *known;
    memcpy(module->path, path, path_size);
    if (id) {
        module->id.size = MIN_OF(id->size, BUILD_ID_MAX);
        memcpy(module->id.bytes, id->bytes, module->id.size);
    } else { /* each recording has its own verdict on the file's age */
        struct stat status;
        module->id.reserved[0] =
            stat(path, &status) == 0 &&
            (uint64_t)status.st_mtim.tv_sec * NS_PER_S + (uint64_t)status.st_mtim.tv_nsec >
                recorded_unix_ns;
    }
    unsigned key_size = (unsigned)(sizeof module->id + path_size);
    HASH_FIND(hh, modules->table, &module->id, key_size, known);
    if (known) {
        free(module);
        return known;
    }
    HASH_ADD(hh, modules->table, id, key_size, module);
    return module;
}

/* The sampled process had the same one, if its build id says so. */
static int open_own_vdso(void)
{
    const Elf64_Ehdr *header = (const void *)getauxval(AT_SYSINFO_EHDR);
    FILE *copy = header ? tmpfile() : NULL;
    if (!copy)
        return -1;
    fwrite(header, header->e_shoff + (size_t)header->e_shnum * header->e_shentsize, 1, copy);
    int fd = fcntl(fileno(copy), F_DUPFD_CLOEXEC, 0);
    fclose(copy);
    return fd;
}

static int open_regular(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return -1;
    errno = ENOEXEC;
    return S_ISREG(status.st_mode) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
}

/* Returns what is wrong, or NULL. */
static const char *try_file(struct modules *modules, struct module *module, const char *path)
{
    const char *changed = "it has changed since it was sampled. Sample again, or put the old one "
                          "into the folder that --debug-dir names";
    const char *problem = "it is no ELF file";
    int fd = strcmp(path, "[vdso]") == 0 ? open_own_vdso() : open_regular(path);
    if (fd < 0)
        return strerror(errno);
    if (!(module->image = image_open(fd, path, modules->request->debug_folder, &problem)))
        return problem;
    struct build_id id;
    bool is_newer = module->id.reserved[0] && path == module->path;
    if (module->id.size
            ? image_build_id(module->image, &id) && memcmp(&id, &module->id, sizeof id) == 0
            : !is_newer)
        return NULL;
    image_close(module->image);
    module->image = NULL;
    return changed;
}

static void open_module(struct modules *modules, struct module *module)
{
    const struct profile_request *request = modules->request;
    module->opened = true;
    const char *problem = try_file(modules, module, module->path);
    if (problem && modules->root) {
        char *own = must_format("%s%s", modules->root, module->path);
        problem = try_file(modules, module, own);
        free(own);
    }
    if (problem && request->debug_folder) {
        char *copy = must_format("%s/%s", request->debug_folder, base_name(module->path));
        problem = try_file(modules, module, copy) ? problem : NULL;
        free(copy);
    }
    if (!problem || !modules->remarks || module->path[0] != '/' ||
        modules->warnings >= MOST_WARNINGS)
        return;
    remarks_add(modules->remarks, "no symbols for %s: %s", module->path, problem);
    modules->warnings += strstr(problem, "libdw") ? MOST_WARNINGS : 1;
}

struct image *module_image(struct modules *modules, struct module *module)
{
    if (!module->opened)
        open_module(modules, module);
    return module->image;
}

static const struct frame *line_frame(struct tree *tree, struct image *image, uint64_t address)
{
    int line;
    const char *source = image_line(image, address, &line);
    if (!source)
        return NULL;
    char *name = must_format("%s:%d", base_name(source), line);
    const struct frame *frame = tree_frame(tree, FRAME_LINE, name, source);
    free(name);
    return frame;
}

static const struct frame **inlined_frames(struct tree *tree, const struct module *module,
                                           uint64_t address)
{
    const char *names[MOST_INLINED];
    size_t count = image_inlined(module->image, address, names, COUNT_OF(names));
    const struct frame **frames = count ? must_alloc(count + 1, sizeof *frames) : NULL;
    for (size_t i = 0; i < count; i++) {
        char *name = symbol_demangle(names[i]);
        frames[i] = tree_frame(tree, FRAME_NATIVE, name, base_name(module->path));
        free(name);
    }
    return frames;
}

struct put_off {
    UT_hash_handle hh;           /* keyed by its frame */
    const struct module *module; /* until it is read */
    uint64_t address;
    const struct frame **inlined;
};

static const struct frame **put_off_inlined(struct modules *modules, const struct module *module,
                                            uint64_t address)
{
    char name[24];
    snprintf(name, sizeof name, "%u", HASH_COUNT(modules->put_off));
    const struct frame **frames = must_alloc(2, sizeof *frames);
    *frames = tree_frame(modules->tree, FRAME_PUT_OFF, name, base_name(module->path));
    struct put_off *entry = HASH_GET(modules->put_off, frames, sizeof *frames);
    entry->module = module;
    entry->address = address;
    return frames;
}

const struct frame **modules_inlined(struct modules *modules, const struct frame *put_off)
{
    struct put_off *entry = HASH_GET(modules->put_off, &put_off, sizeof put_off);
    if (entry->module)
        entry->inlined = inlined_frames(modules->tree, entry->module, entry->address);
    entry->module = NULL;
    return entry->inlined;
}

static struct site describe(struct modules *modules, struct module *module, uint64_t address)
{
    struct site site = {0};
    struct image *image = module_image(modules, module);
    const char *file = base_name(module->path), *function = NULL;
    if (image && image_address_of(image, address, &address)) {
        function = image_function(image, address);
        if (!modules->request->leaves_only || !function)
            site.rule = image_unwind_rule(image, address);
        if (modules->request->lines) {
            site.line = line_frame(modules->tree, image, address);
            site.inlined = inlined_frames(modules->tree, module, address);
        } else if (modules->request->puts_off_inlined) {
            site.inlined = put_off_inlined(modules, module, address);
        }
        site.into_function = site.rule ? address - image_function_start(image, address) : 0;
        if (!function) /* so that a function without a name is still one frame */
            address -= site.into_function;
    }
    char *name = function ? symbol_demangle(function) : must_format("%s+0x%" PRIx64, file, address);
    site.frame = tree_frame(modules->tree, FRAME_NATIVE, name, file);
    free(name);
    return site;
}

const struct site *module_site(struct modules *modules, struct module *module, uint64_t offset)
{
    struct known_site *known = HASH_GET(module->sites, &offset, sizeof offset);
    if (known->site.frame)
        return &known->site;
    if (module == modules->kernel) {
        const char *name = symbols_find(&module->kernel_symbols, offset);
        known->site.frame = tree_frame(modules->tree, FRAME_KERNEL, name ? name : "[kernel]", "");
    } else {
        known->site = describe(modules, module, offset);
    }

    return &known->site;
}

const struct frame *modules_kernel_frame(struct modules *modules, uint64_t address, bool same_boot)
{
    if (!modules->kernel)
        modules->kernel = modules_find(modules, "[kernel]", &(struct build_id){0}, 0);
    if (same_boot && !modules->kernel->kernel_symbols.text)
        symbols_read_kernel(&modules->kernel->kernel_symbols);
    modules->kernel->opened = true;
    return module_site(modules, modules->kernel, same_boot ? address : 0)->frame;
}

void modules_free(struct modules *modules)
{
    for (struct module *module = modules->table; module; module = module->hh.next) {
        for (struct known_site *known = module->sites; known; known = known->hh.next) {
            free(known->site.rule);
            free(known->site.inlined);
        }
        HASH_FREE_ALL(module->sites);
        image_close(module->image);
        symbols_free(&module->kernel_symbols);
    }
    for (struct put_off *entry = modules->put_off; entry; entry = entry->hh.next)
        free(entry->inlined);
    HASH_FREE_ALL(modules->put_off);
    HASH_FREE_ALL(modules->table);
}
