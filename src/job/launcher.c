#include "job/launcher.h"

#include <string.h>
#include <unistd.h>

#include "job/hydra.h"
#include "sys/env.h"

/* Those that give the placement: ranks first, in their order of precedence. */
#define VARIABLES(X)        \
    X(PCSHIM_RANK)          \
    X(OMPI_COMM_WORLD_RANK) \
    X(PMIX_RANK)            \
    X(PMI_RANK)             \
    X(PMI_ID)               \
    X(PALS_RANKID)          \
    X(FLUX_TASK_RANK)       \
    X(RANK)                 \
    X(SLURM_PROCID)         \
    X(PCSHIM_RANKS)         \
    X(OMPI_COMM_WORLD_SIZE) \
    X(PMIX_SIZE)            \
    X(PMI_SIZE)             \
    X(PALS_WORLD_SIZE)      \
    X(FLUX_JOB_SIZE)        \
    X(WORLD_SIZE)           \
    X(SLURM_STEP_NUM_TASKS) \
    X(MPI_LOCALNRANKS)      \
    X(PMIX_NAMESPACE)       \
    X(SLURM_JOB_ID)         \
    X(SLURM_STEP_ID)        \
    X(PCSHIM_JOB)           \
    X(PBS_JOBID)            \
    X(LSB_JOBID)            \
    X(SGE_TASK_ID)          \
    X(FLUX_ENCLOSING_ID)    \
    X(FLUX_JOB_ID)

enum variable {
#define X(name) name,
    VARIABLES(X)
#undef X
        VARIABLE_COUNT,
    NO_RANK = SLURM_PROCID + 1
};

static const char names[VARIABLE_COUNT][21] = {
#define X(name) #name,
    VARIABLES(X)
#undef X
};

#define BIT_OF(letter) (1U << ((letter) - 'A'))
#define INITIALS                                                                         \
    (BIT_OF('F') | BIT_OF('L') | BIT_OF('M') | BIT_OF('O') | BIT_OF('P') | BIT_OF('R') | \
     BIT_OF('S') | BIT_OF('W'))

/* Slurm gives ids from here up to what is not a real step: a batch script, salloc's shell. */
#define SLURM_SPECIAL_STEPS UINT64_C(0xfffffff0)

/* Each variable's value, or NULL where it is unset or empty. */
struct variables {
    const char *of[VARIABLE_COUNT];
};

static void collect(struct variables *set)
{
    *set = (struct variables){0};
    for (char **entry = environ; entry && *entry; entry++) {
        const char *text = *entry;
        if (text[0] < 'A' || text[0] > 'Z' || !(INITIALS & BIT_OF(text[0])))
            continue;
        for (size_t i = 0; i < VARIABLE_COUNT; i++) {
            bool is_close = names[i][0] == text[0] && names[i][1] == text[1];
            const char *rest = is_close ? after_prefix(text, names[i]) : NULL;
            if (rest && rest[0] == '=' && rest[1] && !set->of[i])
                set->of[i] = rest + 1;
        }
    }
}

/* No launcher numbers beyond 32 bits, and rank + 1 must not wrap. */
static bool number_in(const char *value, uint64_t *number)
{
    return value && parse_unsigned(value, number) && *number <= UINT32_MAX;
}

static uint64_t number_or_zero(const char *value)
{
    uint64_t number;
    return number_in(value, &number) ? number : 0;
}

static bool in_slurm_step(const struct variables *set)
{
    return set->of[SLURM_STEP_NUM_TASKS] &&
           number_or_zero(set->of[SLURM_STEP_ID]) < SLURM_SPECIAL_STEPS;
}

/* Which variable gives the rank. Any program may have a RANK, and a batch script has a PROCID. */
static enum variable find_rank(const struct variables *set, enum variable first, uint64_t *rank)
{
    for (enum variable source = first; source < NO_RANK; source++)
        if (number_in(set->of[source], rank) && (source != RANK || set->of[WORLD_SIZE]) &&
            (source != SLURM_PROCID || in_slurm_step(set)))
            return source;
    return NO_RANK;
}

static bool has_own_namespace(const struct variables *set)
{
    return set->of[PMIX_NAMESPACE] && !after_prefix(set->of[PMIX_NAMESPACE], "slurm.");
}

/* PMI, PMIx and PALS are protocols: the size may have to come from whoever speaks them. Under
 * hydra, Slurm's figure counts the proxies. */
static const char *protocol_size(const struct variables *set, enum variable own)
{
    const enum variable sizes[] = {own, PMI_SIZE, MPI_LOCALNRANKS, FLUX_JOB_SIZE};
    for (size_t i = 0; i < COUNT_OF(sizes); i++)
        if (set->of[sizes[i]])
            return set->of[sizes[i]];
    return has_own_namespace(set) ? NULL : set->of[SLURM_STEP_NUM_TASKS];
}

