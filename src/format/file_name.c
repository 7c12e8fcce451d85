#include "format/file_name.h"

#include <ctype.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "format/path.h"

/* These two shorten a name by what it ends with, or else leave it as it is. */
static bool take_ending(char *name, const char *ending, size_t length)
{
    char *end = name + growth(length, strlen(name));
    bool has_it = strlen(end) == length && strncmp(end, ending, length) == 0;
    if (has_it)
        *end = '\0';
    return has_it;
}

#define TAKE(name, ending) take_ending(name, ending, strlen(ending))

static bool take_number(char *name, const char *prefix)
{
    size_t length = strlen(name), digits = length;
    while (digits > 0 && isdigit((unsigned char)name[digits - 1]))
        digits--;
    char *start = name + growth(strlen(prefix), digits);
    bool has_it = digits < length && after_prefix(start, prefix) == name + digits;
    if (has_it)
        *start = '\0';
    return has_it;
}

/* Leaves the stem of the report that the file lies beside. */
static bool take_kind(char *name, struct file_role *file)
{
    file->scope = SCOPE_THREAD;
    if (TAKE(name, OUTCOME_ENDING))
        file->kind = FILE_OUTCOME;
    else if (TAKE(name, TRACE_ENDING))
        file->kind = FILE_TRACE;
    else if (TAKE(name, SAMPLES_ENDING))
        file->kind = FILE_SAMPLES;
    else if (TAKE(name, JIT_MAP_ENDING))
        file->kind = FILE_JIT_MAP;
    else
        file->kind = FILE_ROWS;
    if (file->kind & (FILE_TRACE | FILE_SAMPLES | FILE_JIT_MAP)) {
        take_number(name, "-");
        return take_number(name, ".");
    }
    size_t stem = path_stem_length(name); /* it takes .csv in any letter case */
    bool is_csv = name[stem];
    if (file->kind == FILE_ROWS)
        name[stem] = '\0';
    return file->kind == FILE_OUTCOME || is_csv;
}

static bool take_scope(char *name, struct file_role *file)
{
    for (file->scope = SCOPE_REGION; file->scope < SCOPE_COUNT; file->scope++) {
        const char *suffix = scope_table[file->scope].file_suffix;
        if (take_ending(name, suffix, path_stem_length(suffix)))
            return true;
    }
    return false;
}

const char *file_name_packer(const char *name)
{
    static const char packers[][2][6] = {
        {".gz", "gzip"}, {".xz", "xz"}, {".zst", "zstd"}, {".bz2", "bzip2"}};
    for (size_t i = 0; i < COUNT_OF(packers); i++)
        if (strcmp(name + path_extension_start(name), packers[i][0]) == 0)
            return packers[i][1];
    return NULL;
}

size_t file_name_live_length(const char *name)
{
    size_t whole = strlen(name), end = file_name_packer(name) ? path_extension_start(name) : whole;
    size_t live = end;
    while (live > 0 && strchr("0123456789-_.", name[live - 1]))
        live--;
    size_t digits = live < end ? strspn(name + live + 1, "0123456789") : 0;
    bool is_rotated =
        digits >= ROTATION_DATE_DIGITS || (name[live] == '.' && live + 1 + digits == end);
    if (!digits || !is_rotated)
        return whole;
    char stem[NAME_MAX + 1];
    struct file_role role;
    snprintf(stem, sizeof stem, "%.*s", (int)(name + live - base_name(name)), base_name(name));
    return take_kind(stem, &role) && role.kind != FILE_OUTCOME ? live : whole;
}

bool file_name_is_piece(const char *name)
{
    return name[file_name_live_length(name)];
}

bool file_name_read(const char *name, struct file_role *file)
{
    char stem[NAME_MAX + 1];
    snprintf(stem, sizeof stem, "%.*s", (int)file_name_live_length(name), name);
    return take_kind(stem, file) ||
           (file->kind == FILE_ROWS && strcasecmp(name + path_extension_start(name), ".tsv") == 0);
}

static bool stem_belongs(const char *stem, const char *report, bool numbered,
                         struct file_role *file)
{
    char own[NAME_MAX + 1], base[2 * NAME_MAX + 1];
    size_t extension = path_extension_start(report);
    snprintf(own, sizeof own, "%s", stem);
    snprintf(base, sizeof base, "%.*s", (int)extension, report);
    if ((numbered && !take_number(own, ".")) ||
        !take_ending(own, report + extension, path_stem_length(report) - extension))
        return false;
    file->kinship = numbered ? KIN_NUMBERED : KIN_OWN;
    if (fnmatch(base, own, 0) == 0)
        return true;
    file->kinship = numbered ? KIN_NUMBERED : KIN_RANK;
    return take_number(own, ".r") && fnmatch(base, own, 0) == 0;
}

static bool live_name_belongs(const char *name, const char *report, struct file_role *file)
{
    char stem[NAME_MAX + 1], side_stem[NAME_MAX + 1];
    snprintf(stem, sizeof stem, "%s", name);
    bool has_ending = take_kind(stem, file), report_is_csv = report[path_stem_length(report)];
    if (!has_ending) {
        file->kind = FILE_ROWS;
        return !report_is_csv && stem_belongs(name, report, false, file);
    }
    strcpy(side_stem, stem);
    bool has_moved = take_number(side_stem, "."); /* to NAME.regions.1.csv */
    if (file->kind == FILE_ROWS && take_scope(side_stem, file) &&
        (stem_belongs(side_stem, report, false, file) ||
         stem_belongs(side_stem, report, true, file))) {
        if (has_moved)
            file->kinship = KIN_NUMBERED;
        return true;
    }
    file->scope = SCOPE_THREAD;
    return ((report_is_csv || file->kind != FILE_ROWS) &&
            stem_belongs(stem, report, false, file)) ||
           stem_belongs(stem, report, true, file);
}

bool file_name_belongs(const char *name, const char *report, struct file_role *file)
{
    if (live_name_belongs(name, report, file))
        return true;
    char live[NAME_MAX + 1];
    size_t length = file_name_live_length(name);
    snprintf(live, sizeof live, "%.*s", (int)length, name);
    if (!name[length] || !live_name_belongs(live, report, file))
        return false;
    file->kinship = MAX_OF(file->kinship, KIN_ROTATED);
    return true;
}
