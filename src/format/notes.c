#include "format/notes.h"

const struct note_info note_table[NOTE_COUNT] = {
#define X(identifier, code, explains_empty, meaning) {code, explains_empty, meaning},
    NOTES(X)
#undef X
};

uint32_t note_of_fault(enum event_fault fault)
{
    static const uint32_t notes[] = {
        [FAULT_UNKNOWN_NAME] = NOTE_UNKNOWN_EVENT,
        [FAULT_UNSUPPORTED] = NOTE_UNSUPPORTED,
        [FAULT_DENIED] = NOTE_DENIED,
        [FAULT_KERNEL_ONLY] = NOTE_KERNEL_ONLY,
        [FAULT_NO_DESCRIPTORS] = NOTE_NO_FDS,
        [FAULT_DESCRIPTOR_LOST] = NOTE_FD_CLOSED,
        [FAULT_OPEN_FAILED] = NOTE_OPEN_FAILED,
        [FAULT_STOPPED] = NOTE_STOPPED,
        [FAULT_NO_COUNTER] = NOTE_NEVER_RAN,
    };
    return fault < COUNT_OF(notes) ? notes[fault] : NOTE_OPEN_FAILED;
}

void notes_write(struct text *out, uint32_t notes)
{
    for (; notes; notes &= notes - 1) {
        text_put(out, note_table[__builtin_ctz(notes)].code);
        if (notes & (notes - 1))
            text_put_char(out, ' ');
    }
}

uint32_t notes_parse(const char *cell, size_t length)
{
    uint32_t notes = 0;
    for (size_t start = 0, end; start < length; start = end + 1) {
        /* An editor may have made the spaces into tabs, or into ones beyond ASCII. */
        for (end = start; end < length && (signed char)cell[end] > ' ';)
            end++;
        for (unsigned index = 0; index < NOTE_COUNT; index++)
            if (word_is(cell + start, end - start, note_table[index].code))
                notes |= 1U << index;
    }
    return notes;
}
