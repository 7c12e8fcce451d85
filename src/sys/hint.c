#include "sys/hint.h"

#include "sys/env.h"
#include "sys/syscall.h"
#include "sys/text.h"

void hint_leave(const char *name, const char *value)
{
    const char *start = env_get(HINTS_VARIABLE);
    if (!start)
        return;
    char storage[1024];
    struct text path = TEXT_OVER(storage);
    text_format(&path, "%s%s", start, name);
    if (!path.overflowed)
        sys_call(SYS_symlinkat, value, AT_FDCWD, path.data);
}
