#include "terminal.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static const double BAR_DELAY_S = 0.3; /* short work shows no bar */
static const double BAR_INTERVAL_S = 0.1;
enum { BAR_WIDTH = 32 };

static atomic_int stop_signal;

static void note_signal(int number) {
    stop_signal = number;
}

static double now_s(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

void terminal_clear_bar(terminal *screen) {
    if (screen->bar_is_drawn)
        fputs("\r\033[K", stderr);
    screen->bar_is_drawn = false;
}

static void draw_bar(double fraction, double elapsed_s) {
    char bar[BAR_WIDTH + 1] = {0}, left[32] = "";
    for (int i = 0; i < BAR_WIDTH; i++)
        bar[i] = i + 1 <= fraction * BAR_WIDTH ? '#' : '.';
    if (fraction > 0.001) {
        const long seconds = (long)(elapsed_s * (1 - fraction) / fraction + 0.5);
        snprintf(left, sizeof left, "  %ld:%02ld left", seconds / 60, seconds % 60);
    }
    fprintf(stderr, "\r[%s] %3.0f%%%s\033[K", bar, fraction * 100, left);
}

static bool on_progress(void *user, double fraction) {
    terminal *screen = user;
    const double now = now_s();
    if (screen->shows_bar && now - screen->start_s > BAR_DELAY_S &&
        now - screen->drawn_s > BAR_INTERVAL_S) {
        draw_bar(fraction, now - screen->start_s);
        screen->bar_is_drawn = true;
        screen->drawn_s = now;
    }
    return stop_signal == 0;
}

static void on_message(void *user, imform_message_kind kind, const char *text) {
    terminal *screen = user;
    terminal_clear_bar(screen);
    if (kind == IMFORM_MESSAGE_FAILURE)
        snprintf(screen->last_failure, sizeof screen->last_failure, "%s", text);
    fprintf(stderr, "imform: %s%s\n", kind == IMFORM_MESSAGE_WARNING ? "warning: " : "", text);
}

static void on_notice(void *user, const char *text) {
    terminal_clear_bar(user);
    fprintf(stderr, "imform: %s\n", text);
}

static void catch_once(int number) {
    struct sigaction before;
    const struct sigaction catching = {.sa_handler = note_signal,
                                       .sa_flags = SA_RESETHAND | SA_RESTART};
    if (sigaction(number, NULL, &before) == 0 && before.sa_handler != SIG_IGN)
        sigaction(number, &catching, NULL);
}

void terminal_attach(terminal *screen, imform_context *context, bool quiet) {
    *screen = (terminal){.shows_bar = !quiet && isatty(STDERR_FILENO), .start_s = now_s()};
    imform_context_on_message(context, on_message, screen);
    imform_context_on_notice(context, quiet ? NULL : on_notice, screen);
    imform_context_on_progress(context, on_progress, screen);
    catch_once(SIGINT);
    catch_once(SIGTERM);
    catch_once(SIGHUP);
    signal(SIGXFSZ, SIG_IGN); /* a file-size limit then fails one write, not the process */
}

void terminal_guard_streams(void) {
    /* Opened the wrong way round, a stand-in fails every use as the closed stream would. */
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
        if (fcntl(stream, F_GETFD) < 0)
            (void)open("/dev/null", stream == STDIN_FILENO ? O_WRONLY : O_RDONLY);
    signal(SIGPIPE, SIG_IGN);
}

bool terminal_flush_output(void) {
    if (fflush(stdout) == 0 && !ferror(stdout))
        return true;
    if (errno == EPIPE) { /* as when `head` has seen enough, which calls for no message */
        signal(SIGPIPE, SIG_DFL);
        raise(SIGPIPE);
    }
    perror("imform: cannot write to standard output");
    clearerr(stdout);
    return false;
}

void terminal_print_error(const terminal *screen, const char *text) {
    if (strncmp(text, screen->last_failure, sizeof screen->last_failure - 1) != 0)
        fprintf(stderr, "imform: %s\n", text);
}

void terminal_pass_on_signal(void) {
    if (stop_signal != 0)
        raise(stop_signal);
}

void print_failure(const char *problem, const char *word) {
    fprintf(stderr, "imform: %s", problem);
    for (; *word; word++)
        fputc(iscntrl((unsigned char)*word) ? '?' : *word, stderr);
    fputc('\n', stderr);
}
