/* lookup.h: uthash as the tool uses it, and keys made of several cells. */
#pragma once

#include <string.h>

#include "tool/base/message.h"

static inline uint64_t hash_bytes(const void *bytes, size_t length)
{
    uint64_t hash = length;
    for (size_t at = 0; at < length; at += sizeof hash) {
        uint64_t word = 0;
        if (length - at >= sizeof word)
            memcpy(&word, (const char *)bytes + at, sizeof word);
        else
            memcpy(&word, (const char *)bytes + at, length - at);
        unsigned __int128 product = (unsigned __int128)(hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
        hash = (uint64_t)product ^ (uint64_t)(product >> 64);
    }
    return hash;
}

#define uthash_malloc(size) must_resize(NULL, size, 1)
#define HASH_FUNCTION(key, length, hash) ((hash) = (unsigned)hash_bytes(key, length))
#include <uthash.h>

/* The entry with this key. A new one is zeroed, and its hh.key is a copy with a NUL after it. */
#define HASH_GET(head, bytes, length)                             \
    __extension__({                                               \
        __typeof__(head) got_;                                    \
        unsigned length_ = (unsigned)(length);                    \
        HASH_FIND(hh, head, bytes, length_, got_);                \
        if (!got_) {                                              \
            got_ = must_alloc(1, sizeof *got_ + length_ + 1);     \
            const void *copy_ = memcpy(got_ + 1, bytes, length_); \
            HASH_ADD_KEYPTR(hh, head, copy_, length_, got_);      \
        }                                                         \
        got_;                                                     \
    })
#define HASH_GET_STR(head, string) HASH_GET(head, string, strlen(string))

/* Empties a table whose entries are single blocks. */
#define HASH_FREE_ALL(head)                      \
    do {                                         \
        __typeof__(head) entry_ = (head), next_; \
        HASH_CLEAR(hh, head);                    \
        for (; entry_; entry_ = next_) {         \
            next_ = entry_->hh.next;             \
            free(entry_);                        \
        }                                        \
    } while (0)

/* A buffer that is reused from row to row. */
struct lookup_key {
    char *bytes;
    unsigned length, capacity;
};

static inline void key_add_bytes(struct lookup_key *key, const void *bytes, size_t length)
{
    if (!key->bytes || key->length + length > key->capacity) {
        key->capacity = 2 * (key->length + (unsigned)length);
        key->bytes = must_resize(key->bytes, key->capacity, 1);
    }
    memcpy(key->bytes + key->length, bytes, length);
    key->length += (unsigned)length;
}

static inline void key_add(struct lookup_key *key, const char *text)
{
    key_add_bytes(key, text, strlen(text) + 1);
}
