/* Launchers and nestings that the end-to-end tests cannot start. */
#include <string.h>
#include <unistd.h>

#include "format/settings.h"
#include "job/launcher.h"
#include "unit.h"

struct answer {
    struct placement placement;
    char id[RUN_ID_SIZE];
};

static struct answer ask(const char *variables)
{
    char *copy = strdup(variables), *rest = copy, *entries[64] = {0}, **before = environ;
    for (size_t count = 0; rest;)
        entries[count++] = strsep(&rest, " ");
    environ = entries;
    struct answer answer = {.placement = launcher_placement()};
    struct text id = TEXT_OVER(answer.id);
    bool has_id = launcher_run_id(&id);
    environ = before;
    ck_assert(has_id == (id.length > 0));
    free(copy);
    return answer;
}

#define STEP "SLURM_JOB_ID=7 SLURM_STEP_ID=2 SLURM_PROCID=1 SLURM_STEP_NUM_TASKS=9 "
#define OMPI "OMPI_COMM_WORLD_SIZE=4 PMIX_NAMESPACE=42 OMPI_MCA_orte_precondition_transports="
#define FLUX "FLUX_JOB_SIZE=4 FLUX_JOB_ID=f2 "
#define TORCH "WORLD_SIZE=4 LOCAL_WORLD_SIZE=2 MASTER_PORT=29500 TORCHELASTIC_RUN_ID=none "
#define ONE_NODE "LOCAL_WORLD_SIZE=4 " TORCH

START_TEST(each_launcher_gives_its_place)
{
    static const struct {
        const char *variables, *id;
        uint64_t rank, ranks;
        bool launched;
    } cases[] = {
        {"PATH=/bin RANKS=3 P= =", "", 0, 1, false},
        {"RANK=3", "", 0, 1, false},
        {"PMI_RANK=-1 PMIX_RANK= PMI_ID=18446744073709551615", "", 0, 1, false},
        {"SLURM_JOB_ID=7 SLURM_PROCID=0", "slurm-7", 0, 1, false},
        {"SLURM_JOB_ID=7 SLURM_PROCID=0 SLURM_STEP_ID=4294967290 SLURM_STEP_NUM_TASKS=1", "slurm-7",
         0, 1, false},
        {STEP "SLURM_RESTART_COUNT=1", "slurm-7.2-restart1", 1, 9, true},
        {STEP "PCSHIM_RANK=none", "slurm-7.2", 0, 1, false},
        {STEP "PCSHIM_RANK=5", "slurm-7.2", 5, 9, true},
        {"PCSHIM_RANK=5 PCSHIM_RANKS=8", "", 5, 8, true},
        {STEP "PMIX_RANK=1 PMIX_NAMESPACE=slurm.pmix.7.2", "slurm-7.2", 1, 9, true},
        {STEP "PMIX_RANK=2 PMIX_NAMESPACE=prterun-n1-5@1", "pmix-prterun-n1-5@1", 2, 3, true},
        {"PALS_RANKID=2 PMI_SIZE=6 PALS_APID=ab-12", "pals-ab-12", 2, 6, true},
        {FLUX "FLUX_TASK_RANK=3 PMI_RANK=3 PMI_SIZE=4", "flux-f2", 3, 4, true},
        {STEP TORCH "RANK=3", "slurm-7.2", 3, 4, true},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct answer answer = ask(cases[i].variables);
        ck_assert_str_eq(answer.id, cases[i].id);
        ck_assert_msg(answer.placement.launched == cases[i].launched &&
                          answer.placement.rank == cases[i].rank &&
                          answer.placement.ranks == cases[i].ranks,
                      "%s", cases[i].variables);
    }
}
END_TEST

