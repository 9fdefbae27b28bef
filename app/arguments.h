/* Turns the words after a command's name into options, inputs and outputs. */
#ifndef IMFORM_APP_ARGUMENTS_H
#define IMFORM_APP_ARGUMENTS_H

#include "command.h"

typedef enum { PARSED_RUN, PARSED_HELP, PARSED_NOTHING_TO_DO, PARSED_WRONG } parse_outcome;

/* `paths` has room for 2 * count names, and backs the inputs and outputs of `call`. Loads and saves
 * presets. Has printed the reason when it returns PARSED_WRONG. */
parse_outcome parse_arguments(const command *chosen, int count, char **words, const char **paths,
                              invocation *call);

/* NULL and false if the command has no such option. */
const char *option_value(const invocation *call, const char *name);
bool flag_is_set(const invocation *call, const char *name);

#endif
