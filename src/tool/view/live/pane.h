/* pane.h: the bottom lines of the terminal on stderr, kept for the live view.
 *
 * The program writes to the same terminal. Moving the cursor up to redraw would erase its output,
 * so the pane lies outside the scrolling region, and the cursor is always put back. */
#pragma once

#include "sys/base.h"

/* The most lines that it can show now. 0 while pcrun is in the background. */
size_t live_pane_room(void);

/* text is whole lines, at most as many as there is room for. */
void live_pane_draw(const char *text);

/* Wipes the pane, and gives its lines back. */
void live_pane_close(void);
