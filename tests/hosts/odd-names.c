// Thread names hold what CSV and spreadsheets treat specially, and the locale is left alone.
#include "host.h"
#include <locale.h>

int main(void)
{
    say("locale %s", setlocale(LC_ALL, NULL));
    run_worker("a,b");
    run_worker("say \"hi\"");
    run_worker("=1+1");
    run_worker("@home");
    run_worker("größe");
    return 0;
}
