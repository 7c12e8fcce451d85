/* verify.h: pcshim doctor --verify. */
#pragma once

#include "tool/cmd/doctor/doctor.h"

/* Prints the checks, then the machine. Returns whether all that could be counted is right. */
bool verify(const struct patient *patient);
