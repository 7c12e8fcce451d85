/* Assembly as people write it: a function without a size, and one with a symbol inside it. */
    .text
    .globl main, sized, unsized
    .type main, %function
main:
    nop
    ret
    .size main, . - main

    .type sized, %function
sized:
    nop
    .type nested, %function
nested:
    nop
    nop
    .size nested, . - nested
after_nested:
    nop
    ret
    .size sized, . - sized

unsized:
    nop
    nop
    ret

    .section .note.GNU-stack, "", %progbits
