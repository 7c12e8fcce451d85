#include "tool/profile/modules.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/auxv.h>

#include "tool/base/clock.h"

enum { MOST_WARNINGS = 5 };

struct known_site {
    UT_hash_handle hh;
    struct site site;
};

struct module {
    UT_hash_handle hh;
    struct known_site *sites;
    struct image *image;
    char *name; /* its file's base name; NULL until open_module has run */
    /* The rest is the key. */
    struct build_id id;
    bool is_newer; /* it has no id, and its file has changed since the recording */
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
    } else {
        struct stat status;
        module->is_newer = stat(path, &status) == 0 && modified_unix_ns(&status) > recorded_unix_ns;
    }
    unsigned key_size =
        (unsigned)(offsetof(struct module, path) - offsetof(struct module, id) + path_size);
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

static bool is_the_sampled_file(const struct module *module, const char *path)
{
    struct build_id id;
    if (module->id.size)
        return image_build_id(module->image, &id) && memcmp(&id, &module->id, sizeof id) == 0;
    return !module->is_newer || path != module->path; /* a copy's age says nothing */
}

/* Returns what is wrong, or NULL. */
static const char *try_file(struct modules *modules, struct module *module, const char *path)
{
    const char *problem = "it is no ELF file";
    int fd = strcmp(path, "[vdso]") == 0 ? open_own_vdso() : open_regular(path);
    if (fd < 0 && errno == ENOENT)
        return "it is not there. Put a copy into the folder that --debug-dir names";
    if (fd < 0)
        return strerror(errno);
    module->image = image_open(fd, path, modules->request->debug_folder, &problem);
    if (!module->image)
        return problem;
    if (is_the_sampled_file(module, path))
        return NULL;
    image_close(module->image);
    module->image = NULL;
    return "it has changed since it was sampled. Sample again, or put the old one into the folder "
           "that --debug-dir names";
}

/* Without what the kernel adds for a file that is in memory, or has been deleted. Free it. */
static char *file_name_of(const char *path)
{
    const char *in_memory = after_prefix(path, "/memfd:");
    char *name = must_format("%s", base_name(in_memory ? in_memory : path));
    char *mark = strrchr(name, ' ');
    if (mark && strcmp(mark, " (deleted)") == 0)
        *mark = '\0';
    return name;
}

static void open_module(struct modules *modules, struct module *module)
{
    const struct profile_request *request = modules->request;
    module->name = file_name_of(module->path);
    const char *problem = try_file(modules, module, module->path);
    if (problem && modules->root && (module->id.size || !modules->root_is_doubtful)) {
        char *own = must_format("%s%s", modules->root, module->path);
        if (!try_file(modules, module, own))
            problem = NULL;
        free(own);
    }
    if (problem && request->debug_folder) {
        char *copy = must_format("%s/%s", request->debug_folder, module->name);
        if (!try_file(modules, module, copy))
            problem = NULL;
        free(copy);
    }
    if (!problem || !modules->remarks || module->path[0] != '/' ||
        modules->warnings >= MOST_WARNINGS)
        return;
    remarks_add(modules->remarks, "no symbols for %s: %s", module->path, problem);
    /* A missing libdw is the same for every file, so it is said once. */
    modules->warnings += strstr(problem, "libdw") ? MOST_WARNINGS : 1;
}

struct image *module_image(struct modules *modules, struct module *module)
{
    if (!module->name)
        open_module(modules, module);
    return module->image;
}

static const struct frame *line_frame(struct tree *tree, const struct source *source)
{
    if (!source->file)
        return NULL;
    char *name = must_format("%s:%d", base_name(source->file), source->line);
    const struct frame *frame = tree_frame(tree, FRAME_LINE, name, source->file);
    free(name);
    return frame;
}

static const struct frame *function_frame(struct tree *tree, const struct module *module,
                                          const char *symbol)
{
    char *name = symbol_demangle(symbol);
    const struct frame *frame = tree_frame(tree, FRAME_NATIVE, name, module->name);
    free(name);
    return frame;
}

static const struct frame **inlined_frames(struct tree *tree, const struct module *module,
                                           const struct source *source)
{
    size_t count = source->inlined_count;
    const struct frame **frames = count ? must_alloc(count + 1, sizeof *frames) : NULL;
    for (size_t i = 0; i < count; i++)
        frames[i] = function_frame(tree, module, source->inlined[i]);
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
    *frames = tree_frame(modules->tree, FRAME_PUT_OFF, name, module->name);
    struct put_off *entry = HASH_GET(modules->put_off, frames, sizeof *frames);
    entry->module = module;
    entry->address = address;
    return frames;
}

