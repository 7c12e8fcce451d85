/* The shim's core, linked into a program under ThreadSanitizer and driven as the hooks drive it. */
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "shim/core/departure.h"
#include "shim/core/threads.h"
#include "unit.h"

enum { CREATORS = 4, THREADS_EACH = 300 };

static void *run(void *record)
{
    thread_began(record);
    thread_renamed(NULL, "counted");
    thread_will_end(END_RETURN);
    return NULL;
}

static void *create_many(void *unused)
{
    for (int i = 0; i < THREADS_EACH; i++) {
        pthread_t handle;
        struct thread *thread = thread_prepare((void *)run, NULL);
        if (!thread || pthread_create(&handle, NULL, run, thread) != 0)
            abort();
        thread_created(thread, &handle);
        thread_renamed(&handle, "renamed");
        if (i % 10 == 0 && departure_try(END_EXEC, &(struct handover){0}))
            departure_failed();
        if (i % 7 == 0)
            threads_set_paused(i % 2);
        pthread_join(handle, NULL);
    }
    return unused;
}

START_TEST(racing_threads_each_get_one_last_row)
{
    pthread_t creators[CREATORS];
    for (int i = 0; i < CREATORS; i++)
        ck_assert_int_eq(pthread_create(&creators[i], NULL, create_many, NULL), 0);
    for (int i = 0; i < CREATORS; i++)
        pthread_join(creators[i], NULL);
    depart_by_exit();
    ck_assert_uint_eq(HASH_COUNT(live_threads), 1);

    FILE *report = fopen(shim.settings.output, "r");
    ck_assert_ptr_nonnull(report);
    int last_rows = 0;
    for (char line[1024]; fgets(line, sizeof line, report);)
        last_rows += strstr(line, ",return,") != NULL;
    fclose(report);
    ck_assert_int_eq(last_rows, CREATORS * THREADS_EACH);
}
END_TEST

UNIT_MAIN("thread table", racing_threads_each_get_one_last_row)
