/* unit.h: what every unit test program shares. */
#pragma once

#include <check.h>
#include <stdint.h>
#include <stdlib.h>

/* UNIT_MAIN("suite", test, test, ...) */
#define UNIT_MAIN(name, ...)                        \
    int main(void)                                  \
    {                                               \
        const TTest *tests[] = {__VA_ARGS__, NULL}; \
        return unit_run(name, tests);               \
    }

static inline int unit_run(const char *name, const TTest *const *tests)
{
    Suite *suite = suite_create(name);
    TCase *cases = tcase_create(name);
    tcase_set_timeout(cases, 120);
    for (; *tests; tests++)
        tcase_add_test(cases, *tests);
    suite_add_tcase(suite, cases);
    SRunner *runner = srunner_create(suite);
    srunner_run_all(runner, CK_ENV);
    int failed = srunner_ntests_failed(runner);
    srunner_free(runner);
    return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}

/* xorshift64: property tests get the same cases on every run. The seed is not 0. */
static inline uint64_t random_next(uint64_t *seed)
{
    *seed ^= *seed << 13;
    *seed ^= *seed >> 7;
    *seed ^= *seed << 17;
    return *seed;
}

static inline uint64_t random_below(uint64_t *seed, uint64_t limit)
{
    return random_next(seed) % limit;
}
