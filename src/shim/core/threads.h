/* threads.h: the table of live threads, from each one's creation to its row. */
#pragma once

#include <pthread.h>

#include "record/tally.h"
#include "shim/core/hash.h"
#include "shim/core/shim.h"

struct thread {
    UT_hash_handle hh; /* keyed by identity.serial */
    struct thread_identity identity;
    struct counters *counters;
    struct tally *tally;
    struct usage_files usage_files; /* a collector that takes spans opens and closes them */
    uint32_t notes;                 /* for all of its rows */

    void *routine, *argument;
    struct known_entry *known_entry; /* or NULL */
    size_t size;
    uint64_t process_id;
    uint64_t created_ns; /* just before the kernel made it, and began to count its time */
    enum row_end end;
    int holders; /* its creator and itself */
    int destructor_rounds;
    bool registered, in_table;
    void *collector_states[]; /* one for each collector */
};

/* The calling thread's record, or NULL if no hook saw it start or its last row is taken. */
extern THREAD_LOCAL struct thread *current_thread;

/* Under the lock; oldest first. */
extern struct thread *live_threads;
#define FOR_EACH_THREAD(thread) \
    for (struct thread *thread = live_threads; thread; thread = thread->hh.next)

/* The steps of a creation. thread_prepare returns NULL if the thread is to go uncounted. The
 * creator then calls thread_created (with NULL if it failed), and the new thread thread_began. */
struct thread *thread_prepare(void *routine, void *argument);
void thread_created(struct thread *thread, const pthread_t *handle);
void thread_began(struct thread *thread);

/* Says how the calling thread is about to end. With no such word, it was cancelled. */
void thread_will_end(enum row_end end);

/* current_thread, which it first starts to count if no hook saw it start. NULL if it cannot be
 * counted. Call it without the lock. */
struct thread *thread_adopt_current(void);

/* Keeps names current between rows, where reading /proc would cost too much. NULL: the caller. */
void thread_renamed(const pthread_t *handle, const char *name);

/* Pauses or resumes the events of the whole process. Call it without the lock. */
void threads_set_paused(bool paused);

/* After the host has enabled all perf events, which must not end a pause. */
void threads_keep_paused(void);

/* For start-up and fork. before is the main thread's usage that is not its own to report.
 * In a child that was noticed late, counters could only give a part, and none are opened. */
enum main_start { MAIN_AFTER_EXEC, MAIN_AFTER_FORK, MAIN_NOTICED_LATE };
bool threads_prepare_key(void);
struct thread *threads_open_main(enum main_start how, const struct usage *before);
void threads_bind_current(struct thread *thread);
