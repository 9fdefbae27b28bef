#include "io/file_writer.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "io/path.h"

/* A writer holds a lock on its temporary file, and the kernel drops the lock when the process dies.
 * That is how a sweep tells the leftovers of a killed run from the files of a live one. */
#define TEMPORARY_PREFIX ".imform-partial-"

static imf_status fail_to_write(int cause, imf_error *error) {
    if (cause == EEXIST)
        return IMF_FAIL(error, IMF_ERROR_INPUT, "is already there; use --overwrite to replace it");
    const bool full = cause == ENOSPC || cause == EDQUOT || cause == EFBIG;
    return IMF_FAIL(error, IMF_ERROR_INPUT, "cannot be written (%s); %s", strerror(cause),
                    full ? "free some space and run again"
                         : "choose a place that you can write to");
}

static void make_parent_directories(char *path) {
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = 0;
        (void)mkdir(path, 0777); /* a real failure shows when the file is created */
        *slash = '/';
    }
}

/* Returns the descriptor of a new, locked file; or -1, with EEXIST if another name is needed. */
static int create_locked(char *path, mode_t mode) {
    const int flags = O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC;
    int descriptor = open(path, flags, mode);
    if (descriptor < 0 && errno == ENOENT) {
        make_parent_directories(path);
        descriptor = open(path, flags, mode);
    }
    if (descriptor < 0)
        return -1;
    (void)flock(descriptor, LOCK_EX); /* where locks do not work, sweeps remove nothing */
    struct stat facts;
    if (fstat(descriptor, &facts) == 0 && facts.st_nlink == 0) { /* swept before it was locked */
        close(descriptor);
        errno = EEXIST;
        return -1;
    }
    return descriptor;
}

static void release(imf_writer *writer) {
    free(writer->path);
    free(writer->temporary);
    *writer = (imf_writer){0};
}

imf_status imf_writer_check_kind(const char *path, imf_error *error) {
    struct stat facts;
    if (stat(path, &facts) != 0 || S_ISREG(facts.st_mode))
        return IMF_OK;
    return IMF_FAIL(error, IMF_ERROR_INPUT, "is %s; name a file",
                    S_ISDIR(facts.st_mode) ? "a directory"
                                           : "a pipe, a socket or a device, and is never replaced");
}

imf_status imf_writer_open(imf_writer *writer, const char *path, bool replace, imf_error *error) {
    *writer = (imf_writer){0};
    IMF_TRY(imf_writer_check_kind(path, error));
    /* The file to be replaced may be private, so its successor is too until it is whole. */
    const mode_t mode = replace && access(path, F_OK) == 0 ? 0600 : 0666;
    const int folder_length = (int)(imf_path_name(path) - path);
    const size_t size = (size_t)folder_length + 64;
    *writer = (imf_writer){.path = strdup(path), .temporary = malloc(size), .replace = replace};
    if (!writer->path || !writer->temporary) {
        release(writer);
        return IMF_FAIL_MEMORY(error);
    }
    int cause = EEXIST;
    for (int attempt = 0; attempt < 1000 && cause == EEXIST; attempt++) {
        snprintf(writer->temporary, size, "%.*s" TEMPORARY_PREFIX "%d-%d", folder_length, path,
                 (int)gettid(), attempt);
        writer->descriptor = create_locked(writer->temporary, mode);
        if (writer->descriptor >= 0)
            return IMF_OK;
        cause = errno;
    }
    release(writer);
    return fail_to_write(cause, error);
}

/* On ext4 this saves a quarter of the time of writing. In memory-backed folders it adds as much. */
void imf_writer_expect(imf_writer *writer, uint64_t size) {
    struct statfs facts;
    if (fstatfs(writer->descriptor, &facts) == 0 && facts.f_type == EXT4_SUPER_MAGIC)
        (void)fallocate(writer->descriptor, 0, 0, (off_t)size); /* a full disk fails the writes */
}

/* Writes at `offset`, or at the file's position if that is negative. */
static imf_status write_all(int descriptor, off_t offset, const char *bytes, size_t size,
                            imf_error *error) {
    for (size_t done = 0; done < size;) {
        const ssize_t put =
            offset < 0 ? write(descriptor, bytes + done, size - done)
                       : pwrite(descriptor, bytes + done, size - done, offset + (off_t)done);
        if (put > 0)
            done += (size_t)put;
        else if (put == 0 || errno != EINTR)
            return fail_to_write(put == 0 ? ENOSPC : errno, error);
    }
    return IMF_OK;
}

imf_status imf_writer_append(imf_writer *writer, const void *bytes, size_t size, imf_error *error) {
    return write_all(writer->descriptor, -1, bytes, size, error);
}

