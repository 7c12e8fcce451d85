/* spelling.c: symbols' names as people read them. */
#include "tool/profile/symbols.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#include "events/scan.h"
#include "sys/text.h"
#include "tool/base/fortran.h"
#include "tool/base/message.h"

#ifdef HAS_LIBIBERTY
#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>

/* The library stops at 1,024 characters by default. It takes some 100 bytes of stack for each. */
enum { LONGEST_MANGLED = 16 * 1024 };

static char *demangle(const char *name)
{
    char *plain = rust_demangle(name, 0); /* first, since its older names are valid C++ too */
    int unlimited = strlen(name) <= LONGEST_MANGLED ? DMGL_NO_RECURSE_LIMIT : 0;
    return plain ? plain : cplus_demangle_v3(name, DMGL_PARAMS | DMGL_ANSI | unlimited);
}
#else
static char *demangle(const char *name)
{
    static char *(*of_cxx)(const char *, char *, size_t *, int *);
    static bool tried;
    if (!after_prefix(name, "_Z"))
        return NULL;
    if (!tried) {
        tried = true;
        void *library = dlopen("libstdc++.so.6", RTLD_LAZY);
        of_cxx = library ? dlsym(library, "__cxa_demangle") : NULL;
    }
    return of_cxx ? of_cxx(name, NULL, NULL, NULL) : NULL;
}
#endif

char *symbol_demangle(const char *name)
{
    /* An ELF name may end in a version. */
    size_t length = *name ? 1 + strcspn(name + 1, "@") : 0;
    char *bare = must_format("%.*s", (int)length, name), *plain = demangle(bare);
    if (!plain)
        plain = fortran_demangle(bare);
    char *whole = must_format("%s%s", plain ? plain : bare,
                              strcmp(name + length, STUB_ENDING) == 0 ? STUB_ENDING : "");
    free(plain);
    free(bare);
    return whole;
}

static bool is_of_a_script(const char *name)
{
    return list_has_match("py::*.py,py::*:<*>,JS:*,LazyCompile:*,Function:^*,Function:~*", name);
}

/* Node writes "JS:*f /folder/app.js:3:9", and Python "py::f:/folder/app.py". */
static char *without_folder(const char *name)
{
    const char *slash = strchr(name, '/');
    if (!slash)
        return must_format("%s", name);
    const char *space = memrchr(name, ' ', (size_t)(slash - name)); /* before a file: or node: */
    return must_format("%.*s%s", (int)((space ? space + 1 : slash) - name), name, base_name(slash));
}

/* As a word of its own, which a package called operators is not. */
static bool is_an_operator(const char *name)
{
    for (const char *at = name; (at = strstr(at, "operator")); at++)
        if ((at == name || strchr(": ", at[-1])) &&
            strchr(" ()[<>=!+-*/%&|^~,\"", at[strlen("operator")]))
            return true;
    return false;
}

static void cut_clone_suffix(char *name)
{
    static const char *const clones[] = {".constprop.", ".isra.",     ".part.",
                                         ".cold",       ".lto_priv.", ".llvm."};
    for (size_t i = 0; i < COUNT_OF(clones); i++) {
        char *suffix = strstr(name, clones[i]);
        if (suffix)
            *suffix = '\0';
    }
}

char *symbol_shortened(const char *name)
{
    if (is_of_a_script(name))
        return without_folder(name);
    char *shortened = must_format("%s", name), *to = shortened;
    /* These brackets are part of the name: Rust's <T as Trait>::f, and Go's pkg.(*T).f. */
    if (is_an_operator(name) || *name == '<' || strstr(name, ".("))
        return shortened;
    int depth = 0;
    for (const char *at = name; *at; at++) {
        const char *rest = after_prefix(at, "(anonymous namespace)::");
        if (depth == 0 && rest) {
            at = rest - 1;
            continue;
        }
        if (depth == 0 && (after_prefix(at, ".<init>") || after_prefix(at, ".<clinit>"))) {
            to = mempcpy(to, at, strcspn(at, ">") + 1); /* Java's constructors */
            break;
        }
        bool closes = depth > 0 && strchr(">)", *at);
        if (closes)
            depth--;
        else if (strchr("<(", *at))
            depth++;
        /* The arguments end the name, unless a lambda or a local class follows them. */
        if (closes && depth == 0 && *at == ')' && at[1] != ':' && at[1] != '#')
            break;
        if (depth == 0 && *at == ' ') /* all before was the return type */
            to = shortened;
        else if (depth == 0 && !closes)
            *to++ = *at;
    }
    *to = '\0';
    if (to - shortened > 2 && strcmp(to - 2, "::") == 0) /* of Rust's f::<T> */
        to[-2] = '\0';
    cut_clone_suffix(shortened);
    if (!*shortened) /* as of the JVM's "StubRoutines (1)" */
        strcpy(shortened, name);
    return shortened;
}

char *symbol_fitted(const char *name, size_t width)
{
    if (strlen(name) <= width)
        return must_format("%s", name);
    char *shortened = symbol_shortened(name);
    const char *rest = shortened, *dots = "";
    while (!is_of_a_script(name) && strlen(dots) + strlen(rest) > width) {
        const char *mark = strpbrk(rest, ".:(");
        if (!mark || *mark == '(')
            break;
        rest = mark + strspn(mark, ".:");
        dots = "...";
    }
    char *fitted = must_format("%s%s", dots, rest);
    free(shortened);
    return fitted;
}

char *routine_name(const char *routine, const char *entry)
{
    if (!*routine)
        return must_format("%s", entry);
    char *whole = symbol_demangle(routine), *name = symbol_shortened(whole);
    free(whole);
    return name;
}
