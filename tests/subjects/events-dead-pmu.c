/* Runs a command as on a hypervisor whose counters open and stay at 0: each hardware event that
 * its main thread opens becomes the kernel's dummy event. */
#include <linux/perf_event.h>
#include <signal.h>
#include <stddef.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static void replace_hardware_event(pid_t child)
{
    struct __ptrace_syscall_info call = {0};
    ptrace(PTRACE_GET_SYSCALL_INFO, child, sizeof call, &call);
    if (call.op != PTRACE_SYSCALL_INFO_ENTRY || call.entry.nr != SYS_perf_event_open ||
        !call.entry.args[0])
        return;
    char *attr = (char *)call.entry.args[0];
    unsigned long type_and_size = ptrace(PTRACE_PEEKDATA, child, attr, NULL);
    unsigned type = (unsigned)type_and_size;
    if (type != PERF_TYPE_HARDWARE && type != PERF_TYPE_HW_CACHE && type != PERF_TYPE_RAW)
        return;
    ptrace(PTRACE_POKEDATA, child, attr, type_and_size - type + PERF_TYPE_SOFTWARE);
    ptrace(PTRACE_POKEDATA, child, attr + offsetof(struct perf_event_attr, config),
           (long)PERF_COUNT_SW_DUMMY);
}

int main(int argc, char **argv)
{
    pid_t child = argc > 1 ? fork() : -1;
    if (child == 0) {
        if (ptrace(PTRACE_TRACEME, 0, NULL, NULL) == 0)
            execvp(argv[1], argv + 1);
        _exit(126);
    }
    int status = 0;
    while (waitpid(child, &status, 0) == child && WIFSTOPPED(status)) {
        int signal = WSTOPSIG(status) & 0x7f;
        ptrace(PTRACE_SETOPTIONS, child, NULL, (long)PTRACE_O_TRACESYSGOOD);
        replace_hardware_event(child);
        ptrace(PTRACE_SYSCALL, child, NULL, (long)(signal == SIGTRAP ? 0 : signal));
    }
    return WIFEXITED(status) ? WEXITSTATUS(status) : 125;
}
