/* image_none.c: stands in for dw/ in a build without libdw's header. No image ever opens. */
#include <unistd.h>

#include "tool/profile/image.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"

struct image *image_open(int fd, const char *path, const char *debug_folder, const char **problem)
{
    close(fd);
    *problem = "pcshim was built without libdw. Install libdw-dev, and build it again";
    return NULL;
}

void image_close(struct image *image)
{
}

bool image_build_id(struct image *image, struct build_id *id)
{
    return false;
}

bool image_address_of(const struct image *image, uint64_t offset, uint64_t *address)
{
    return false;
}

const char *image_function(struct image *image, uint64_t address)
{
    return NULL;
}

struct unwind_rule *image_unwind_rule(struct image *image, uint64_t address)
{
    return NULL;
}

enum step unwind_rule_apply(const struct unwind_rule *rule, struct machine *machine)
{
    return STEP_FAILED;
}

uint64_t image_function_start(struct image *image, uint64_t address)
{
    return address;
}

void image_source(struct image *image, uint64_t address, struct source *source)
{
    *source = (struct source){0};
}

const char *image_variable(struct image *image, uint64_t address, uint64_t *offset)
{
    return NULL;
}

uint64_t image_variable_address(struct image *image, const char *name)
{
    return 0;
}

uint64_t image_code_shift(const struct image *image)
{
    return 0;
}