const struct frame **modules_inlined(struct modules *modules, const struct frame *put_off)
{
    struct put_off *entry = HASH_GET(modules->put_off, &put_off, sizeof put_off);
    if (entry->module) {
        struct source source;
        image_source(entry->module->image, entry->address, &source);
        entry->inlined = inlined_frames(modules->tree, entry->module, &source);
    }
    entry->module = NULL;
    return entry->inlined;
}

static const struct frame *address_frame(struct tree *tree, const struct module *module,
                                         uint64_t address)
{
    char *name = must_format("%s+0x%" PRIx64, module->name, address);
    const struct frame *frame = tree_frame(tree, FRAME_NATIVE, name, module->name);
    free(name);
    return frame;
}

static struct site describe(struct modules *modules, struct module *module, uint64_t offset)
{
    const struct profile_request *request = modules->request;
    struct image *image = module_image(modules, module);
    uint64_t address;
    if (!image || !image_address_of(image, offset, &address))
        return (struct site){.frame = address_frame(modules->tree, module, offset)};
    struct site site = {0};
    struct source source = {0};
    const char *function = image_function(image, address);
    if (request->lines || (!function && !request->puts_off_inlined))
        image_source(image, address, &source);
    function = function ? function : source.function;
    if (!request->leaves_only || !function || after_prefix(function, PYTHON_INTERPRETER))
        site.rule = image_unwind_rule(image, address);
    if (request->lines) {
        site.line = line_frame(modules->tree, &source);
        site.inlined = inlined_frames(modules->tree, module, &source);
    } else if (request->puts_off_inlined) {
        site.inlined = put_off_inlined(modules, module, address);
    }
    site.into_function = site.rule ? address - image_function_start(image, address) : 0;
    /* A function without a name is still one frame. */
    site.frame = function ? function_frame(modules->tree, module, function)
                          : address_frame(modules->tree, module, address - site.into_function);
    if (!function && module->path[0] == '/')
        site.lack = remarks_lack(modules->remarks, "no names",
                                 "%s is stripped. Install its debug package, or use --debug-dir",
                                 module->path);
    else if (!function)
        site.lack = remarks_lack(modules->remarks, "no names", "the kernel's %s has few symbols",
                                 module->path);
    else if (request->lines && source.problem && module->path[0] == '/')
        site.lack =
            remarks_lack(modules->remarks, source.file ? "no inlined functions" : "no lines",
                         "%s %s", module->path, source.problem);
    return site;
}

static const char *why_no_kernel_name(const struct symbols *symbols, uint64_t address)
{
    if (!address)
        return "they are of another machine's kernel, or of an earlier boot";
    if (symbols->count)
        return "they are in kernel code that /proc/kallsyms does not list";
    return "/proc/kallsyms hides the kernel's from this user. See kernel.kptr_restrict";
}

static struct site describe_in_kernel(struct modules *modules, uint64_t address)
{
    const struct symbols *symbols = &modules->kernel_symbols;
    const char *name = symbols_find(symbols, address);
    struct site site = {.frame =
                            tree_frame(modules->tree, FRAME_KERNEL, name ? name : "[kernel]", "")};
    if (!name && !modules->request->leaves_only)
        site.lack =
            remarks_lack(modules->remarks, "no names", "%s", why_no_kernel_name(symbols, address));
    return site;
}

const struct site *module_site(struct modules *modules, struct module *module, uint64_t offset)
{
    struct known_site *known = HASH_GET(module->sites, &offset, sizeof offset);
    if (!known->site.frame)
        known->site = module == modules->kernel ? describe_in_kernel(modules, offset)
                                                : describe(modules, module, offset);
    return &known->site;
}

const struct site *modules_kernel_site(struct modules *modules, uint64_t address, bool same_boot)
{
    if (!modules->kernel)
        modules->kernel = modules_find(modules, "[kernel]", &(struct build_id){0}, 0);
    if (same_boot && !modules->kernel_symbols.text)
        symbols_read_kernel(&modules->kernel_symbols);
    return module_site(modules, modules->kernel, same_boot ? address : 0);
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
        free(module->name);
    }
    symbols_free(&modules->kernel_symbols);
    for (struct put_off *entry = modules->put_off; entry; entry = entry->hh.next)
        free(entry->inlined);
    HASH_FREE_ALL(modules->put_off);
    HASH_FREE_ALL(modules->table);
}