static const char *size_beside(const struct variables *set, enum variable source)
{
    switch (source) {
    case OMPI_COMM_WORLD_RANK:
        return set->of[OMPI_COMM_WORLD_SIZE];
    case PMIX_RANK:
        return protocol_size(set, PMIX_SIZE);
    case PMI_RANK:
    case PMI_ID:
        return protocol_size(set, PMI_SIZE);
    case PALS_RANKID:
        return protocol_size(set, PALS_WORLD_SIZE);
    case FLUX_TASK_RANK:
        return set->of[FLUX_JOB_SIZE];
    case RANK:
        return set->of[WORLD_SIZE];
    case SLURM_PROCID:
        return set->of[SLURM_STEP_NUM_TASKS];
    default:
        return NULL;
    }
}

/* Ends an id with eight digits for what is too long or too odd to spell out (FNV-1a). */
static void put_digest(struct text *id, const char *first, size_t length, const char *second)
{
    uint32_t hash = 2166136261U;
    for (size_t at = 0; first && at < length && first[at]; at++)
        hash = (hash ^ (unsigned char)first[at]) * 16777619U;
    for (; second && *second; second++)
        hash = (hash ^ (unsigned char)*second) * 16777619U;
    text_format(id, "-%08x", hash);
}

/* As squeue and sacct spell it. */
static void put_slurm_job(struct text *id, const struct variables *set)
{
    const char *array = env_get("SLURM_ARRAY_JOB_ID"), *task = env_get("SLURM_ARRAY_TASK_ID");
    if (array && task)
        text_format(id, "%s_%s", array, task);
    else
        text_put(id, set->of[SLURM_JOB_ID]);
}

/* "812[3].server", without the server. */
static void put_pbs_job(struct text *id, const char *job)
{
    for (; *job && *job != '.'; job++)
        text_put_char(id, *job);
}

/* Outside an array, LSF's task is 0 and Grid Engine's is "undefined". */
static void put_job_with_task(struct text *id, const char *job, const char *task,
                              const char *task_format)
{
    text_put(id, job);
    if (number_or_zero(task))
        text_format(id, task_format, task);
}

/* Each task of an array is a job. Flux comes last, as it also runs inside the others' jobs. To Flux
 * each launch is a job, and the batch job encloses it. */
static void put_job(struct text *id, const struct variables *set)
{
    if (set->of[PCSHIM_JOB])
        text_put(id, set->of[PCSHIM_JOB]);
    else if (set->of[SLURM_JOB_ID])
        put_slurm_job(id, set);
    else if (set->of[PBS_JOBID])
        put_pbs_job(id, set->of[PBS_JOBID]);
    else if (set->of[LSB_JOBID])
        put_job_with_task(id, set->of[LSB_JOBID], env_get("LSB_JOBINDEX"), "[%s]");
    else if (set->of[SGE_TASK_ID] && env_get("JOB_ID"))
        put_job_with_task(id, env_get("JOB_ID"), set->of[SGE_TASK_ID], ".%s");
    else if (set->of[FLUX_ENCLOSING_ID])
        text_put(id, set->of[FLUX_ENCLOSING_ID]);
    else
        text_put(id, set->of[FLUX_JOB_ID] ? set->of[FLUX_JOB_ID] : NO_JOB);
}

/* Long ids that begin alike must stay apart. */
static void set_job(struct placement *placement, const struct variables *set)
{
    char storage[256];
    struct text whole = TEXT_OVER(storage), job = TEXT_OVER(placement->job);
    put_job(&whole, set);
    text_put(&job, whole.data);
    if (job.overflowed) {
        text_cut(&job, JOB_ID_SIZE - sizeof "-01234567");
        put_digest(&job, whole.data, SIZE_MAX, NULL);
    }
}

struct placement launcher_placement(void)
{
    struct variables set;
    collect(&set);
    uint64_t rank, own_rank;
    enum variable source = find_rank(&set, PCSHIM_RANK, &rank);
    const char *chosen = set.of[PCSHIM_RANK];
    struct placement placement = {.in_job = source != NO_RANK || set.of[SLURM_JOB_ID], .ranks = 1};
    set_job(&placement, &set);
    if (source == NO_RANK || (chosen && word_is(chosen, strlen(chosen), "none")))
        return placement;
    const char *size = set.of[PCSHIM_RANKS];
    if (!size)
        size = size_beside(&set, find_rank(&set, OMPI_COMM_WORLD_RANK, &own_rank));
    placement.launched = true;
    placement.rank = rank;
    placement.ranks = MAX_OF(number_or_zero(size), rank + 1);
    return placement;
}

static bool is_same(const char *one, const char *other)
{
    return one && other && strcmp(one, other) == 0;
}

static bool put_named(struct text *id, const char *kind, const char *name)
{
    if (name)
        text_format(id, "%s-%.*s", kind, 100, name);
    return name;
}

