#include "tool/model/teams.h"

#include <math.h>

#include "tool/model/coverage.h"

struct team_member {
    UT_hash_handle hh;
    double in_parallel_ns, in_mpi_ns, outside_mpi_ns;
    uint64_t start_ns, life_ns;
    bool began_mpi, has_life, is_worker;
};

struct team_region {
    UT_hash_handle hh;
    uint64_t threads;
    double sum_ns, longest_ns;
};

enum region_role region_role_of(const struct loaded_row *row)
{
    const char *name = row->text[COLUMN_REGION];
    if (row->scope != SCOPE_REGION || *row->text[COLUMN_PARENT])
        return ROLE_OTHER;
    if (after_prefix(name, OMP_PREFIX))
        return ends_with(name, WAIT_ENDING) ? ROLE_OMP_WAIT : ROLE_OMP_WORK;
    if (strcmp(name, MPI_WORK_REGION) == 0)
        return ROLE_MPI_WORK;
    if (after_prefix(name, "MPI_Init") || strcmp(name, "MPI_Finalize") == 0)
        return ROLE_MPI_SETUP;
    return after_prefix(name, "MPI_") ? ROLE_MPI_CALL : ROLE_OTHER;
}

void teams_add_region(struct team **teams, const struct loaded_row *row)
{
    enum region_role role = region_role_of(row);
    if (role == ROLE_OTHER || role == ROLE_MPI_SETUP)
        return;
    struct team *team = HASH_GET_STR(*teams, row->text[COLUMN_PROCESS_ID]);
    struct team_member *member = HASH_GET_STR(team->members, row->text[COLUMN_THREAD_ID]);
    double ns = (double)row_amount(row, AMOUNT_WALL_NS).value;
    team->rank = row->number[COLUMN_RANK];
    team->was_paused |= (row->notes & NOTE_PAUSED) != 0;
    if (role == ROLE_MPI_WORK) {
        team->has_mpi = member->began_mpi = true;
        member->outside_mpi_ns += ns;
    } else if (role == ROLE_MPI_CALL) {
        member->in_mpi_ns += ns;
    } else if (role == ROLE_OMP_WAIT) {
        team->has_waits = true;
        member->in_parallel_ns += ns;
    } else {
        struct team_region *region = HASH_GET_STR(team->regions, row->text[COLUMN_REGION]);
        region->threads++;
        region->sum_ns += ns;
        region->longest_ns = fmax(region->longest_ns, ns);
        member->in_parallel_ns += ns;
    }
}

/* A thread that only calls MPI, beside the one that began it, does work that no row shows. */
static bool is_accounted_for(const struct team_member *member)
{
    return member && (member->began_mpi || member->in_parallel_ns > 0);
}

/* libgomp.so.1+0x1c8e0, libomp.so.5+0x5f2a0, and the copies that Python's wheels rename. */
static bool is_openmp_worker(const struct loaded_row *row)
{
    const char *entry = row->text[COLUMN_ENTRY];
    return after_prefix(entry, "libgomp") || after_prefix(entry, "libomp.") ||
           after_prefix(entry, "libomp-") || after_prefix(entry, "libiomp");
}

void teams_add_thread(struct team *teams, const struct loaded_row *row)
{
    struct team *team;
    struct team_member *member;
    HASH_FIND_STR(teams, row->text[COLUMN_PROCESS_ID], team);
    if (!team || row->scope != SCOPE_THREAD)
        return;
    HASH_FIND_STR(team->members, row->text[COLUMN_THREAD_ID], member);
    if (is_accounted_for(member)) {
        member->has_life = true;
        member->start_ns = row->start_ns;
        member->life_ns = row_amount(row, AMOUNT_WALL_NS).value;
        member->is_worker = is_openmp_worker(row);
    } else {
        team->has_unseen_workers |= !team->regions && is_openmp_worker(row);
        team->outsiders_cpu_ns += (double)row_amount(row, AMOUNT_CPU_NS).value;
    }
}

void teams_free(struct team *teams)
{
    for (struct team *team = teams; team; team = team->hh.next) {
        HASH_FREE_ALL(team->members);
        HASH_FREE_ALL(team->regions);
    }
    HASH_FREE_ALL(teams);
}

struct moment {
    uint64_t ns;
    enum { STARTS, IS_MIDWAY, ENDS } what;
};

static int by_time(const void *left, const void *right)
{
    const struct moment *a = left, *b = right;
    return a->ns != b->ns ? ORDER_OF(a->ns, b->ns) : ORDER_OF(a->what, b->what);
}

/* libgomp ends threads when a team shrinks, and starts others when it grows. One may still be
 * ending as its successor starts, so they are counted in the middle of each worker's life. */
static uint64_t most_at_once(const struct team *team)
{
    struct moment *moments = must_alloc(3 * (size_t)HASH_COUNT(team->members), sizeof *moments);
    size_t count = 0;
    for (const struct team_member *member = team->members; member; member = member->hh.next) {
        if (!is_accounted_for(member))
            continue;
        moments[count++] = (struct moment){member->start_ns, STARTS};
        if (member->is_worker)
            moments[count++] = (struct moment){member->start_ns + member->life_ns / 2, IS_MIDWAY};
        moments[count++] = (struct moment){member->start_ns + member->life_ns, ENDS};
    }
    qsort(moments, count, sizeof *moments, by_time);
    uint64_t alive = 0, most = 1;
    for (const struct moment *moment = moments; moment < moments + count; moment++) {
        if (moment->what == STARTS)
            alive++;
        else if (moment->what == ENDS)
            alive--;
        else
            most = MAX_OF(most, alive);
    }
    free(moments);
    return most;
}

struct team_time team_time_of(const struct team *team)
{
    struct team_time time = {.threads = most_at_once(team)};
    const struct team_member *leader = NULL;
    for (const struct team_member *member = team->members; member; member = member->hh.next) {
        if (!is_accounted_for(member))
            continue;
        time.lacks_lives |= !member->has_life;
        if (member->is_worker && !member->began_mpi)
            continue;
        time.has_many_leaders |= leader != NULL;
        if (!leader || member->began_mpi)
            leader = member;
    }
    if (!leader) {
        time.lacks_lives = true;
        return time;
    }
    time.life = (double)leader->life_ns;
    time.outside_mpi = leader->began_mpi ? leader->outside_mpi_ns : time.life;
    /* Parallel regions go on before MPI_Init, and while MPI_Pcontrol has paused MPI's. */
    time.is_mismatched =
        team->has_mpi && team->regions &&
        (team->was_paused ||
         is_much_cpu_time(leader->in_parallel_ns - time.outside_mpi, time.outside_mpi));
    time.outside_mpi = fmax(time.outside_mpi, leader->in_parallel_ns);
    time.wall = time.outside_mpi + (leader->began_mpi ? leader->in_mpi_ns : 0);
    time.useful = time.critical = time.serial = time.outside_mpi - leader->in_parallel_ns;
    for (const struct team_region *region = team->regions; region; region = region->hh.next) {
        time.useful += region->sum_ns;
        time.critical += region->longest_ns;
        if (region->threads == 1)
            time.serial += region->sum_ns;
    }
    /* Nested regions overlap in time, and threads that replace each other split their work. */
    time.critical = fmin(time.critical, time.wall);
    time.serial = fmin(time.serial, time.critical);
    return time;
}
