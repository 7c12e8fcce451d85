/* regions.h: the calls of pcshim.h, as the shim carries them out. Call them without the lock. */
#pragma once

#define PCSHIM_PROVIDER_
#include <pcshim.h>

int regions_begin(const char *name);
int regions_end(const char *name);
int regions_phase(int track, const char *name, int resumes);

int regions_pause(void);
int regions_resume(void);

int regions_read_thread(struct pcshim_count *counts, int max);
int regions_reset_thread(void);
int regions_read(const char *name, struct pcshim_total *total, struct pcshim_count *counts,
                 int max);
int regions_reset(const char *name);
