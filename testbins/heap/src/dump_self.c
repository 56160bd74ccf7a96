/* Makes an AArch64 program write its own core when it traps, laid out as the kernel's is. The
 * cores that qemu writes do not list their files. */
#define _GNU_SOURCE
#include <elf.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/procfs.h>
#include <ucontext.h>
#include <unistd.h>

enum { PAGE = 4096 };

/* Nothing here may call malloc. */
static char maps[16384], notes[16384], paths[8192];
static size_t notes_size, paths_size, segment_count = 1;
static unsigned long files[1024] = {0, PAGE};
static Elf64_Phdr segments[128];

static void add_note(const char *name, int type, const void *data, size_t size) {
    Elf64_Nhdr header = {strlen(name) + 1, size, type};
    memcpy(notes + notes_size, &header, sizeof header);
    strcpy(notes + notes_size + sizeof header, name);
    memcpy(notes + notes_size + sizeof header + 8, data, size);
    notes_size += sizeof header + 8 + (size + 3) / 4 * 4;
}

static void add_mapping(const char *line) {
    unsigned long start, end, offset;
    char access[5], path[300] = "";
    sscanf(line, "%lx-%lx %4s %lx %*s %*s %299s", &start, &end, access, &offset, path);
    if (*path == '/') {
        memcpy(files + 2 + 3 * files[0]++, (unsigned long[]){start, end, offset / PAGE}, 24);
        paths_size += sprintf(paths + paths_size, "%s", path) + 1;
    }
    int is_writable = access[1] == 'w';
    unsigned long kept = is_writable || *path != '/' ? end - start : offset ? 0 : PAGE;
    if (*access == 'r')
        segments[segment_count++] = (Elf64_Phdr){PT_LOAD, PF_R | is_writable * PF_W, 0, start, 0, kept, end - start, 1};
}

static void dump(int signal, siginfo_t *info, void *context) {
    read(open("/proc/self/maps", O_RDONLY), maps, sizeof maps - 1);
    for (char *line = strtok(maps, "\n"); line; line = strtok(NULL, "\n")) add_mapping(line);

    struct elf_prstatus status = {0};
    memcpy(status.pr_reg, ((ucontext_t *)context)->uc_mcontext.regs, sizeof status.pr_reg);
    add_note("CORE", NT_PRSTATUS, &status, sizeof status);
    add_note("LINUX", NT_ARM_TLS, (void *[]){__builtin_thread_pointer()}, 8);
    add_note("CORE", NT_AUXV, (unsigned long[]){AT_ENTRY, getauxval(AT_ENTRY), AT_NULL, 0}, 32);
    memcpy(files + 2 + 3 * files[0], paths, paths_size);
    add_note("CORE", NT_FILE, files, 16 + 24 * files[0] + paths_size);

    Elf64_Ehdr header = {{0x7f, 'E', 'L', 'F', ELFCLASS64, ELFDATA2LSB, EV_CURRENT}, ET_CORE, EM_AARCH64,
                         EV_CURRENT, 0, sizeof header, 0, 0, sizeof header, sizeof *segments, segment_count};
    size_t table_size = segment_count * sizeof *segments;
    segments[0] = (Elf64_Phdr){PT_NOTE, 0, sizeof header + table_size, (size_t)notes, 0, notes_size, 0, 4};
    for (size_t i = 1; i < segment_count; i++) segments[i].p_offset = segments[i - 1].p_offset + segments[i - 1].p_filesz;
    int core = open("core", O_CREAT | O_WRONLY | O_TRUNC, 0644);
    write(core, &header, sizeof header);
    write(core, segments, table_size);
    for (size_t i = 0; i < segment_count; i++) write(core, (void *)segments[i].p_vaddr, segments[i].p_filesz);
    _exit(0);
}

__attribute__((constructor)) static void dump_on_trap(void) {
    sigaction(SIGILL, &(struct sigaction){.sa_sigaction = dump, .sa_flags = SA_SIGINFO}, NULL);
}
