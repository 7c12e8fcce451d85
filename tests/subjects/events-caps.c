/* events-caps MASK COMMAND...: run by root, runs the command with only these capabilities. */
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    if (argc < 3)
        return 2;
    unsigned long kept = strtoul(argv[1], NULL, 0);
    for (int capability = 0; capability < 64; capability++)
        if (!(kept >> capability & 1))
            prctl(PR_CAPBSET_DROP, capability);
    execvp(argv[2], argv + 2);
    return 126;
}
