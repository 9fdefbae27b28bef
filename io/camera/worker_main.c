/* The worker's side. */
#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#include "io/camera/worker.h"

/* Ends the process with its parent, even while LibRaw hangs. The kernel's own parent-death signal
 * would follow the thread that spawned it, which may end long before the pool does. */
static void *watch_parent(void *unused) {
    while (poll(&(struct pollfd){IMF_WORKER_SOCKET, POLLRDHUP}, 1, -1) < 0 && errno == EINTR)
        continue;
    raise(SIGKILL);
    return unused;
}

static void copy_band(const imf_libraw *reader, imf_worker_page *page) {
    imf_picture band = imf_raw_samples_at(&page->facts.info, page->band);
    band.height = page->rows;
    imf_libraw_copy(reader, page->first_row, &band);
}

typedef struct {
    imf_file file;
    imf_libraw *reader;
} open_file;

static void close_file(open_file *it) {
    imf_libraw_close(it->reader);
    it->reader = NULL;
    imf_file_close(&it->file);
}

static imf_status answer(imf_worker_request request, open_file *it, imf_worker_page *page) {
    if (request == IMF_ASK_OPEN) {
        close_file(it);
        page->facts.unknown = false;
        IMF_TRY(imf_file_open(&it->file, page->path, &page->error));
        IMF_TRY(imf_file_compare_stamps(page->stamp, it->file.stamp, &page->error));
        return imf_libraw_open(&it->reader, &it->file, page->trust_size, &page->facts,
                               &page->error);
    }
    if (!it->reader)
        return IMF_FAIL(&page->error, IMF_ERROR_INPUT, "no file is open");
    if (request == IMF_ASK_UNPACK)
        return imf_libraw_unpack(it->reader, page->threads, &page->facts, &page->error);
    copy_band(it->reader, page);
    return IMF_OK;
}

static void serve(imf_worker_page *page) {
    open_file it = {0};
    char byte = 0;
    while ((byte == IMF_ASK_CLOSE || send(IMF_WORKER_SOCKET, &byte, 1, MSG_NOSIGNAL) == 1) &&
           recv(IMF_WORKER_SOCKET, &byte, 1, 0) == 1) {
        if (byte == IMF_ASK_CLOSE)
            close_file(&it);
        else
            page->status = answer((imf_worker_request)byte, &it, page);
    }
    close_file(&it);
}

bool imf_worker_serve(int argc, char *const *argv) {
    if (argc != 2 || strcmp(argv[1], IMF_WORKER_ARGUMENT) != 0)
        return false;
    prctl(PR_SET_NAME, "imform-decoder");
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    imf_worker_page *page =
        mmap(NULL, sizeof *page, PROT_READ | PROT_WRITE, MAP_SHARED, IMF_WORKER_MEMORY, 0);
    pthread_t watcher;
    if (page != MAP_FAILED && pthread_create(&watcher, NULL, watch_parent, NULL) == 0) {
        pthread_detach(watcher);
        serve(page);
    }
    return true;
}
