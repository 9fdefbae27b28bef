/* Messages and the progress bar, on standard error. */
#ifndef IMFORM_APP_TERMINAL_H
#define IMFORM_APP_TERMINAL_H

#include <imform/imform.h>

typedef struct {
    bool shows_bar, bar_is_drawn;
    double start_s, drawn_s;
    char last_failure[1024];
} terminal;

/* Prints the context's messages from now on, and a progress bar if standard error is a terminal.
 * The first Ctrl-C or SIGTERM then cancels the job, so that it can tidy up. */
void terminal_attach(terminal *screen, imform_context *context, bool quiet);
void terminal_clear_bar(terminal *screen);
/* Prints why a job failed, unless that was its last message. */
void terminal_print_error(const terminal *screen, const char *text);
/* Ends the process by the signal that cancelled its job, if one did, as a shell expects. */
void terminal_pass_on_signal(void);

/* `word` is the user's own, and is shown without its control characters. */
void print_failure(const char *problem, const char *word);

/* Lets a job outlive the reader of its messages, and keeps a file from being opened under the
 * number of a closed standard stream, where messages would be written into it. Call it first. */
void terminal_guard_streams(void);
/* Says why, and returns false, if anything could not be written to standard output. */
bool terminal_flush_output(void);

#endif
