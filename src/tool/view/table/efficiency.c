/* efficiency.c: parallel efficiency, and under it the factors that multiply to it. */
#include "tool/base/grid.h"
#include "tool/model/losses.h"
#include "tool/view/table/table.h"

/* No grid, which would shorten the details. They hold none of the user's text. */
static void print_factor(const struct run_summary *run, enum factor factor, FILE *out)
{
    double value = run->efficiency->factors[factor];
    char *detail = factor_detail(run, factor);
    fprintf(out, factor == FACTOR_PARALLEL ? "  %-19s" : "    %-17s", factor_table[factor].title);
    fprintf(out, "%9s%s%s\n", value < 0 ? "-" : figure_percent(value).text, *detail ? "   " : "",
            detail);
    free(detail);
}

void table_efficiency(const struct table *table)
{
    const struct efficiency *efficiency = table->run->efficiency;
    if (!efficiency)
        return;
    fputc('\n', table->out);
    for (enum factor factor = 0; efficiency_has_factors(efficiency) && factor < FACTOR_COUNT;
         factor++)
        print_factor(table->run, factor, table->out);
    if (efficiency->note)
        paragraph_print(table->out, "%s", efficiency->note);
}
