/* kmp.c: wraps the calls with which clang starts a team, or a league of teams.
 *
 * OMPT alone falls short here. It names a region by a return address, which inlining and tail calls
 * move to another function, and it ends a worker's last wait only when its next work comes. */
#include <stdarg.h>

#include "adapters/omp/site.h"

enum { MOST_SHARED = 64 };

struct location {
    int32_t reserved, flags, reserved_too[2];
    const char *source;
};

struct team {
    struct location *location;
    void (*function)(void);
    const struct site *site;
    bool is_league; /* its members share no barrier */
    void *shared[MOST_SHARED];
};

typedef void fork_call(struct location *, int32_t count, void (*function)(void), ...);

// clang-format off
#define EIGHT_TYPES void *, void *, void *, void *, void *, void *, void *, void *
#define SHARED_TYPES EIGHT_TYPES, EIGHT_TYPES, EIGHT_TYPES, EIGHT_TYPES, \
                     EIGHT_TYPES, EIGHT_TYPES, EIGHT_TYPES, EIGHT_TYPES
#define EIGHT(a) (a)[0], (a)[1], (a)[2], (a)[3], (a)[4], (a)[5], (a)[6], (a)[7]
#define ALL_SHARED(a) EIGHT(a), EIGHT(a + 8), EIGHT(a + 16), EIGHT(a + 24), \
                      EIGHT(a + 32), EIGHT(a + 40), EIGHT(a + 48), EIGHT(a + 56)
// clang-format on

/* The function ignores the arguments that it does not have. */
static void run_member(int32_t *thread, int32_t *bound, const struct team *team)
{
    const struct site *site = team->site;
    is_launching = false;
    struct doing outer = doing_begin(site, false);
    ((void (*)(int32_t *, int32_t *, SHARED_TYPES))team->function)(thread, bound,
                                                                   ALL_SHARED(team->shared));
    if (!team->is_league && may_add_barrier(site)) {
        doing_begin(site, true);
        ((void (*)(struct location *, int32_t))site->facts.calls[CALL___kmpc_barrier])(
            team->location, *thread);
    }
    doing_resume(outer);
}

static THREAD_LOCAL const struct site *chosen_site;
static THREAD_LOCAL enum runtime_call chosen_call;

static void launch(struct location *location, int32_t count, void (*function)(void), ...)
{
    struct team team = {
        location, function, chosen_site, chosen_call == CALL___kmpc_fork_teams, {0}};
    va_list list;
    va_start(list, function);
    for (int32_t i = 0; i < count; i++)
        team.shared[i] = va_arg(list, void *);
    va_end(list);
    is_launching = true;
    ((fork_call *)team.site->facts.calls[chosen_call])(location, 1, (void (*)(void))run_member,
                                                       &team);
}

/* Where a call goes on to, with its arguments as they came. LLVM's runtime comes here itself, with
 * a league that GCC's wrapper is launching. */
static void *choose(enum runtime_call call, const struct location *location, int32_t count,
                    void *function, const void *caller)
{
    chosen_site = site_of(function, caller, location ? location->source : NULL);
    chosen_call = call;
    bool can_wrap = !is_launching && count <= MOST_SHARED && chosen_site &&
                    chosen_site->facts.calls[call] && chosen_site->facts.calls[CALL___kmpc_barrier];
    return can_wrap ? (void *)launch : runtime_call(call, (char *)function + 1);
}

/* C cannot pass on any number of arguments. All of these are integers or pointers. */
#if defined(__x86_64__)
#define TRAMPOLINE(chooser)                                     \
    "endbr64; sub $56, %rsp; .cfi_adjust_cfa_offset 56;"        \
    "mov %rdi, (%rsp); mov %rsi, 8(%rsp); mov %rdx, 16(%rsp);"  \
    "mov %rcx, 24(%rsp); mov %r8, 32(%rsp); mov %r9, 40(%rsp);" \
    "mov 56(%rsp), %rcx; call " #chooser "; mov %rax, %r11;"    \
    "mov (%rsp), %rdi; mov 8(%rsp), %rsi; mov 16(%rsp), %rdx;"  \
    "mov 24(%rsp), %rcx; mov 32(%rsp), %r8; mov 40(%rsp), %r9;" \
    "add $56, %rsp; .cfi_adjust_cfa_offset -56; xor %eax, %eax; jmp *%r11"
#elif defined(__aarch64__)
#define TRAMPOLINE(chooser)                                                                   \
    "hint 34; stp x29, x30, [sp, -80]!; .cfi_adjust_cfa_offset 80; .cfi_rel_offset x30, 8;"   \
    "stp x0, x1, [sp, 16]; stp x2, x3, [sp, 32]; stp x4, x5, [sp, 48]; stp x6, x7, [sp, 64];" \
    "mov x3, x30; bl " #chooser "; mov x16, x0;"                                              \
    "ldp x0, x1, [sp, 16]; ldp x2, x3, [sp, 32]; ldp x4, x5, [sp, 48]; ldp x6, x7, [sp, 64];" \
    "ldp x29, x30, [sp], 80; .cfi_adjust_cfa_offset -80; .cfi_restore x30; br x16"
#else
#define EACH_REGISTER(op)                                                                      \
    op " a0, 0(sp);" op " a1, 8(sp);" op " a2, 16(sp);" op " a3, 24(sp);" op " a4, 32(sp);" op \
       " a5, 40(sp);" op " a6, 48(sp);" op " a7, 56(sp);" op " ra, 64(sp);"
#define TRAMPOLINE(chooser)                                             \
    "addi sp, sp, -80; .cfi_adjust_cfa_offset 80;" EACH_REGISTER(       \
        "sd") ".cfi_rel_offset ra, 64;"                                 \
              "mv a3, ra; call " #chooser "; mv t1, a0;" EACH_REGISTER( \
                  "ld") "addi sp, sp, 80; .cfi_adjust_cfa_offset -80; .cfi_restore ra; jr t1"
#endif

#define WRAP_FORK(name)                                                                           \
    __attribute__((used)) void *choose##name(const struct location *location, int32_t count,      \
                                             void *function, const void *caller)                  \
    {                                                                                             \
        return choose(CALL_##name, location, count, function, caller);                            \
    }                                                                                             \
    __asm__(".pushsection .text; .balign 16; .globl " #name "; .type " #name ", %function;" #name \
            ": .cfi_startproc;" TRAMPOLINE(choose##name) "; .cfi_endproc;"                        \
                                                         ".size " #name ", . - " #name            \
                                                         "; .popsection");

WRAP_FORK(__kmpc_fork_call)
WRAP_FORK(__kmpc_fork_teams)
