/* embed.h: builds files into the tool as one string: EMBED(style, FILE_BYTES("view/a.css")). */
#pragma once

#define FILE_BYTES(path) ".incbin \"src/tool/" path "\"\n"

#define EMBED(name, bytes)                                                      \
    __asm__(".pushsection .rodata\n" #name ":\n" bytes ".byte 0\n.popsection"); \
    extern const char name[] __attribute__((visibility("hidden")))
