MEMORY {
    FLASH (rx) : ORIGIN = 0, LENGTH = 64K
    RAM (rw) : ORIGIN = 0x20000000, LENGTH = 16K
}
ENTRY(next)
SECTIONS {
    .text : { *(.text*) *(.rodata*) } > FLASH
    .data : { *(.data*) } > RAM AT > FLASH
    .bss : { *(.bss*) } > RAM
    /DISCARD/ : { *(.ARM.exidx*) }
}
