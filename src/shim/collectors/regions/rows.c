/* rows.c: from a thread's regions to rows, while the thread may be running on. */
#include "shim/collectors/regions/state.h"
#include "shim/core/output.h"

/* Not on the stack, which may be a minimal one, and not static, since most hosts never need it. */
static struct {
    struct count totals[EVENTS_MAX];
    struct cell cells[EVENTS_MAX];
    char parent[REGION_TEXT_MAX + 1];
} * scratch;

/* Copies the region's totals, with an open call up to flush_now. Returns whether it is open. */
static bool copy_totals(const struct thread_regions *regions, const struct region *region)
{
    for (;;) {
        uint64_t turns = __atomic_load_n(&region->turns, __ATOMIC_ACQUIRE);
        for (size_t i = 0; i < 2 * regions->pairs; i++) {
            uint64_t closed = slot_value(region->closed[i]);
            /* A call that began after flush_now was taken adds nothing. */
            uint64_t open = turns % 2 ? slot_value(region->opened[i] + regions->flush_now[i]) : 0;
            regions->flush_sum[i] = MAX_OF(closed, open);
        }
        __atomic_thread_fence(__ATOMIC_ACQUIRE);
        if (__atomic_load_n(&region->turns, __ATOMIC_RELAXED) == turns)
            return turns % 2;
    }
}

static void write_row(const struct thread_regions *regions, struct region *region,
                      uint32_t thread_notes)
{
    uint64_t *sum = regions->flush_sum;
    bool is_open = copy_totals(regions, region);
    uint64_t calls = growth(region->calls_reported, region->calls);
    region->calls_reported += calls;
    for (size_t i = 0; i < 2 * regions->pairs; i++) {
        sum[i] = growth(region->reported[i], sum[i]);
        region->reported[i] += sum[i];
    }
    if (calls == 0 && sum[SLOT_WALL] == 0)
        return;

    uint32_t history = region_history(region);
    if (is_open)
        history |= NOTE_REGION_OPEN | NOTE_FD_CLOSED |
                   (regions->pauses_seen != regions_pauses ? NOTE_PAUSED : 0);
    const uint32_t if_a_cell_is_empty = NOTE_FD_CLOSED | NOTE_ONLY_TIMED;
    struct timespan span = {.wall_ns = sum[SLOT_WALL],
                            .notes = (history & ~if_a_cell_is_empty) | thread_notes,
                            .cells = scratch->cells};
    for (int i = 0; i < shim.events.count; i++)
        span.cells[i] = regions_cell(regions, regions->events, sum, i, history, &span.notes);
    cells_drop_stuck_zeros(&shim.events, scratch->totals, span.cells, &span.notes);

    struct text parent = TEXT_OVER(scratch->parent);
    tree_put_path(&parent, region->parent);
    output_add(&(struct row){.scope = SCOPE_REGION,
                             .thread = &regions->thread->identity,
                             .span = &span,
                             .region = region->name,
                             .parent = parent.data,
                             .depth = region->parent->depth,
                             .calls = calls});
}

void regions_write_rows(struct thread_regions *regions)
{
    if (!scratch)
        scratch = arena_alloc(&shim.arena, sizeof *scratch);
    if (!scratch)
        return;
    regions_take_for_flush(regions);
    for (int i = 0; i < shim.events.count; i++)
        scratch->totals[i] = user_reader_count(regions->reader, regions->flush_now, i);
    uint32_t misuse = regions->thread->notes & (NOTE_REGION_LIMIT | NOTE_REGION_UNMATCHED);
    uint32_t thread_notes = misuse | cost_note(regions);
    for (struct region *region = regions->table; region; region = region->hh.next)
        write_row(regions, region, thread_notes);
}
