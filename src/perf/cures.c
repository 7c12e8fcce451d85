#include "perf/cures.h"

#include <string.h>

#include "sys/env.h"
#include "sys/file.h"
#include "sys/syscall.h"

enum container { NO_CONTAINER, DOCKER, PODMAN, KUBERNETES, OTHER_CONTAINER };

static enum container container_here(void)
{
    const char *runtime = env_get("container"); /* systemd's convention */
    if (env_get("KUBERNETES_SERVICE_HOST"))
        return KUBERNETES;
    if (env_get("SINGULARITY_CONTAINER")) /* which Apptainer sets too */
        return OTHER_CONTAINER;
    if ((runtime && strcmp(runtime, "podman") == 0) || file_exists("/run/.containerenv"))
        return PODMAN;
    if ((runtime && strcmp(runtime, "docker") == 0) || file_exists("/.dockerenv"))
        return DOCKER;
    return runtime ? OTHER_CONTAINER : NO_CONTAINER;
}

bool in_container(void)
{
    return container_here() != NO_CONTAINER;
}

const char *cure_run_on_host(void)
{
    enum container container = container_here();
    if (container == NO_CONTAINER)
        return "Run:";
    return container == KUBERNETES ? "On the node, run:" : "On the host, run:";
}

const char *cure_add_perfmon(void)
{
    switch (container_here()) {
    case DOCKER:
        return "Start the container with --cap-add PERFMON (before Docker 23: SYS_ADMIN)";
    case PODMAN:
        return "Start the container with --cap-add PERFMON (in an older Podman, SYS_ADMIN too)";
    case KUBERNETES:
        return "Add PERFMON to the container's securityContext.capabilities.add";
    default:
        return NULL;
    }
}

void cure_install(enum library library, struct text *out)
{
    static const struct {
        char program[16], packages[2][16];
    } managers[] = {
        {"/usr/bin/apt", {"libpfm4", "libdw1"}},
        {"/usr/bin/dnf", {"libpfm", "elfutils-libs"}},
        {"/usr/bin/yum", {"libpfm", "elfutils-libs"}},
        {"/usr/bin/zypper", {"libpfm4", "libdw1"}},
    };
    const char *sudo = sys_call(SYS_geteuid) == 0 ? "" : "sudo "; /* few images have it */
    for (size_t i = 0; i < COUNT_OF(managers); i++)
        if (file_exists(managers[i].program)) {
            text_format(out, "Run: %s%s install %s", sudo, base_name(managers[i].program),
                        managers[i].packages[library]);
            return;
        }
    text_format(out, "Install the package that has %s",
                library == LIBRARY_PFM ? "libpfm.so.4" : "libdw.so.1");
}
