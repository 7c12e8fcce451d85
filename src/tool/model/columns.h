/* columns.h: the one model of columns. Every view takes its headings and its cells from here.
 *
 *     struct columns columns = columns_for_people(&total_line);
 *     struct datum datum = column_read(&columns.list[0], &line);
 *
 * A recorded column is an entry of format/columns.h, a built-in metric one of events/metrics.c,
 * and any other derived column one of derived.c. formulas.h makes metrics into columns. */
#pragma once

#include "events/scan.h"
#include "tool/base/figure.h"
#include "tool/model/group.h"

/* A group, as a line of a table. */
struct line {
    const struct amounts *amounts;
    unsigned keys;
    const struct group *group, *total;
    bool is_sum; /* of other lines, whose threads are not alike */
};

/* What a line has in a column. */
struct datum {
    enum {
        DATUM_BLANK, /* the column says nothing about such a line */
        DATUM_MISSING,
        DATUM_TEXT,
        DATUM_WHOLE,
        DATUM_REAL,
    } kind;
    bool partial, estimate;
    const char *text; /* it lasts until the next column is read */
    double number;    /* of a whole one too */
    wide_count whole;
};

static inline struct datum datum_whole(wide_count count)
{
    return (struct datum){.kind = DATUM_WHOLE, .number = (double)count, .whole = count};
}

/* A negative number stands for a missing one, as the functions of group.h return it. */
static inline struct datum datum_real(double number)
{
    return number < 0 ? (struct datum){.kind = DATUM_MISSING}
                      : (struct datum){.kind = DATUM_REAL, .number = number};
}

/* The kinds of table, by what their lines are. */
enum {
    ON_POOLS = 1 << 0,
    ON_NAMES = 1 << 1,
    ON_THREADS = 1 << 2,
    ON_PROCESSES = 1 << 3,
    ON_RANKS = 1 << 4,
    ON_PROGRAMS = 1 << 5,
    ON_HOSTS = 1 << 6, /* and runs */
    ON_REGIONS = 1 << 7,
    ON_ALL = (1 << 8) - 1,
    /* These two have only their own columns. */
    ON_WAITS = 1 << 8,
    ON_LIVES = 1 << 9, /* how the threads' time divides */
};

enum { LAST_TURN = 5 };

struct column {
    const char *name;  /* in csv and json, and for --columns and --sort */
    const char *title; /* for people */
    const char *brief; /* a shorter title, for the crowded tables of pools and regions */
    const char *help;
    enum unit unit;
    unsigned scopes; /* the kinds of row that it can be had from */

    /* How it is derived. Without a function, it is the first input over the second. */
    struct datum (*derive)(const struct column *column, const struct line *line);
    const char *input_names[2];
    enum wait_kind wait;
    bool is_ratio; /* so csv and json have it unasked */

    /* on has the tables that show it unasked. Those that are also in spare_on show it only if there
     * is room, which goes to the lowest turn first. */
    unsigned on, spare_on;
    int turn;
    bool (*is_useful)(const struct line *total);

    /* Filled in by the lists below. */
    enum { COLUMN_IS_DERIVED, COLUMN_IS_LABEL, COLUMN_IS_AMOUNT, COLUMN_IS_STATISTIC } kind;
    enum fixed_column label;
    int inputs[2];           /* amounts, or NO_AMOUNT. A metric has only its first event here */
    struct binding *binding; /* of a metric */
    bool is_asked;           /* by -M or --metric */
};

struct datum column_read(const struct column *column, const struct line *line);

/* Whether it is a built-in ratio of two events, and so tells of the first. */
bool column_is_event_ratio(const struct column *column);

/* An input that the group has no count of, or NO_AMOUNT. */
int column_missing_input(const struct column *column, const struct group *group);

/* As people read it, with its marks. Text may be cut. */
struct figure datum_figure(struct datum datum, enum unit unit);

struct columns {
    struct column *list;
    size_t count;
    struct names *names;      /* that had to be made up */
    struct binding *bindings; /* the latest of its metrics' */
};

#define FOR_EACH_COLUMN(each, columns)                                                           \
    for (const struct column *each = (columns)->list; each < (columns)->list + (columns)->count; \
         each++)

/* Every column that can be had from these amounts. */
struct columns columns_all(const struct amounts *amounts);
void columns_release(struct columns *columns);

/* By name or title, in any letter case; space, - and _ count as the same. NULL if there is none. */
const struct column *columns_find(const struct columns *columns, const char *name, size_t length);

/* The same, and an event by any of its spellings. */
const struct column *columns_typed(const struct columns *columns, struct span typed);

/* Takes the text, and keeps it for as long as the list. */
const char *columns_keep(struct columns *columns, char *text);

/* For a name that the code itself gives. NULL if the reports lack the column's inputs. */
const struct column *columns_named(const struct columns *columns, const char *name);

/* Whether a file's column of this name is one that pcshim report worked out. */
bool column_name_is_derived(const char *name);

#define EVENTS_GO_HERE "*"

/* In the order of display. An entry with no unit only places and titles a column that exists. */
extern const struct column column_entries[];
extern const size_t column_entry_count;

/* Whether a group by these keys has one value of the label: its rows agree, or can be summed up. */
bool label_is_settled(enum fixed_column label, unsigned keys);

struct datum label_read(const struct column *column, const struct line *line);
