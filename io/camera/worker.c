/* The parent's side: starts, asks and ends workers. An idle worker costs one descriptor. */
#include "io/camera/worker.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { TICK_MS = 100, START_SECONDS = 30 };

struct imf_worker_pool {
    pthread_mutex_t lock;
    imf_worker *idle;
    char program[];
};

imf_worker_pool *imf_worker_pool_create(const char *program) {
    const size_t size = strlen(program) + 1;
    imf_worker_pool *pool = calloc(1, sizeof *pool + size);
    if (pool) {
        pthread_mutex_init(&pool->lock, NULL);
        memcpy(pool->program, program, size);
    }
    return pool;
}

/* Returns its wait status. */
static int end_process(imf_worker *worker) {
    int status = 0;
    if (worker->process > 0 && waitpid(worker->process, &status, WNOHANG) == 0) {
        kill(worker->process, SIGKILL);
        while (waitpid(worker->process, &status, 0) < 0 && errno == EINTR)
            continue;
    }
    worker->process = 0;
    return status;
}

static void destroy(imf_worker *worker) {
    end_process(worker);
    if (worker->socket >= 0)
        close(worker->socket);
    if (worker->page)
        munmap(worker->page, sizeof *worker->page);
    free(worker);
}

void imf_worker_pool_destroy(imf_worker_pool *pool) {
    if (!pool)
        return;
    while (pool->idle) {
        imf_worker *worker = pool->idle;
        pool->idle = worker->next;
        destroy(worker);
    }
    pthread_mutex_destroy(&pool->lock);
    free(pool);
}

/* Ours, and a request to glibc for huge pages, which saves LibRaw more time in page faults than the
 * samples take to cross. The caller frees it. */
static char **worker_environment(void) {
    size_t count = 0;
    while (environ && environ[count])
        count++;
    char **variables = calloc(count + 2, sizeof *variables);
    for (size_t i = 0; variables && i < count; i++)
        variables[i] = environ[i];
    if (variables && !getenv("GLIBC_TUNABLES"))
        variables[count] = "GLIBC_TUNABLES=glibc.malloc.hugetlb=1";
    return variables;
}

/* A process group of its own keeps the terminal's signals from it, and has the kernel hang it up
 * if it is stopped when its parent dies. Returns an errno. */
static int spawn(char *program, int socket, int memory, pid_t *process) {
    posix_spawn_file_actions_t files;
    posix_spawnattr_t attributes;
    sigset_t none, hang_up;
    sigemptyset(&none);
    sigemptyset(&hang_up);
    sigaddset(&hang_up, SIGHUP);
    posix_spawn_file_actions_init(&files);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setsigdefault(&attributes, &hang_up);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK |
                                              POSIX_SPAWN_SETSIGDEF);
    const bool arranged =
        posix_spawn_file_actions_adddup2(&files, socket, IMF_WORKER_SOCKET) == 0 &&
        posix_spawn_file_actions_adddup2(&files, memory, IMF_WORKER_MEMORY) == 0 &&
        posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, "/dev/null", O_WRONLY, 0) == 0 &&
        posix_spawn_file_actions_adddup2(&files, STDOUT_FILENO, STDERR_FILENO) == 0;
    char *const arguments[] = {"imform", IMF_WORKER_ARGUMENT, NULL};
    char **environment = arranged ? worker_environment() : NULL;
    const int code =
        environment ? posix_spawn(process, program, &files, &attributes, arguments, environment)
                    : ENOMEM;
    free(environment);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);
    return code;
}

/* Returns an errno. */
static int start(char *program, imf_worker *worker) {
    worker->socket = -1;
    struct rlimit file_size; /* which holds for shared memory too, on pain of a signal */
    if (getrlimit(RLIMIT_FSIZE, &file_size) == 0 && file_size.rlim_cur < sizeof *worker->page)
        return EFBIG;
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return errno;
    worker->socket = ends[0];
    const int memory = memfd_create("imform-decoder", MFD_CLOEXEC);
    void *page =
        memory >= 0 && ftruncate(memory, sizeof *worker->page) == 0
            ? mmap(NULL, sizeof *worker->page, PROT_READ | PROT_WRITE, MAP_SHARED, memory, 0)
            : MAP_FAILED;
    const int code = page == MAP_FAILED ? errno : spawn(program, ends[1], memory, &worker->process);
    worker->page = page == MAP_FAILED ? NULL : page;
    if (memory >= 0)
        close(memory);
    close(ends[1]);
    return code;
}

