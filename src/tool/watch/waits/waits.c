#include "tool/watch/waits/waits.h"

#include <inttypes.h>

#include "sys/file.h"
#include "sys/syscall.h"
#include "tool/base/clock.h"
#include "tool/profile/live/remote.h"
#include "tool/read/pool.h"
#include "tool/watch/pace.h"
#include "tool/watch/waits/ledger.h"
#include "tool/watch/waits/sites.h"
#include "tool/watch/waits/stacks.h"

/* After a stall of the watcher's own, one glimpse must not stand for all of it. */
enum { MOST_WEIGHT_PER_USUAL = 4 };

enum { MUTEX_OWNER_OFFSET = 8 }; /* in glibc's */

struct waiter {
    struct ledger ledger;
    struct schedstat seen;
    uint64_t gap_ns; /* between the two looks before */
    struct sleeper sleeper;
    /* What it waited for at the last look. posting is NULL if it was awake. */
    struct posting *posting;
    uint64_t mutex; /* or 0 */
};

static char *remark;

void waits_begin(struct watched *thread, bool is_new)
{
    struct waiter *waiter = thread->waiter = must_alloc(1, sizeof *waiter);
    waiter->ledger.first_ns = waiter->ledger.last_ns = thread->looked_at_ns;
    waiter->ledger.is_from_start = is_new;
    if (!is_new)
        waiter->seen = (struct schedstat){thread->usage.cpu_ns, thread->usage.runqueue_ns, 0};
}

void waits_end_thread(struct watched *thread)
{
    if (thread->waiter)
        ledger_close(&thread->waiter->ledger, thread->process, &thread->identity);
    free(thread->waiter);
    thread->waiter = NULL;
}

void waits_end_program(struct member *member)
{
    stacks_close(member->stacks);
    member->stacks = NULL;
}

const char *waits_remark(void)
{
    return remark;
}

static void note_denial(const struct member *member)
{
    long scope = 0;
    struct thread_stat stat;
    if (remark)
        return;
    file_read_integer("/proc/sys/kernel/yama/ptrace_scope", &scope);
    if (member->is_foreign)
        remark = must_format("%s is a 32-bit program", member->name);
    else if (thread_stat_from_proc(&stat, member->pid, member->pid) && stat.is_hidden)
        remark = must_format("%s is another user's, or has changed its user or made itself "
                             "undumpable. Run pcrun as root",
                             member->name);
    else if (scope == 1)
        remark = must_format(
            "kernel.yama.ptrace_scope is 1. Let pcrun start the program, or run it as root");
    else if (scope > 1)
        remark = must_format("kernel.yama.ptrace_scope is %ld%s", scope,
                             scope == 2 ? ". Run pcrun as root" : "");
    else
        remark = must_format("the kernel does not let pcrun read the memory of %s", member->name);
}

/* Its pool, as near as that can be told while it runs. NULL if the process has no such thread. */
static const char *pool_of(const struct member *member, uint64_t own_tid)
{
    static char pool[POOL_NAME_SIZE];
    const struct watched *thread = member->threads;
    while (thread && (uint64_t)thread->identity.tid != own_tid)
        thread = thread->hh.next;
    if (!thread)
        return NULL;
    const char *routine = thread->waiter ? thread->waiter->ledger.routine : NULL;
    if (!thread_is_unnamed(thread->identity.name, member->name))
        pool_name(thread->identity.name, member->name, pool);
    else if (thread->tid == member->pid || routine)
        snprintf(pool, sizeof pool, "%s", thread->tid == member->pid ? MAIN_THREAD : routine);
    else
        snprintf(pool, sizeof pool, "tid %" PRIu64, own_tid);
    return pool;
}

/* A condition's futex is one of two words inside it, so only a lock gets its offset or address. */
static void name_variable(struct cause *cause, const struct member *member, uint64_t address)
{
    uint64_t offset;
    const char *variable = stacks_variable(member->stacks, address, &offset);
    if (variable && strcmp(variable, "_PyRuntime") == 0 && cause->kind != WAIT_FUTEX) {
        *cause = (struct cause){WAIT_LOCK, OBJECT_GIL};
    } else if (variable) {
        char *name = symbol_demangle(variable);
        bool has_offset = offset && cause->kind == WAIT_LOCK;
        snprintf(cause->object, sizeof cause->object, has_offset ? "%s+0x%" PRIx64 : "%s", name,
                 offset);
        free(name);
    } else if (cause->kind == WAIT_LOCK) {
        snprintf(cause->object, sizeof cause->object, "0x%" PRIx64, address);
    }
}

static void explain_futex(struct cause *cause, const struct call *call,
                          const struct stack_facts *facts, const struct member *member)
{
    const char *joined = pool_of(member, call_joined_tid(call));
    if (cause->kind == WAIT_FUTEX || facts->object)
        cause->kind = facts->kind;
    if (joined && cause->kind == WAIT_FUTEX)
        cause->kind = WAIT_JOIN;
    if (facts->object)
        snprintf(cause->object, sizeof cause->object, "%s", facts->object);
    else if (cause->kind == WAIT_JOIN)
        snprintf(cause->object, sizeof cause->object, "%s", joined ? joined : "");
    else
        name_variable(cause, member, call->arguments[0]);
}

