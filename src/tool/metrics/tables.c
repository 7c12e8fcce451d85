/* tables.c: finding this CPU's tables, and loading them. */
#include "tool/metrics/tables.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <regex.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "events/core_kind.h"
#include "sys/env.h"
#include "sys/file.h"
#include "tool/base/cpuinfo.h"
#include "tool/base/message.h"
#include "tool/base/names.h"

#define ARM_VERSION_BITS UINT64_C(0xf0000f) /* a MIDR's variant and revision */

enum { FILE_SIZE_MAX = 64 << 20, MAP_LINE_MAX = 1024 };

const char *entry_text(json_t *entry, const char *key)
{
    const char *text = json_string_value(json_object_get(entry, key));
    return text ? text : "";
}

static char *in_small_letters(struct span name)
{
    char *small = must_format("%.*s", SPAN_ARGUMENTS(name));
    for (char *letter = small; *letter; letter++)
        *letter = (char)tolower((unsigned char)*letter);
    return small;
}

json_t *tables_find(json_t *entries, struct span name)
{
    char *key = in_small_letters(name);
    json_t *found = json_object_get(entries, key);
    free(key);
    return found;
}

bool pmu_is_of_cores(const char *name)
{
    return list_has_match("cpu,cpu_core,cpu_atom,cpu_lowpower,default_core,armv?_*", name);
}

static long cpuinfo_number(const char *key)
{
    char *value = cpuinfo_value(key);
    long number = value ? strtol(value, NULL, 10) : -1;
    free(value);
    return number;
}

/* NULL if the CPU is of no kind that the tables have. */
static char *cpu_id_text(const char *sysfs)
{
    const char *chosen = env_get("PERF_CPUID");
    if (chosen && *chosen)
        return must_format("%s", chosen);
    struct cpu_id id = cpu_id_here(sysfs);
    if (id.maker == MAKER_UNKNOWN)
        return NULL;
    if (id.maker == MAKER_ARM)
        return must_format("0x%016" PRIx64, id.midr);
    char *text =
        must_format("%s-%" PRIu64 "-%" PRIX64,
                    id.maker == MAKER_INTEL ? "GenuineIntel" : "AuthenticAMD", id.family, id.model);
    /* Only /proc has the stepping, and the sysfs may be another machine's. */
    if (cpuinfo_number("cpu family") == (long)id.family &&
        cpuinfo_number("model") == (long)id.model)
        must_append(&text, "-", "%lX", cpuinfo_number("stepping"));
    return text;
}

static bool is_arm(const struct tables *tables)
{
    return after_prefix(tables->cpu_id, "0x");
}

bool tables_suit(const struct tables *tables, const char *pattern)
{
    if (is_arm(tables)) { /* the same core, in that version or a later one */
        uint64_t own = strtoull(tables->cpu_id, NULL, 16), named = strtoull(pattern, NULL, 16);
        return (own & ~ARM_VERSION_BITS) == (named & ~ARM_VERSION_BITS) && own >= named;
    }
    regex_t compiled;
    char *with_any_stepping = must_format("^(%s)(-[0-9A-F]+)?$", pattern);
    /* A count in braces can make the compiled form huge, and no table needs one. */
    bool is_valid = !strpbrk(pattern, "{\\") &&
                    regcomp(&compiled, with_any_stepping, REG_EXTENDED | REG_NOSUB) == 0;
    bool suits = is_valid && regexec(&compiled, tables->cpu_id, 0, NULL, 0) == 0;
    if (is_valid)
        regfree(&compiled);
    free(with_any_stepping);
    return suits;
}

/* The folder with mapfile.csv, at or below the one that the user gave. NULL if there is none. */
static char *find_architecture(const struct tables *tables, const char *folder)
{
    static const char *const ways[] = {"tools/perf/pmu-events/arch/", "pmu-events/arch/", "arch/",
                                       "", NULL};
    for (size_t i = 0; i < COUNT_OF(ways); i++) {
        char *place =
            ways[i] ? must_format("%s/%s%s", folder, ways[i], is_arm(tables) ? "arm64" : "x86")
                    : must_format("%s", folder);
        char *map = must_format("%s/mapfile.csv", place);
        bool is_there = file_exists(map);
        free(map);
        if (is_there)
            return place;
        free(place);
    }
    return NULL;
}

/* Each line is PATTERN,VERSION,FOLDER,TYPE. */
static char *find_model(const struct tables *tables, const char *architecture)
{
    char *path = must_format("%s/mapfile.csv", architecture), *model = NULL, line[MAP_LINE_MAX];
    FILE *map = fopen(path, "re");
    bool has_lines = false;
    while (map && !model && fgets(line, sizeof line, map)) {
        char *rest = line, *pattern = strsep(&rest, ",");
        strsep(&rest, ",");
        char *name = strsep(&rest, ",\r\n");
        has_lines |= name != NULL;
        if (name && *pattern != '#' && tables_suit(tables, pattern))
            model = must_format("%s/%s", architecture, name);
    }
    if (!map)
        complain("--tables: cannot read %s: %s", path, error_text(errno));
    else if (!has_lines)
        complain("--tables: %s has no line of the form ID,VERSION,FOLDER,TYPE", path);
    else if (!model)
        complain("--tables: %s has no line for this CPU, %s. Take the tables of a newer Linux",
                 path, tables->cpu_id);
    if (map)
        fclose(map);
    free(path);
    return model;
}

