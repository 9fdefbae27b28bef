/* A command of the program. Each is defined in a file of its own and listed in main.c. */
#ifndef IMFORM_APP_COMMAND_H
#define IMFORM_APP_COMMAND_H

#include <imform/imform.h>

enum { EXIT_DONE = 0, EXIT_INPUT_FAILED = 1, EXIT_USAGE = 2, EXIT_DEVICE = 3 };

/* A parsed command line. */
typedef struct {
    imform_context *context;
    imform_options *options; /* NULL for a command without options */
    imform_paths inputs, outputs;
    bool differs; /* set by a comparison that is beyond its tolerance */
    bool follows; /* another process of this launch has read the same line, and speaks for all */
} invocation;

typedef struct {
    size_t least, most;
} count_range;

#define ANY_COUNT ((size_t)-1)

typedef struct {
    const char *name;      /* one word, or two as in "simulate raw" */
    const char *arguments; /* for the usage line */
    const char *summary;
    const char *details;       /* paragraphs and examples for --help */
    const char *const *common; /* the options that --help shows first, then NULL; may be NULL */
    bool has_options;
    imform_job job;
    count_range inputs, outputs;
    bool exits_like_cmp; /* 1 means "different", and all trouble is 2 */
    imform_status (*run)(invocation *call);
} command;

extern const command command_raw, command_sar, command_compare, command_info, command_devices,
    command_simulate_raw, command_simulate_sar, command_bench, command_bench_raw, command_bench_sar;

#endif
