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

static imf_status answer(imf_worker_request request, imf_libraw **reader, imf_worker_page *page) {
    if (request == IMF_ASK_OPEN) {
        imf_libraw_close(*reader);
        return imf_libraw_open(reader, page->path, page->trust_size, &page->facts, &page->error);
    }
    if (!*reader)
        return IMF_FAIL(&page->error, IMF_ERROR_INPUT, "no file is open");
    if (request == IMF_ASK_UNPACK)
        return imf_libraw_unpack(*reader, page->threads, &page->facts, &page->error);
    copy_band(*reader, page);
    return IMF_OK;
}

static void serve(imf_worker_page *page) {
    imf_libraw *reader = NULL;
    bool finished = false;
    for (char byte = 0; send(IMF_WORKER_SOCKET, &byte, 1, MSG_NOSIGNAL) == 1;) {
        if (finished) { /* after answering, so that the parent does not wait for it */
            imf_libraw_close(reader);
            reader = NULL;
        }
        if (recv(IMF_WORKER_SOCKET, &byte, 1, 0) != 1)
            break;
        page->status = answer((imf_worker_request)byte, &reader, page);
        finished =
            page->status != IMF_OK ||
            (byte == IMF_ASK_BAND && page->first_row + page->rows == page->facts.info.height);
    }
    imf_libraw_close(reader);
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
