/* title.h: notices when the host has written over its arguments, as servers do for ps. It makes no
 * system call. */
#pragma once

/* argv is the kernel's, whose strings follow each other. */
void title_start(char *const *argv);

/* Brings shim.process.title up to date. Under the lock. */
void title_refresh(void);