/* Adds the entries of a file to an array. False after a complaint. */
static bool load_file(const char *path, json_t *entries)
{
    struct stat status;
    json_error_t error = {.text = "it is not a regular file of up to 64 MiB"};
    bool is_usable =
        stat(path, &status) == 0 && S_ISREG(status.st_mode) && status.st_size <= FILE_SIZE_MAX;
    json_t *content = is_usable ? json_load_file(path, 0, &error) : NULL;
    if (!content && error.line > 0)
        complain("--tables: %s, line %d: %s", path, error.line, error.text);
    else if (!content)
        complain("--tables: %s: %s", path, error.text);
    json_array_extend(entries, content); /* metricgroups.json, which is no array, adds nothing */
    json_decref(content);
    return content != NULL;
}

/* NULL after a complaint. */
static json_t *load_folder(const char *folder)
{
    struct names files = {0};
    int status = folder_visit(folder, names_add, &files);
    if (status < 0)
        complain("--tables: cannot read %s: %s", folder, error_text(-status));
    names_sort(&files);
    json_t *entries = json_array();
    bool fine = status >= 0;
    for (size_t i = 0; i < files.count && fine; i++) {
        char *path = must_format("%s/%s", folder, files.items[i]);
        fine = !list_has_match("*.json", files.items[i]) || *files.items[i] == '.' ||
               load_file(path, entries);
        free(path);
    }
    names_free(&files);
    if (!fine)
        json_decref(entries);
    return fine ? entries : NULL;
}

static const char *name_of(json_t *entry)
{
    return entry_text(entry, *entry_text(entry, "MetricName") ? "MetricName" : "EventName");
}

/* A hybrid CPU whose E-cores are off has one PMU, named cpu. NULL leaves an entry out. */
static const char *pmu_of(const struct tables *tables, json_t *entry)
{
    const char *unit = entry_text(entry, "Unit");
    if (!*unit || strcmp(unit, "default_core") == 0)
        return "cpu";
    if (!pmu_is_of_cores(unit))
        return unit;
    for (int core = 0; core < tables->cores.count && tables->cores.count > 1; core++)
        if (strcmp(unit, tables->cores.pmus[core].name) == 0)
            return unit;
    return list_has_match("cpu,cpu_core", unit) ? "cpu" : NULL;
}

static void file_entry(json_t *entries, json_t *entry, const char *pmu)
{
    char *key = in_small_letters(span_of(name_of(entry)));
    if (!json_object_get(entries, key))
        json_object_set_new(entries, key, json_object());
    json_object_set(json_object_get(entries, key), pmu, entry);
    json_object_set_new(entry, "Unit", json_string(pmu));
    free(key);
}

/* An entry may take all that it lacks from one that the architecture defines. */
static void file_entries(struct tables *tables, json_t *common, json_t *own)
{
    json_t *standard = json_object(), *entry;
    size_t index;
    json_array_foreach(common, index, entry) {
        if (*name_of(entry))
            file_entry(standard, entry, "cpu");
    }
    json_array_foreach(own, index, entry) {
        json_t *model = tables_find(standard, span_of(entry_text(entry, "ArchStdEvent")));
        json_object_update_missing(entry, json_object_get(model, "cpu"));
        const char *pmu = pmu_of(tables, entry);
        if (pmu && *name_of(entry))
            file_entry(*entry_text(entry, "MetricExpr") ? tables->metrics : tables->events, entry,
                       pmu);
    }
    json_decref(standard);
}

static bool load(struct tables *tables, const char *folder)
{
    if (!tables->cpu_id) {
        complain(
            "--tables: cannot tell which CPU this is. Set PERF_CPUID to its id in mapfile.csv");
        return false;
    }
    char *architecture = find_architecture(tables, folder);
    if (!architecture) {
        complain(
            "--tables: found no mapfile.csv for this CPU's architecture in %s. Give the folder "
            "tools/perf/pmu-events of Linux's source",
            folder);
        return false;
    }
    tables->folder = find_model(tables, architecture);
    json_t *own = tables->folder ? load_folder(tables->folder) : NULL;
    json_t *common = own ? load_folder(architecture) : NULL;
    if (common)
        file_entries(tables, common, own);
    json_decref(own);
    json_decref(common);
    free(architecture);
    return common != NULL;
}

struct tables *tables_open(const char *folder, const char *sysfs)
{
    struct tables *tables = must_alloc(1, sizeof *tables);
    *tables = (struct tables){.cpu_id = cpu_id_text(sysfs),
                              .sysfs = sysfs,
                              .events = json_object(),
                              .metrics = json_object()};
    core_pmus_find(&tables->cores, sysfs);
    if (load(tables, folder))
        return tables;
    tables_close(tables);
    return NULL;
}

void tables_close(struct tables *tables)
{
    if (!tables)
        return;
    json_decref(tables->events);
    json_decref(tables->metrics);
    free(tables->cpu_id);
    free(tables->folder);
    free(tables);
}
