/* The imform program: finds the command, runs it through the public interface, prints its texts. */
#include <stdlib.h>
#include <string.h>

#include "arguments.h"
#include "help.h"
#include "launch.h"
#include "terminal.h"

static const command *const commands[] = {
    &command_raw,

    &command_sar,

    &command_compare,

    &command_info,

    &command_devices,

    &command_simulate_raw,

    &command_simulate_sar,

    &command_bench_raw,    &command_bench_sar, &command_bench,
};
enum { COMMAND_COUNT = sizeof commands / sizeof commands[0] };

static bool starts_with_word(const char *name, const char *word) {
    const size_t length = strcspn(name, " ");
    return strlen(word) == length && strncmp(name, word, length) == 0;
}

/* Sets `*used` to the number of words in the command's name. */
static const command *find_command(int count, char **words, int *used) {
    for (size_t i = 0; i < COMMAND_COUNT; i++) {
        const char *second = strchr(commands[i]->name, ' ');
        *used = second ? 2 : 1;
        if (count >= *used && starts_with_word(commands[i]->name, words[0]) &&
            (!second || strcmp(second + 1, words[1]) == 0))
            return commands[i];
    }
    return NULL;
}

static const char *nearest_command(const char *first, const char *second) {
    const char *names[COMMAND_COUNT];
    for (size_t i = 0; i < COMMAND_COUNT; i++)
        names[i] = commands[i]->name;
    char both[64];
    snprintf(both, sizeof both, "%s %s", first, second);
    const char *meant = *second ? imform_nearest_word(both, names, COMMAND_COUNT) : NULL;
    return meant ? meant : imform_nearest_word(first, names, COMMAND_COUNT);
}

static bool is_help(const char *word) {
    return strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0 || strcmp(word, "help") == 0;
}

static int exit_status(const command *chosen, imform_status status, bool differs) {
    if (chosen->exits_like_cmp)
        return status != IMFORM_OK ? EXIT_USAGE : differs;
    switch (status) {
    case IMFORM_OK:
        return EXIT_DONE;
    case IMFORM_ERROR_USAGE:
        return EXIT_USAGE;
    case IMFORM_ERROR_DEVICE:
        return EXIT_DEVICE;
    default:
        return EXIT_INPUT_FAILED;
    }
}

static int run_command(const command *chosen, invocation *call) {
    const bool quiet = flag_is_set(call, "quiet");
    const bool shows_table = option_value(call, "quiet") && !quiet && !flag_is_set(call, "explain");
    terminal screen;
    terminal_attach(&screen, call->context, quiet);
    imform_status status = chosen->run(call);
    terminal_clear_bar(&screen);
    const bool pictures_on_stdout = chosen == &command_raw && call->outputs.count > 0 &&
                                    strcmp(call->outputs.items[0], "-") == 0 &&
                                    !flag_is_set(call, "explain");
    fputs(imform_context_text(call->context, IMFORM_TEXT_RESULT),
          pictures_on_stdout ? stderr : stdout);
    if (!terminal_flush_output())
        return exit_status(chosen, IMFORM_ERROR_INPUT, false);
    if (shows_table && (status == IMFORM_OK || status == IMFORM_ERROR_INPUT))
        fputs(imform_context_text(call->context, IMFORM_TEXT_TIMINGS), stderr);
    if (status != IMFORM_OK)
        terminal_print_error(&screen, imform_context_text(call->context, IMFORM_TEXT_ERROR));
    terminal_pass_on_signal();
    return exit_status(chosen, status, call->differs);
}

static int parse_and_run(const command *chosen, int count, char **words, const char **paths,
                         invocation *call) {
    switch (parse_arguments(chosen, count, words, paths, call)) {
    case PARSED_RUN:
        return launch_summon(chosen, call->context) ? run_command(chosen, call) : EXIT_USAGE;
    case PARSED_HELP:
        print_command_help(chosen);
        return EXIT_DONE;
    case PARSED_NOTHING_TO_DO:
        return EXIT_DONE;
    default:
        return EXIT_USAGE;
    }
}

static int invoke(const command *chosen, int count, char **words) {
    const char **paths = calloc(2 * (size_t)count + 1, sizeof *paths);
    invocation call = {.context = imform_context_create(),
                       .options = chosen->has_options ? imform_options_create(chosen->job) : NULL};
    int code = exit_status(chosen, IMFORM_ERROR_MEMORY, false);
    if (paths && call.context && (call.options || !chosen->has_options) &&
        imform_context_use_workers(call.context, "/proc/self/exe") == IMFORM_OK)
        code = parse_and_run(chosen, count, words, paths, &call);
    else
        print_failure("out of memory", "");
    imform_options_destroy(call.options);
    imform_context_destroy(call.context);
    free(paths);
    return code;
}

static int dispatch(int argc, char **argv) {
    if (argc > 1 && strcmp(argv[1], "--version") == 0) {
        printf("imform %s\nLibRaw %s\n", imform_version(), imform_libraw_version());
        return EXIT_DONE;
    }
    const int first = argc > 2 && is_help(argv[1]) ? 2 : 1; /* `imform help raw` */
    int used = 0;
    const command *chosen = find_command(argc - first, argv + first, &used);
    if (chosen && first == 1)
        return invoke(chosen, argc - 1 - used, argv + 1 + used);
    if (chosen) {
        print_command_help(chosen);
        return EXIT_DONE;
    }
    if (argc > 1 &&
        (is_help(argv[1]) || (strcmp(argv[1], "simulate") == 0 && is_help(argv[argc - 1])))) {
        print_overview(stdout, commands, COMMAND_COUNT);
        return EXIT_DONE;
    }
    if (argc > 1)
        print_failure("unknown or incomplete command: ", argv[1]);
    const char *meant = argc > 1 ? nearest_command(argv[1], argc > 2 ? argv[2] : "") : NULL;
    if (meant)
        fprintf(stderr, "Did you mean `imform %s`? `imform --help` lists the commands.\n", meant);
    else
        print_overview(stderr, commands, COMMAND_COUNT);
    return EXIT_USAGE;
}

int main(int argc, char **argv) {
    if (imform_serve_if_worker(argc, argv))
        return EXIT_DONE;
    terminal_guard_streams();
    const int code = launch_program(argc, argv, dispatch);
    return code != EXIT_DONE || terminal_flush_output() ? code : EXIT_INPUT_FAILED;
}
