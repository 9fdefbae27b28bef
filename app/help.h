/* The help pages, made from the commands and the library's option tables. */
#ifndef IMFORM_APP_HELP_H
#define IMFORM_APP_HELP_H

#include <stdio.h>

#include "command.h"

void print_overview(FILE *stream, const command *const *commands, size_t count);
void print_command_help(const command *chosen);

#endif
