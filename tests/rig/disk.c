/* A bad disk, by LD_PRELOAD, for the files under $DISK_ROOT.
 *
 * While $DISK_CONTROL holds a file "full", "readonly" or "slow", the disk is so. Each sync copies the file, or the
 * directory's listing, into $DISK_CONTROL: that is all that a power cut would leave.
 */
#define _GNU_SOURCE
#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define REAL(name) ((typeof(&name))dlsym(RTLD_NEXT, #name))

static int ours(int fd, char *path) {
    char link[64];
    sprintf(link, "/proc/self/fd/%d", fd);
    ssize_t length = readlink(link, path, PATH_MAX - 1);
    path[length < 0 ? 0 : length] = 0;
    return !strncmp(path, getenv("DISK_ROOT"), strlen(getenv("DISK_ROOT")));
}

static int is(const char *state) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", getenv("DISK_CONTROL"), state);
    return !access(path, F_OK);
}

static int refuses(int fd) {
    char path[PATH_MAX];
    int error = !ours(fd, path) ? 0 : is("full") ? ENOSPC : is("readonly") ? EROFS : 0;
    if (error) errno = error;
    return error;
}

ssize_t write(int fd, const void *data, size_t size) { return refuses(fd) ? -1 : REAL(write)(fd, data, size); }

ssize_t pwrite64(int fd, const void *data, size_t size, off64_t at) {
    return refuses(fd) ? -1 : REAL(pwrite64)(fd, data, size, at);
}

int fsync(int fd) {
    char path[PATH_MAX], partial[PATH_MAX], kept[PATH_MAX];
    struct stat file;
    if (!ours(fd, path) || fstat(fd, &file)) return 0;
    while (is("slow")) usleep(10000);
    snprintf(partial, sizeof partial, "%s/partial-%d", getenv("DISK_CONTROL"), gettid());
    snprintf(kept, sizeof kept, "%s/%lu", getenv("DISK_CONTROL"), file.st_ino);
    int copy = open(partial, O_WRONLY | O_CREAT | O_TRUNC, 0600);
    if (S_ISDIR(file.st_mode)) {
        DIR *folder = opendir(path);
        for (struct dirent *entry; (entry = readdir(folder));)
            if (entry->d_type == DT_REG) dprintf(copy, "%lu %s\n", entry->d_ino, entry->d_name);
        closedir(folder);
    } else {
        off_t from = 0;
        while (sendfile(copy, fd, &from, 1 << 30) > 0) {}
    }
    close(copy);
    return rename(partial, kept);
}

/* And a bad wall clock. */
int clock_gettime(clockid_t clock, struct timespec *now) {
    int failed = REAL(clock_gettime)(clock, now);
    if (clock == CLOCK_REALTIME) now->tv_sec += 400000000 * (is("future") - is("past"));
    return failed;
}

int fdatasync(int fd) { return fsync(fd); }
