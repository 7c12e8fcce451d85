/* causes.h: the findings on why threads were slow. */
#pragma once

#include "tool/model/findings.h"

void find_causes(struct findings *findings, const struct run_summary *run);
