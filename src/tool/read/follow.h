/* follow.h: the rows that are added to a run's files while it goes on. */
#pragma once

#include "tool/read/load.h"

struct follower;

/* Passes over what the files of this scope hold already. The request has a pattern and a run. */
struct follower *follower_create(const struct load_request *request, enum scope scope);

const struct amounts *follower_amounts(const struct follower *follower);

/* Visits the run's rows that have become whole since the last call. */
void follower_read(struct follower *follower, row_visitor *visit, void *context);
