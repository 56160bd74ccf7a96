logger.elf: logger.c
	clang-19 --target=thumbv7em-none-eabi -Os -g -ffreestanding -nostdlib -fuse-ld=lld -Wl,-e,reset logger.c -o logger.elf
