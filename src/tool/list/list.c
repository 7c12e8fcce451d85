/* list.c: pcshim list. */
#include <string.h>

#include "events/event.h"
#include "tool/command.h"

static int list_main(int argc, char **argv)
{
    static struct event_set set;
    char line[512];
    struct text text = TEXT_OVER(line);
    if (argc != 3 || strcmp(argv[1], "--attr") != 0)
        return EXIT_BAD_CALL;
    int status = events_parse(&set, argv[2], "/sys", &text);
    if (status == 0 && set.count)
        event_describe(&set.events[0], &text);
    puts(line);
    return status ? EXIT_BAD_CALL : 0;
}

COMMAND(list_command) = {"list", "show the events here, and whether each opens", list_main};