/* Returns its stack, or NULL. */
static const struct node *explain(struct cause *cause, const struct call *call,
                                  struct member *member, struct watched *thread)
{
    struct waiter *waiter = thread->waiter;
    call_explain(cause, call, thread->pid, thread->tid);
    bool may_have_owner = call_is_futex(call) && cause->kind == WAIT_LOCK;
    waiter->mutex = may_have_owner ? call->arguments[0] : 0;
    if (!member->stacks)
        member->stacks = stacks_open(member->pid, member->born_ns);
    waiter->sleeper.own_tid = thread->identity.tid;
    waiter->sleeper.pc = call->pc;
    waiter->sleeper.sp = call->sp;
    const struct node *node = stacks_read(member->stacks, &waiter->sleeper);
    if (!node || !call_is_futex(call))
        return node;
    explain_futex(cause, call, stack_facts_of(node), member);
    /* A runtime's lock has a mutex inside, whose owner is only passing through. */
    if (stack_facts_of(node)->object || strcmp(cause->object, OBJECT_GIL) == 0)
        waiter->mutex = 0;
    return node;
}

static void note_routine(struct watched *thread, const char *routine)
{
    if (!*routine || thread->waiter->ledger.routine)
        return;
    thread->waiter->ledger.routine = routine;
    if (thread->counts && thread->tid != thread->pid) /* a shim's rows have their own */
        snprintf(thread->identity.routine, ROUTINE_SIZE, "%s", routine);
}

/* An ending thread has no memory, and its files in /proc become root's. That is not a denial. */
static bool is_ending(const struct watched *thread)
{
    struct thread_stat stat;
    return !thread_stat_from_proc(&stat, thread->pid, thread->tid) || stat.is_exiting ||
           !(stat.image || stat.is_hidden);
}

/* A thread that has run meanwhile may have torn its stack. Dropping such samples would favour long
 * waits, so they go where the same call from the same depth has gone before. */
static void find_posting(struct member *member, struct watched *thread)
{
    struct waiter *waiter = thread->waiter;
    struct call call = {0};
    struct cause cause = {.kind = WAIT_CPU};
    const struct node *stack = NULL;
    enum call_state state =
        member->is_foreign ? CALL_DENIED : call_read(&call, thread->pid, thread->tid);
    waiter->posting = NULL;
    waiter->mutex = 0;
    if (state == CALL_ASLEEP)
        stack = explain(&cause, &call, member, thread);
    else if (state == CALL_DENIED)
        cause_guess(&cause, thread->pid, thread->tid);
    if (cause.kind == WAIT_CPU) {
        waiter->ledger.awake_samples++;
        return;
    }
    uint64_t marks[] = {(uint64_t)call.number, call.arguments[0], call.sp, call.pc};
    uint64_t digest = hash_bytes(marks, sizeof marks);
    struct schedstat after = {0};
    if (stack && (!schedstat_from_proc(&after, thread->pid, thread->tid, &thread->files) ||
                  after.turns != waiter->seen.turns)) {
        waiter->posting = ledger_find_posting(&waiter->ledger, digest);
        return;
    }
    if (!stack && is_ending(thread))
        return;
    if (stack)
        note_routine(thread, stack_facts_of(stack)->routine);
    else
        note_denial(member);
    waiter->posting = ledger_posting(&waiter->ledger, &cause, stack, digest);
}

static const char *holder_of(const struct member *member, const struct watched *thread)
{
    uint64_t mutex = thread->waiter->mutex;
    uint64_t owner =
        mutex ? remote_number(member->pid, mutex + MUTEX_OWNER_OFFSET, sizeof(pid_t)) : 0;
    return owner && owner != (uint64_t)thread->identity.tid ? pool_of(member, owner) : NULL;
}

static void look_at_thread(struct member *member, struct watched *thread, bool is_all_still)
{
    struct waiter *waiter = thread->waiter;
    struct ledger *ledger = &waiter->ledger;
    struct schedstat now = waiter->seen;
    if (!(is_all_still && waiter->posting) &&
        !schedstat_from_proc(&now, thread->pid, thread->tid, &thread->files))
        return;
    uint64_t now_ns = clock_now_ns(), gap_ns = growth(ledger->last_ns, now_ns), weight_ns = gap_ns;
    bool sleeps_on = waiter->posting && now.turns && now.turns == waiter->seen.turns;
    ledger->cpu_ns += growth(waiter->seen.cpu_ns, now.cpu_ns);
    ledger->queued_ns += growth(waiter->seen.runqueue_ns, now.runqueue_ns);
    ledger->last_ns = now_ns;
    waiter->seen = now;
    if (!sleeps_on) {
        find_posting(member, thread);
        weight_ns = waiter->gap_ns ? MIN_OF(gap_ns, MOST_WEIGHT_PER_USUAL * waiter->gap_ns)
                                   : WAITS_PERIOD_NS;
    }
    waiter->gap_ns = MAX_OF(gap_ns, WAITS_PERIOD_NS);
    if (waiter->posting)
        posting_add(waiter->posting, weight_ns, holder_of(member, thread));
}

void waits_look_at(struct member *member)
{
    uint64_t cpu_ns = member->clock ? sys_clock_ns(member->clock) : 0;
    bool is_all_still = cpu_ns && cpu_ns == member->cpu_at_waits_ns;
    member->cpu_at_waits_ns = cpu_ns;
    for (struct watched *thread = member->threads; thread; thread = thread->hh.next) {
        member->watch->keep_up();
        if (thread->waiter && !thread->has_ended)
            look_at_thread(member, thread, is_all_still);
    }
}
