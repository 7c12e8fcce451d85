#include "tool/watch/waits/ledger.h"

#include <utlist.h>

#include "tool/profile/symbols.h"
#include "tool/watch/waits/sites.h"
#include "tool/watch/waits/stacks.h"

/* The scheduler books running and queueing only now and then, and the rest would look like sleep.
 */
#define BOOKING_LAG_NS (20 * NS_PER_MS)

enum { MOST_POSTINGS = 256, MOST_HOLDERS = 16 };

struct sighting {
    struct sighting *next;
    uint64_t samples;
    char holder[];
};

struct posting {
    UT_hash_handle hh;
    struct posting_key {
        const struct node *stack;
        uint64_t kind;
    } key;         /* the object follows it in hh.key */
    uint64_t call; /* the last one's digest */
    uint64_t weight_ns, samples;
    struct sighting *sightings;
};

static const char *object_of(const struct posting *posting)
{
    return (const char *)posting->hh.key + sizeof posting->key;
}

/* A thread that waits for thousands of locks or files gets one posting for the later ones. */
struct posting *ledger_posting(struct ledger *ledger, const struct cause *cause,
                               const struct node *stack, uint64_t call)
{
    struct {
        struct posting_key key;
        char object[OBJECT_SIZE];
    } whole = {.key = {stack, cause->kind}};
    size_t size = sizeof whole.key + (size_t)(stpcpy(whole.object, cause->object) - whole.object);
    struct posting *posting;
    HASH_FIND(hh, ledger->postings, &whole, size, posting);
    if (!posting)
        posting = HASH_GET(ledger->postings, &whole,
                           HASH_COUNT(ledger->postings) < MOST_POSTINGS ? size : sizeof whole.key);
    posting->key = whole.key;
    posting->call = call;
    return posting;
}

struct posting *ledger_find_posting(const struct ledger *ledger, uint64_t call)
{
    struct posting *found = NULL;
    for (struct posting *posting = ledger->postings; posting; posting = posting->hh.next)
        if (posting->call == call && (!found || posting->samples > found->samples))
            found = posting;
    return found;
}

static void add_sighting(struct sighting **list, const char *holder, uint64_t samples)
{
    int count = 0;
    for (; *list && strcmp((*list)->holder, holder) != 0; count++)
        list = &(*list)->next;
    if (!*list && count < MOST_HOLDERS) {
        *list = must_alloc(1, sizeof **list + strlen(holder) + 1);
        strcpy((*list)->holder, holder);
    }
    if (*list)
        (*list)->samples += samples;
}

static void free_sightings(struct sighting *list)
{
    for (struct sighting *next; list; list = next) {
        next = list->next;
        free(list);
    }
}

void posting_add(struct posting *posting, uint64_t weight_ns, const char *holder)
{
    posting->weight_ns += weight_ns;
    posting->samples++;
    if (holder)
        add_sighting(&posting->sightings, holder, 1);
}

struct closed {
    struct closed *next; /* with the same ids, after an exec or in another namespace */
    struct ledger ledger;
    struct process_identity process;
    struct thread_identity thread;
};

static struct namesakes {
    UT_hash_handle hh;
    struct closed *first;
} * pending;

void ledger_close(struct ledger *ledger, const struct process_identity *process,
                  const struct thread_identity *thread)
{
    if (ledger->postings || ledger->awake_samples) {
        pid_t ids[] = {process->pid, thread->tid};
        struct closed *closed = must_alloc(1, sizeof *closed);
        *closed = (struct closed){NULL, *ledger, *process, *thread};
        struct namesakes *namesakes = HASH_GET(pending, ids, sizeof ids);
        LL_PREPEND(namesakes->first, closed);
    }
    *ledger = (struct ledger){0};
}

bool ledgers_are_pending(void)
{
    return pending != NULL;
}

/* From the outermost frame on. A stack that is too long for a row loses those. */
static const char *stack_text(const struct node *node)
{
    static const char cut[] = "[incomplete]";
    static char text[STACK_TEXT_MAX];
    char *start = text + sizeof text - 1;
    for (; node && node->frame; node = node->parent) {
        bool fits = strlen(node->frame->name) + sizeof cut + 1 <= (size_t)(start - text);
        const char *name = fits ? node->frame->name : cut;
        if (*start)
            *--start = ';';
        for (size_t left = strlen(name); left-- > 0;)
            *--start = (char)(name[left] == ';' ? ':' : name[left]);
        if (!fits)
            break;
    }
    return start;
}