typedef enum { ANSWERED, ENDED, TIMED_OUT, CANCELLED } wait_outcome;

/* Counts ticks and not the clock, so that a suspended run does not lose its patience. */
static wait_outcome await_answer(const imf_worker *worker, imf_patience patience) {
    for (int64_t ticks = 0; (double)ticks * TICK_MS < 1000 * patience.seconds; ticks++) {
        struct pollfd event = {worker->socket, POLLIN};
        char byte;
        if (poll(&event, 1, TICK_MS) > 0)
            return recv(worker->socket, &byte, 1, MSG_DONTWAIT) == 1 ? ANSWERED : ENDED;
        if (patience.cancelled && *patience.cancelled)
            return CANCELLED;
    }
    return TIMED_OUT;
}

/* The lock is held. A worker may have been killed while it was idle. */
static imf_worker *take_idle(imf_worker_pool *pool) {
    while (pool->idle) {
        imf_worker *worker = pool->idle;
        pool->idle = worker->next;
        if (poll(&(struct pollfd){worker->socket, POLLIN}, 1, 0) <= 0)
            return worker;
        destroy(worker);
    }
    return NULL;
}

imf_status imf_worker_take(imf_worker_pool *pool, bool fresh, imf_worker **worker,
                           imf_error *error) {
    int code = 0;
    pthread_mutex_lock(&pool->lock); /* one start at a time needs the fewest descriptors */
    imf_worker *taken = fresh ? NULL : take_idle(pool);
    if (!taken) {
        taken = calloc(1, sizeof *taken);
        code = taken ? start(pool->program, taken) : ENOMEM;
    }
    pthread_mutex_unlock(&pool->lock);
    *worker = NULL;
    if (!taken)
        return IMF_FAIL_MEMORY(error);
    if (code != 0 ||
        (!taken->used && await_answer(taken, (imf_patience){START_SECONDS}) != ANSWERED)) {
        destroy(taken);
        return IMF_FAIL(error, IMF_ERROR_INPUT, "no decoding process could be started (%s)",
                        code ? strerror(code) : "it did not answer");
    }
    *worker = taken;
    return IMF_OK;
}

imf_status imf_worker_ask(imf_worker *worker, imf_worker_request request, imf_patience patience,
                          imf_error *error) {
    const char byte = (char)request;
    const wait_outcome outcome =
        send(worker->socket, &byte, 1, MSG_NOSIGNAL) == 1 ? await_answer(worker, patience) : ENDED;
    const imf_worker_page *page = worker->page;
    if (outcome == ANSWERED && page->status == IMF_OK)
        return IMF_OK;
    if (outcome == ANSWERED)
        return IMF_FAIL(error,
                        page->status == IMF_ERROR_MEMORY ? IMF_ERROR_MEMORY : IMF_ERROR_INPUT,
                        "%.*s", (int)sizeof page->error.message - 1, page->error.message);
    const int status = end_process(worker);
    worker->crashed = outcome == ENDED;
    if (outcome == CANCELLED)
        return IMF_FAIL(error, IMF_CANCELLED, "stopped on request");
    if (outcome == TIMED_OUT)
        return IMF_FAIL(
            error, IMF_ERROR_INPUT,
            "LibRaw did not finish it in %.0f s, so it is probably damaged; copy it again "
            "from its source, or raise --decode-timeout",
            patience.seconds);
    return IMF_FAIL(error, IMF_ERROR_INPUT,
                    "LibRaw crashed on it (%s), so it is probably damaged; copy it again from its "
                    "source",
                    WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : "its process ended");
}

void imf_worker_give_back(imf_worker_pool *pool, imf_worker *worker) {
    if (!worker)
        return;
    if (worker->process == 0) {
        destroy(worker);
        return;
    }
    worker->used = true;
    send(worker->socket, &(char){IMF_ASK_CLOSE}, 1,
         MSG_NOSIGNAL); /* A failure shows at its next use. */
    pthread_mutex_lock(&pool->lock);
    worker->next = pool->idle;
    pool->idle = worker;
    pthread_mutex_unlock(&pool->lock);
}