imf_status imf_writer_write_at(imf_writer *writer, uint64_t offset, const void *bytes, size_t size,
                               imf_error *error) {
    return write_all(writer->descriptor, (off_t)offset, bytes, size, error);
}

/* Gives the new file the owner, the group, the access list and the mode of the one that it
 * replaces, as far as this user may. Another group gets no more rights than everybody has. */
static void take_over_permissions(const imf_writer *writer) {
    static const char access_list[] = "system.posix_acl_access";
    struct stat old;
    if (stat(writer->path, &old) != 0 || !S_ISREG(old.st_mode))
        return;
    mode_t mode = old.st_mode & 0777;
    if (fchown(writer->descriptor, old.st_uid, old.st_gid) != 0 &&
        fchown(writer->descriptor, (uid_t)-1, old.st_gid) != 0)
        mode &= ~(mode_t)S_IRWXG | (mode & S_IRWXO) << 3;
    char list[4096];
    const ssize_t size = getxattr(writer->path, access_list, list, sizeof list);
    if (size > 0)
        (void)fsetxattr(writer->descriptor, access_list, list, (size_t)size, 0);
    else
        (void)fremovexattr(writer->descriptor, access_list);
    (void)fchmod(writer->descriptor, mode); /* some file systems have no modes */
}

/* Gives the file its name. Returns 0 or an errno value. */
static int publish(const imf_writer *writer) {
    if (!writer->replace) {
        if (renameat2(AT_FDCWD, writer->temporary, AT_FDCWD, writer->path, RENAME_NOREPLACE) == 0)
            return 0;
        if (errno != EINVAL && errno != ENOSYS)
            return errno;
        if (imf_path_exists(writer->path)) /* NFS and some FUSE systems lack the atomic form */
            return EEXIST;
    } else {
        take_over_permissions(writer);
    }
    return rename(writer->temporary, writer->path) == 0 ? 0 : errno;
}

/* Network file systems report failed writes on close. Closing a copy of the descriptor asks for
 * that verdict while the lock is still held. Returns 0 or an errno value. */
static int flush(const imf_writer *writer) {
    const int copy = fcntl(writer->descriptor, F_DUPFD_CLOEXEC, 0);
    return copy >= 0 && close(copy) == 0 ? 0 : errno;
}

imf_status imf_writer_finish(imf_writer *writer, imf_status status, imf_error *error) {
    if (!writer->temporary)
        return status;
    if (status == IMF_OK) {
        int cause = flush(writer);
        if (cause == 0)
            cause = publish(writer);
        if (cause != 0)
            status = fail_to_write(cause, error);
    }
    if (status != IMF_OK)
        unlink(writer->temporary);
    close(writer->descriptor);
    release(writer);
    return status;
}

imf_status imf_write_file(const char *path, bool replace, const void *bytes, size_t size,
                          imf_error *error) {
    imf_writer writer;
    IMF_TRY(imf_writer_open(&writer, path, replace, error));
    return imf_writer_finish(&writer, imf_writer_append(&writer, bytes, size, error), error);
}

typedef struct {
    char text[PATH_MAX];
} folder_name;

/* `length` ends after a slash, or is 0. */
static folder_name folder_of(const char *path, size_t length) {
    folder_name name;
    snprintf(name.text, sizeof name.text, "%.*s.", (int)length, path);
    return name;
}

imf_status imf_writer_check(const char *path, imf_error *error) {
    for (size_t length = strlen(path) + 1; length-- > 0;) {
        if (length > 0 && path[length - 1] != '/')
            continue;
        if (faccessat(AT_FDCWD, folder_of(path, length).text, W_OK | X_OK, AT_EACCESS) == 0)
            break;
        if (errno != ENOENT)
            return fail_to_write(errno, error);
    }
    return IMF_OK;
}

static void remove_if_abandoned(int folder, const char *name) {
    const int descriptor = openat(folder, name, O_RDWR | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    if (descriptor < 0)
        return;
    struct stat held, named; /* the name may have passed to a new file since it was opened */
    if (flock(descriptor, LOCK_EX | LOCK_NB) == 0 && fstat(descriptor, &held) == 0 &&
        fstatat(folder, name, &named, 0) == 0 && held.st_ino == named.st_ino)
        unlinkat(folder, name, 0);
    close(descriptor);
}

void imf_writer_sweep_beside(const char *path) {
    DIR *listing = opendir(folder_of(path, (size_t)(imf_path_name(path) - path)).text);
    if (!listing)
        return;
    const int folder = dirfd(listing);
    for (const struct dirent *entry = readdir(listing); entry; entry = readdir(listing))
        if (folder >= 0 && strncmp(entry->d_name, TEMPORARY_PREFIX, strlen(TEMPORARY_PREFIX)) == 0)
            remove_if_abandoned(folder, entry->d_name);
    closedir(listing);
}