static void write_row(struct writer *writer, const struct closed *closed, enum scope scope,
                      struct wait_cells cells, uint32_t notes)
{
    writer_add(writer, &(struct row){.scope = scope,
                                     .process = &closed->process,
                                     .thread = &closed->thread,
                                     .span = &(struct timespan){.notes = notes},
                                     .wait = cells});
}

/* The stacks that share a wait, an object and a site. */
struct total {
    UT_hash_handle hh;
    struct wait_cells cells;
    struct sighting *sightings;
    uint32_t notes;
};

static void add_to_totals(struct total **totals, const struct posting *posting,
                          struct wait_cells cells, uint32_t notes)
{
    char *key =
        must_format("%s %zu %s%s", cells.kind, strlen(cells.object), cells.object, cells.site);
    struct total *total = HASH_GET_STR(*totals, key);
    free(key);
    cells.ns += total->cells.ns;
    cells.samples += total->cells.samples;
    total->cells = cells;
    total->notes |= notes;
    for (const struct sighting *seen = posting->sightings; seen; seen = seen->next)
        add_sighting(&total->sightings, seen->holder, seen->samples);
}

static void write_totals(struct writer *writer, const struct closed *closed, struct total *totals)
{
    for (struct total *total = totals; total; total = total->hh.next) {
        for (const struct sighting *seen = total->sightings; seen; seen = seen->next) {
            if (seen->samples > total->cells.held_samples) {
                total->cells.holder = seen->holder;
                total->cells.held_samples = seen->samples;
            }
        }
        write_row(writer, closed, SCOPE_WAIT, total->cells, total->notes);
        free_sightings(total->sightings);
    }
    HASH_FREE_ALL(totals);
}

static void write_sleep(struct writer *writer, const struct closed *closed, uint64_t sleep_ns)
{
    const struct posting *posting, *postings = closed->ledger.postings;
    struct total *totals = NULL;
    uint64_t weight_ns = 0;
    for (posting = postings; posting; posting = posting->hh.next)
        weight_ns += posting->weight_ns;
    for (posting = postings; posting; posting = posting->hh.next) {
        const struct node *stack =
            posting->key.stack ? stack_with_inlined(posting->key.stack, file_is_own_code) : NULL;
        struct wait_cells cells = {.kind = wait_kind_name((enum wait_kind)posting->key.kind),
                                   .object = object_of(posting),
                                   .site = stack ? stack_facts_of(stack)->site : "",
                                   .stack = stack_text(stack),
                                   .holder = "",
                                   .ns =
                                       scale_by(sleep_ns, posting->weight_ns, MAX_OF(weight_ns, 1)),
                                   .samples = posting->samples};
        sleep_ns -= cells.ns;
        weight_ns -= posting->weight_ns;
        write_row(writer, closed, SCOPE_STACK, cells, stack ? 0 : NOTE_NO_STACK);
        add_to_totals(&totals, posting, cells, stack ? 0 : NOTE_NO_STACK);
    }
    write_totals(writer, closed, totals);
}

static void write_without_stack(struct writer *writer, const struct closed *closed,
                                enum wait_kind kind, const char *object, const char *site,
                                uint64_t ns, uint64_t samples)
{
    struct wait_cells cells = {wait_kind_name(kind), object, site, site, "", ns, samples, 0};
    if (!ns)
        return;
    write_row(writer, closed, SCOPE_WAIT, cells, 0);
    write_row(writer, closed, SCOPE_STACK, cells, 0);
}

/* A thread that is ready shows no stack, so its start routine is all that can be named. A bare
 * address is not: only the threads that were seen asleep have one, and would stand apart. */
static void write_queueing(struct writer *writer, const struct closed *closed, uint64_t queued_ns)
{
    char storage[32];
    struct text cpus = TEXT_OVER(storage);
    seat_put_allowed(&cpus, &closed->thread.seat);
    const char *seen = closed->thread.tid == closed->process.pid ? NULL : closed->ledger.routine;
    bool is_named = seen && !strstr(seen, "+0x");
    char *site = is_named ? must_format("%s", seen) : routine_name(closed->thread.routine, "");
    write_without_stack(writer, closed, WAIT_CPU, cpu_list_count(cpus.data) == 1 ? cpus.data : "",
                        site, queued_ns, closed->ledger.awake_samples);
    free(site);
}

