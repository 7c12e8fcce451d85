/* perf_records.h: the records of perf's files, and writing those that the kernel does not.
 * Async-signal-safe. The formats are those of perf.data-file-format.txt in Linux. */
#pragma once

#include "format/identity.h"
#include "perf/sideband.h"

#define PERF_FILE_MAGIC "PERFILE2"

enum {
    RECORD_HEADER_ATTR = 64,
    RECORD_FINISHED_ROUND = 68,
    RECORD_AUXTRACE_INFO = 70,
    RECORD_AUXTRACE = 71,
    RECORD_EVENT_UPDATE = 78,
    RECORD_HEADER_FEATURE = 80,
    RECORD_SIZE_MAX = 65535,

    EVENT_UPDATE_NAME = 2,
    FEATURE_HOSTNAME = 3,
    FEATURE_VERSION = 5,
    FEATURE_ARCH = 6,
    FEATURE_CMDLINE = 11,
    MISC_MMAP_BUILD_ID = 1 << 14,
    BUILD_ID_MAX = 20,
    STORED_ATTR_SIZE = 128,
};

struct build_id {
    uint8_t size, reserved[3];
    uint8_t bytes[BUILD_ID_MAX];
};

/* A path follows. */
struct mapping_record {
    struct perf_event_header header;
    uint32_t pid, tid;
    uint64_t start, length, offset;
    union {
        struct {
            uint32_t major, minor;
            uint64_t inode, generation;
        } file;
        struct build_id build_id; /* with MISC_MMAP_BUILD_ID */
    };
    uint32_t protection, flags;
};

/* A name follows. */
struct name_record {
    struct perf_event_header header;
    uint32_t pid, tid;
};

struct task_record {
    struct perf_event_header header;
    uint32_t pid, parent_pid, tid, parent_tid;
    uint64_t time;
};

struct lost_record {
    struct perf_event_header header;
    uint64_t id, count;
};

/* What a thread's event has gained since its last such record. */
struct read_record {
    struct perf_event_header header;
    uint32_t pid, tid;
    uint64_t value, enabled_ns, running_ns;
};

/* Whole records gather in the buffer, which holds at least RECORD_SIZE_MAX bytes. */
struct perf_writer {
    char *buffer;
    size_t length, capacity;
    void (*spill)(struct perf_writer *writer); /* stores the buffer, and sets length to 0 */
    uint32_t pid;
    uint16_t id_size; /* 8 where trailers end with PERF_SAMPLE_IDENTIFIER, which is then 0 */
};

/* The place for the next size bytes, which the caller fills. */
void *perf_writer_extend(struct perf_writer *writer, size_t size);

/* Appends a record that starts with a header whose size is yet to be set, then a string unless it
 * is NULL, then a trailer unless tid is 0. */
void perf_put_record(struct perf_writer *writer, const void *record, size_t size,
                     const char *string, pid_t tid, uint64_t time);

void perf_put_name(struct perf_writer *writer, pid_t tid, const char *name, uint64_t time);

/* kind is PERF_RECORD_FORK or PERF_RECORD_EXIT. */
void perf_put_task(struct perf_writer *writer, uint32_t kind, pid_t tid, uint64_t time);
void perf_put_lost(struct perf_writer *writer, pid_t tid, uint64_t count, uint64_t time);

/* Lets perf sort, and let go of, what came before. */
void perf_put_round(struct perf_writer *writer);

/* What an event has gained since its last such record. */
struct count;
void perf_put_gain(struct perf_writer *writer, pid_t tid, const struct count *gain, uint64_t time);

/* Stores an attr in STORED_ATTR_SIZE bytes, whichever kernel headers this was built with. */
void perf_store_attr(void *to, const struct perf_event_attr *attr);

/* Times are Unix time. The last two are for a file that is written from outside its process. */
struct recording_origin {
    uint64_t started_ns;
    uint64_t born_ns; /* of the process, or 0 if it is no older than its recording */
    uint64_t uid;     /* of the process, or 0 if it is the file's owner's */
};

/* The start of a file in the streaming format. Its command line holds who the process is, as
 * pcshim run=ID program=NAME start=UNIX_NS boot=ID born=UNIX_NS uid=UID. */
void perf_put_stream_header(struct perf_writer *writer, const struct perf_event_attr *attr,
                            const char *event_name, const struct process_identity *process,
                            struct recording_origin origin);