START_TEST(ranks_share_an_id_that_another_launch_lacks)
{
    static const char *const cases[][3] = {
        /* Only the ranks on other nodes than mpirun's lie in a step; namespaces repeat. */
        {OMPI "a OMPI_COMM_WORLD_RANK=0 SLURM_JOB_ID=7", STEP OMPI "a OMPI_COMM_WORLD_RANK=3",
         OMPI "b OMPI_COMM_WORLD_RANK=0 SLURM_JOB_ID=7"},
        {STEP FLUX "FLUX_TASK_RANK=0", STEP FLUX "FLUX_TASK_RANK=1",
         "SLURM_JOB_ID=8 " FLUX "FLUX_TASK_RANK=0"},
        {FLUX "FLUX_TASK_RANK=0 FLUX_JOB_ID_PATH=/f8/f2",
         FLUX "FLUX_TASK_RANK=1 FLUX_JOB_ID_PATH=/f8/f2",
         FLUX "FLUX_TASK_RANK=0 FLUX_JOB_ID_PATH=/f9/f2"},
        {ONE_NODE
         "RANK=0 TORCHELASTIC_ERROR_FILE=/tmp/torchelastic_a/none_b/attempt_0/0/error.json",
         ONE_NODE
         "RANK=3 TORCHELASTIC_ERROR_FILE=/tmp/torchelastic_a/none_b/attempt_0/3/error.json",
         ONE_NODE
         "RANK=0 TORCHELASTIC_ERROR_FILE=/tmp/torchelastic_c/none_d/attempt_0/0/error.json"},
        /* On two nodes, each torchrun has its own folder. */
        {"TORCHELASTIC_RUN_ID=x " TORCH "RANK=0 TORCHELASTIC_ERROR_FILE=/a/0/error.json",
         "TORCHELASTIC_RUN_ID=x " TORCH "RANK=2 TORCHELASTIC_ERROR_FILE=/b/0/error.json",
         "TORCHELASTIC_RUN_ID=y " TORCH "RANK=0 TORCHELASTIC_ERROR_FILE=/a/0/error.json"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct answer first = ask(cases[i][0]), second = ask(cases[i][1]), other = ask(cases[i][2]);
        ck_assert_str_eq(first.id, second.id);
        ck_assert_str_ne(first.id, other.id);
        ck_assert_uint_eq(second.placement.ranks, 4);
    }
}
END_TEST

START_TEST(a_script_and_its_launches_share_their_job)
{
    static const char *const cases[][2] = {
        {OMPI "a OMPI_COMM_WORLD_RANK=0 JOB_ID=3", "none"},
        {"SLURM_JOB_ID=7", "7"},
        {STEP OMPI "a OMPI_COMM_WORLD_RANK=3 SLURM_RESTART_COUNT=1", "7"},
        {STEP "SLURM_ARRAY_JOB_ID=5 SLURM_ARRAY_TASK_ID=0", "5_0"},
        {"PBS_JOBID=812[3].server.example PALS_RANKID=2 PALS_APID=ab-12", "812[3]"},
        {"LSB_JOBID=812 LSB_JOBINDEX=0", "812"},
        {"LSB_JOBID=812 LSB_JOBINDEX=3", "812[3]"},
        {"JOB_ID=812 SGE_TASK_ID=undefined", "812"},
        {"JOB_ID=812 SGE_TASK_ID=3", "812.3"},
        {"FLUX_ENCLOSING_ID=f8", "f8"},
        {FLUX "FLUX_TASK_RANK=1 FLUX_ENCLOSING_ID=f8", "f8"},
        {FLUX "FLUX_TASK_RANK=1", "f2"},
        {STEP "PCSHIM_JOB=mine", "mine"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct answer answer = ask(cases[i][0]);
        ck_assert_str_eq(answer.placement.job, cases[i][1]);
    }
    struct answer one = ask("PCSHIM_JOB=an-id-that-is-too-long-1");
    struct answer other = ask("PCSHIM_JOB=an-id-that-is-too-long-2");
    ck_assert_str_ne(one.placement.job, other.placement.job);
}
END_TEST

START_TEST(any_mixture_of_variables_gives_a_rank_below_the_size)
{
    static const char *const names[] = {
        "PCSHIM_RANK", "PMIX_RANK",    "PMI_RANK",         "PMI_SIZE",
        "RANK",        "WORLD_SIZE",   "LOCAL_WORLD_SIZE", "TORCHELASTIC_ERROR_FILE",
        "MASTER_PORT", "SLURM_PROCID", "SLURM_JOB_ID",     "SLURM_STEP_NUM_TASKS"};
    static const char *const values[] = {"", "0", "3", "none", "/", "4294967295", "1e99", "a/b/c"};
    uint64_t seed = 8;
    for (int round = 0; round < 5000; round++) {
        char storage[1024];
        struct text variables = TEXT_OVER(storage);
        for (uint64_t left = random_below(&seed, 12); left; left--) {
            const char *name = names[random_below(&seed, COUNT_OF(names))];
            text_format(&variables, "%s=%s ", name, values[random_below(&seed, COUNT_OF(values))]);
        }
        struct placement placement = ask(variables.data).placement;
        ck_assert_uint_lt(placement.rank, placement.ranks);
    }
}
END_TEST

UNIT_MAIN("launcher", each_launcher_gives_its_place, ranks_share_an_id_that_another_launch_lacks,
          a_script_and_its_launches_share_their_job,
          any_mixture_of_variables_gives_a_rank_below_the_size)