/* Frees it. The time after the last look is divided in the same shares as the time before. */
static void write_ledger(struct writer *writer, struct closed *closed, const struct loaded_row *row)
{
    struct ledger *ledger = &closed->ledger;
    uint64_t seen_ns =
        growth(ledger->is_from_start ? row->start_ns : ledger->first_ns, ledger->last_ns);
    uint64_t asleep_ns = growth(
        ledger->cpu_ns + ledger->queued_ns + (ledger->postings ? 0 : BOOKING_LAG_NS), seen_ns);
    uint64_t whole_ns =
        growth(row_amount(row, AMOUNT_CPU_NS).value, row_amount(row, AMOUNT_WALL_NS).value);
    uint64_t queued_ns =
        scale_by(whole_ns, ledger->queued_ns, MAX_OF(asleep_ns + ledger->queued_ns, 1));
    struct loaded_count sleeps = row_amount(row, AMOUNT_VOLUNTARY_SWITCHES);
    if (sleeps.measured && !sleeps.value && !ledger->postings)
        queued_ns = whole_ns;
    write_queueing(writer, closed, queued_ns);
    if (ledger->postings)
        write_sleep(writer, closed, whole_ns - queued_ns);
    else
        write_without_stack(writer, closed, WAIT_OTHER, "", "", whole_ns - queued_ns, 0);
    for (const struct posting *posting = ledger->postings; posting; posting = posting->hh.next)
        free_sightings(posting->sightings);
    HASH_FREE_ALL(ledger->postings);
    free(closed);
}

#define COPY_CELL(field, column) snprintf(field, sizeof(field), "%s", row->text[column])

static void take_identity(struct closed *closed, const struct loaded_row *row)
{
    const char *id = after_prefix(row->text[COLUMN_THREAD_ID], "t");
    if (id && scan_unsigned(&id, 16, &closed->process.id) && *id++ == '-')
        scan_unsigned(&id, 10, &closed->thread.serial);
    closed->process.ppid = (pid_t)row->number[COLUMN_PPID];
    COPY_CELL(closed->process.host, COLUMN_HOST);
    COPY_CELL(closed->process.program, COLUMN_PROGRAM);
    COPY_CELL(closed->process.command, COLUMN_COMMAND);
    COPY_CELL(closed->process.title, COLUMN_TITLE);
    COPY_CELL(closed->thread.name, COLUMN_NAME);
    COPY_CELL(closed->thread.entry, COLUMN_ENTRY);
    COPY_CELL(closed->thread.routine, COLUMN_ROUTINE);
}

static bool is_row_of(const struct closed *closed, const struct loaded_row *row)
{
    uint64_t middle_ns = (closed->ledger.first_ns + closed->ledger.last_ns) / 2;
    return middle_ns >= row->start_ns && middle_ns <= row_end_ns(row) &&
           closed->process.placement.rank == row->number[COLUMN_RANK];
}

static void settle_with_row(const struct loaded_row *row, void *context)
{
    const struct watch *watch = context;
    pid_t ids[] = {(pid_t)row->number[COLUMN_PID], (pid_t)row->number[COLUMN_TID]};
    struct namesakes *namesakes;
    watch->keep_up();
    HASH_FIND(hh, pending, ids, sizeof ids, namesakes);
    if (!namesakes)
        return;
    struct closed **link = &namesakes->first;
    while (*link && !is_row_of(*link, row))
        link = &(*link)->next;
    if (!*link)
        return;
    struct closed *closed = *link;
    *link = closed->next;
    take_identity(closed, row);
    write_ledger(watch->writer, closed, row);
}

void ledgers_settle(const struct watch *watch)
{
    if (!pending)
        return;
    struct load_request request = *watch->files;
    request.quiet = true;
    writer_flush(watch->writer);
    struct loader *loader = loader_open(&request);
    if (loader)
        loader_sums(loader, IN_MAIN, settle_with_row, (void *)watch);
    loader_close(loader);
    struct namesakes *namesakes, *next;
    HASH_ITER(hh, pending, namesakes, next) {
        if (!namesakes->first) {
            // NOLINTNEXTLINE(clang-analyzer-unix.Malloc): uthash moves the head
            HASH_DEL(pending, namesakes);
            free(namesakes);
        }
    }
    writer_flush(watch->writer);
}
