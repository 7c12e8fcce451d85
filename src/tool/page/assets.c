#include "tool/page/assets.h"

#define FILE_BYTES(name) ".incbin \"src/tool/page/web/" name "\"\n"
#define EMBED(symbol, bytes)                                                                      \
    __asm__(".pushsection .rodata\n.globl " #symbol "\n.hidden " #symbol "\n" #symbol ":\n" bytes \
            ".byte 0\n.popsection")

EMBED(page_template, FILE_BYTES("page.html"));
EMBED(page_style, FILE_BYTES("page.css"));

/* One script, in which each file may use those before it. */
// clang-format off
EMBED(page_script,
      FILE_BYTES("data.js")
      FILE_BYTES("dom.js")
      FILE_BYTES("table.js")
      FILE_BYTES("plot.js")
      FILE_BYTES("timeline.js")
      FILE_BYTES("charts.js")
      FILE_BYTES("answer.js")
      FILE_BYTES("sections.js")
      FILE_BYTES("threads.js")
      FILE_BYTES("main.js"));
// clang-format on
