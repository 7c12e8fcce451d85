#include "tool/watch/machine.h"

#include <pwd.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "tool/base/cpuinfo.h"
#include "tool/base/message.h"

void machine_describe(struct outcome *outcome)
{
    static struct utsname system;
    const struct passwd *user = getpwuid(geteuid());
    outcome->user = user ? must_format("%s", user->pw_name) : must_format("%u", geteuid());
    outcome->cpu_model = cpuinfo_model();
    outcome->kernel = uname(&system) == 0 ? system.release : NULL;
    outcome->version = PCSHIM_VERSION;
}