/* A requeued job keeps its number. */
static bool put_slurm(struct text *id, const struct variables *set)
{
    if (!set->of[SLURM_JOB_ID])
        return false;
    text_put(id, "slurm-");
    put_slurm_job(id, set);
    if (set->of[SLURM_STEP_ID] && number_or_zero(set->of[SLURM_STEP_ID]) < SLURM_SPECIAL_STEPS)
        text_format(id, ".%s", set->of[SLURM_STEP_ID]);
    uint64_t restarts = number_or_zero(env_get("SLURM_RESTART_COUNT"));
    if (restarts)
        text_format(id, "-restart%lu", restarts);
    return true;
}

/* Up to version 4 the namespace has 16 bits of its own, but each launch has a random key too.
 * Slurm's variables are no use: only the ranks on other nodes than mpirun's lie in a step. */
static bool put_open_mpi(struct text *id, const struct variables *set)
{
    const char *job = set->of[PMIX_NAMESPACE];
    if (!put_named(id, "ompi", job ? job : env_get("OMPI_MCA_ess_base_jobid")))
        return false;
    const char *key = env_get("OMPI_MCA_orte_precondition_transports");
    if (key)
        put_digest(id, key, SIZE_MAX, NULL);
    return true;
}

/* The kernel hands a port out again in time. So the id also has the proxy's start where there is
 * only one proxy, and else the batch job, which hydra passes to every rank. */
static bool put_hydra(struct text *id, const struct variables *set)
{
    if (!set->of[MPI_LOCALNRANKS])
        return false;
    char storage[96];
    struct text address = TEXT_OVER(storage);
    uint64_t started;
    if (!hydra_find_launch(&address, &started))
        return put_named(id, "hydra", env_get("I_MPI_HYDRA_UUID"));
    put_named(id, "hydra", address.data);
    const char *job = set->of[SLURM_JOB_ID] ? set->of[SLURM_JOB_ID] : set->of[PBS_JOBID];
    if (is_same(set->of[PMI_SIZE], set->of[MPI_LOCALNRANKS]))
        text_format(id, "-%lx", started);
    else if (job)
        put_digest(id, job, SIZE_MAX, NULL);
    return true;
}

/* A job's id is unique only within its instance, and instances nest, or run in Slurm's jobs. */
static bool put_flux(struct text *id, const struct variables *set)
{
    if (!set->of[FLUX_TASK_RANK] || !put_named(id, "flux", set->of[FLUX_JOB_ID]))
        return false;
    const char *path = env_get("FLUX_JOB_ID_PATH");
    if (path || set->of[SLURM_JOB_ID])
        put_digest(id, path, SIZE_MAX, set->of[SLURM_JOB_ID]);
    return true;
}

/* The length of a path without its last two names. */
static size_t grandparent_length(const char *path)
{
    size_t length = strlen(path);
    for (int slashes = 0; length > 0 && slashes < 2; length--)
        if (path[length - 1] == '/')
            slashes++;
    return length;
}

/* By default torchrun's id is "none" and its port is fixed. But on one node all workers have their
 * error files in one fresh folder, as FOLDER/LOCAL_RANK/error.json. */
static bool put_torch(struct text *id, const struct variables *set)
{
    const char *local_size = env_get("LOCAL_WORLD_SIZE"), *name = env_get("TORCHELASTIC_RUN_ID");
    const char *file = env_get("TORCHELASTIC_ERROR_FILE"), *port = env_get("MASTER_PORT");
    bool has_folder = file && is_same(local_size, set->of[WORLD_SIZE]);
    if (!has_folder && (in_slurm_step(set) || set->of[FLUX_TASK_RANK] || !port))
        return false;
    if (!name || strcmp(name, "none") == 0)
        name = port ? port : "local";
    put_named(id, "torch", name);
    if (has_folder)
        put_digest(id, file, grandparent_length(file), NULL);
    else
        put_digest(id, port, SIZE_MAX, set->of[SLURM_JOB_ID]);
    return true;
}

/* The innermost launcher names the run. No test here may depend on which rank asks. */
bool launcher_run_id(struct text *id)
{
    struct variables set;
    collect(&set);
    uint64_t rank;
    enum variable source = find_rank(&set, OMPI_COMM_WORLD_RANK, &rank);
    if ((source == OMPI_COMM_WORLD_RANK && put_open_mpi(id, &set)) ||
        ((source == PMI_RANK || source == PMI_ID) && put_hydra(id, &set)) ||
        (source == RANK && put_torch(id, &set)) || put_flux(id, &set) ||
        (has_own_namespace(&set) && put_named(id, "pmix", set.of[PMIX_NAMESPACE])))
        return true;
    if (in_slurm_step(&set) && put_slurm(id, &set))
        return true;
    return put_named(id, "pals", env_get("PALS_APID")) ||
           put_named(id, "pmi", env_get("PMI_JOBID")) || put_slurm(id, &set);
}
