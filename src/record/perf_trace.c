#include "record/perf_trace.h"

enum { RECORD_TIME_CONV = 79, AUXTRACE_INTEL_PT = 1, PIECE_SIZE = 32 * 1024 };

struct trace_file_start perf_trace_start(const struct tracer *tracer, uint64_t file_size)
{
    struct trace_file_start start = {
        .header_size = offsetof(struct trace_file_start, attr),
        .event_size = sizeof start.attr + sizeof start.ids,
        .records = {sizeof start, growth(sizeof start, file_size)},
        .ids = {offsetof(struct trace_file_start, id), sizeof start.id},
        .id = 1};
    start.events = (struct file_section){start.header_size, start.event_size};
    memcpy(start.magic, PERF_FILE_MAGIC, sizeof start.magic);
    /* perf adds events of its own while it decodes, and then needs an id in each record. */
    struct perf_event_attr attr = tracer->attr;
    attr.sample_type |= PERF_SAMPLE_IDENTIFIER;
    perf_store_attr(start.attr, &attr);
    return start;
}

void perf_put_trace_facts(struct perf_writer *writer, const struct tracer *tracer,
                          const struct tsc_conversion *conversion)
{
    writer->id_size = sizeof(uint64_t);
    struct {
        struct perf_event_header header;
        uint64_t shift, multiplier, zero, base_ticks, tick_mask;
        uint8_t is_known, is_short, reserved[6];
    } times = {{.type = RECORD_TIME_CONV}, conversion->shift,      conversion->multiplier,
               conversion->zero,           conversion->base_ticks, conversion->tick_mask,
               conversion->is_known,       conversion->is_short,   {0}};
    if (conversion->is_known)
        perf_put_record(writer, &times, sizeof times, NULL, 0, 0);

    struct {
        struct perf_event_header header;
        uint64_t kind, pmu_type, shift, multiplier, zero, has_times, tsc_bit, noretcomp_bit;
        uint64_t has_switches, is_snapshot, is_per_cpu, mtc_bit, mtc_period_bits;
        uint64_t tsc_per_crystal[2], cyc_bit, max_nonturbo_ratio, filter_length;
    } facts = {.header.type = RECORD_AUXTRACE_INFO,
               .kind = AUXTRACE_INTEL_PT,
               .pmu_type = tracer->attr.type,
               .shift = conversion->shift,
               .multiplier = conversion->multiplier,
               .zero = conversion->zero,
               .has_times = conversion->is_known,
               .tsc_bit = tracer->tsc_bit,
               .noretcomp_bit = tracer->noretcomp_bit,
               .is_snapshot = true,
               .mtc_bit = tracer->mtc_bit,
               .mtc_period_bits = tracer->mtc_period_bits,
               .tsc_per_crystal = {tracer->tsc_per_crystal[0], tracer->tsc_per_crystal[1]},
               .cyc_bit = tracer->cyc_bit,
               .max_nonturbo_ratio = tracer->max_nonturbo_ratio};
    perf_put_record(writer, &facts, sizeof facts, NULL, 0, 0);
}

void perf_put_trace_data(struct perf_writer *writer, const struct aux_contents *contents,
                         uint32_t index, pid_t tid, uint64_t ticks)
{
    size_t size = contents->parts[0].size + contents->parts[1].size, padding = -size % 8;
    struct {
        struct perf_event_header header;
        uint64_t size, offset, ticks;
        uint32_t index, tid, cpu, reserved;
    } record = {.header.type = RECORD_AUXTRACE,
                .size = size + padding,
                .ticks = ticks,
                .index = index,
                .tid = (uint32_t)tid,
                .cpu = UINT32_MAX};
    perf_put_record(writer, &record, sizeof record, NULL, 0, 0);
    for (size_t part = 0; part < COUNT_OF(contents->parts); part++) {
        for (size_t at = 0; at < contents->parts[part].size; at += PIECE_SIZE) {
            size_t length = MIN_OF(contents->parts[part].size - at, PIECE_SIZE);
            memcpy(perf_writer_extend(writer, length), contents->parts[part].data + at, length);
        }
    }
    memset(perf_writer_extend(writer, padding), 0, padding);
}
