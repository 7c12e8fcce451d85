#include "tool/watch/roster.h"

#include <stdlib.h>
#include <unistd.h>

#include "tool/base/witness.h"

struct member *roster_find(const struct roster *roster, pid_t pid)
{
    struct member *member;
    HASH_FIND_INT(roster->members, &pid, member);
    return member;
}

static struct member *add(struct roster *roster, pid_t pid, const struct thread_stat *stat)
{
    const struct member *parent = roster_find(roster, stat->parent);
    struct member *member = member_create(roster->watch, pid, stat);
    member->may_have_had_shim = parent ? parent->may_have_had_shim : roster->may_have_shim;
    if (parent)
        member->identity.placement = parent->identity.placement;
    HASH_ADD_INT(roster->members, pid, member);
    return member;
}

struct member *roster_add(struct roster *roster, pid_t pid)
{
    struct member *member = roster_find(roster, pid);
    struct thread_stat stat;
    if (!member && thread_stat_from_proc(&stat, pid, pid))
        member = add(roster, pid, &stat);
    return member;
}

void roster_look_after(struct roster *roster, pid_t id)
{
    roster->newest_ids[0] = roster->newest_ids[1] = id;
}

static bool passes_on_membership(const struct roster *roster, pid_t parent)
{
    char name[THREAD_NAME_SIZE] = "";
    if (!roster_find(roster, parent))
        return parent == getpid() && !roster->watch->is_attached;
    thread_name_from_proc(name, parent, parent);
    return roster->watch->is_attached || !name_is_of_pcrun(name);
}

/* An id is given out a moment before its process shows, so each is looked for twice. */
bool roster_discover(struct roster *roster)
{
    pid_t newest = proc_newest_id(), after = roster->newest_ids[1];
    roster->newest_ids[1] = roster->newest_ids[0];
    roster->newest_ids[0] = newest;
    if (!roster->watch->follows_children || (newest && newest == after))
        return false;
    struct ids pids = proc_list_processes(after, newest);
    size_t count_before = HASH_COUNT(roster->members);
    for (const pid_t *pid = pids.list; pid < pids.list + pids.count; pid++) {
        struct thread_stat stat;
        if (!roster_find(roster, *pid) && *pid != witness_pid() && *pid != getpid() &&
            thread_stat_from_proc(&stat, *pid, *pid) && passes_on_membership(roster, stat.parent))
            add(roster, *pid, &stat);
    }
    free(pids.list);
    return HASH_COUNT(roster->members) > count_before;
}

static void finish(struct roster *roster, struct member *member, bool is_detached)
{
    HASH_DEL(roster->members, member);
    roster->gone_cpu_ns += member->cpu_ns - member->cpu_before_ns;
    member_finish(member, &roster->unreported, is_detached);
}

void roster_scan(struct roster *roster)
{
    struct member *member, *next;
    HASH_ITER(hh, roster->members, member, next)
        if (!member_scan(member))
            finish(roster, member, false);
}

void roster_tick(struct roster *roster, uint64_t now_ns)
{
    for (struct member *member = roster->members; member; member = member->hh.next)
        member_tick(member, now_ns);
}

void roster_detach(struct roster *roster)
{
    while (roster->members)
        finish(roster, roster->members, true);
}

struct ids roster_list_living(const struct roster *roster)
{
    struct ids pids = {0};
    for (struct member *member = roster->members; member; member = member->hh.next)
        if (!member->is_over)
            APPEND_TO(pids.list, pids.count) = member->pid;
    return pids;
}

size_t roster_count_left_out(const struct roster *roster, pid_t parent)
{
    size_t count = 0;
    struct ids pids = proc_list_processes(0, 0);
    for (const pid_t *pid = pids.list; pid < pids.list + pids.count; pid++) {
        struct thread_stat stat;
        if (!roster_find(roster, *pid) && *pid != getpid() &&
            thread_stat_from_proc(&stat, *pid, *pid) && stat.parent == parent &&
            !thread_stat_is_over(&stat))
            count++;
    }
    free(pids.list);
    return count;
}

bool roster_has_ancestor_of(const struct roster *roster, pid_t pid)
{
    for (struct thread_stat stat; pid > 1 && thread_stat_from_proc(&stat, pid, pid);) {
        pid = stat.parent;
        if (pid == getpid() || roster_find(roster, pid))
            return true;
    }
    return false;
}

uint64_t roster_cpu_ns(const struct roster *roster)
{
    uint64_t cpu_ns = roster->gone_cpu_ns;
    for (struct member *member = roster->members; member; member = member->hh.next)
        cpu_ns += member->cpu_ns - member->cpu_before_ns;
    return cpu_ns;
}
