/* Preloaded into a process, it counts the calls that change a file, and makes the chosen one go wrong. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <sys/types.h>
#include <unistd.h>

enum { COUNT, CRASH, FAIL_ONCE, FAIL_FROM_THEN_ON };
enum { CRASHED = 99 };

static long calls, chosen = -1;
static int mode;

void arm(long call, int how) {
    calls = 0;
    chosen = call;
    mode = how;
}

long calls_so_far(void) { return calls; }

static int crashes_now(void) { return mode == CRASH && calls == chosen; }

static int fails(void) {
    if (crashes_now())
        _exit(CRASHED);
    long call = calls++;
    errno = EIO;
    return (mode == FAIL_ONCE && call == chosen) || (mode == FAIL_FROM_THEN_ON && call >= chosen);
}

#define REAL(type, name, parameters) ((type(*) parameters)dlsym(RTLD_NEXT, #name))

#define CHANGE(name, parameters, arguments) \
    int name parameters { return fails() ? -1 : REAL(int, name, parameters) arguments; }

/* A write that is crashed into is torn: half of it reaches the file. */
#define WRITE(name, parameters, ...)                                              \
    ssize_t name parameters {                                                     \
        if (file > 2 && crashes_now())                                            \
            REAL(ssize_t, name, parameters)(file, data, size / 2, ##__VA_ARGS__); \
        if (file > 2 && fails())                                                  \
            return -1;                                                            \
        return REAL(ssize_t, name, parameters)(file, data, size, ##__VA_ARGS__);  \
    }

WRITE(write, (int file, const void *data, size_t size))
WRITE(pwrite, (int file, const void *data, size_t size, off_t at), at)
WRITE(pwrite64, (int file, const void *data, size_t size, off64_t at), at)
CHANGE(ftruncate, (int file, off_t size), (file, size))
CHANGE(ftruncate64, (int file, off64_t size), (file, size))
CHANGE(truncate, (const char *path, off_t size), (path, size))
CHANGE(truncate64, (const char *path, off64_t size), (path, size))
CHANGE(rename, (const char *from, const char *to), (from, to))
CHANGE(unlink, (const char *path), (path))
CHANGE(unlinkat, (int folder, const char *path, int flags), (folder, path, flags))
CHANGE(rmdir, (const char *path), (path))

/* Only the process dies here, never the machine, so there is no need to wait for the disk. */
int fsync(int file) { return fails() ? -1 : 0; }
int fdatasync(int file) { return fails() ? -1 : 0; }
