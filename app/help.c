#include "help.h"

#include <string.h>

enum { PAGE_WIDTH = 92, HELP_COLUMN = 28 };

void print_overview(FILE *stream, const command *const *commands, size_t count) {
    fputs("imform forms images from camera raw files and radar echoes, on the CPU or a GPU.\n\n"
          "usage: imform COMMAND [ARGUMENT...] [OPTION...]\n\n",
          stream);
    for (size_t i = 0; i < count; i++)
        fprintf(stream, "  %-14s%s\n", commands[i]->name, commands[i]->summary);
    fputs("\n`imform COMMAND --help` gives a command's options and examples, and\n"
          "`imform --version` its version and LibRaw's.\n\n"
          "Exit status: 0 done; 1 an input failed, and the others were still processed;\n"
          "2 wrong usage; 3 a device asked for is not usable.\n",
          stream);
}

/* Prints words from `column` on, wrapped to the help column. Returns the column reached. */
static int print_wrapped(const char *text, int column) {
    while (*text) {
        const int length = (int)strcspn(text, " ");
        if (column > HELP_COLUMN && column + 1 + length > PAGE_WIDTH)
            column = printf("\n%*s", HELP_COLUMN - 1, "") - 1;
        column += printf(" %.*s", length, text);
        text += length + strspn(text + length, " ");
    }
    return column;
}

static void print_option(const imform_option *option) {
    int column = printf("  --%s%s%s", option->name, option->value ? " " : "",
                        option->value ? option->value : "");
    if (column > HELP_COLUMN - 2)
        column = printf("\n") - 1;
    column += printf("%*s", HELP_COLUMN - 1 - column, "");
    column = print_wrapped(option->help, column);
    if (option->fallback) {
        char fallback[96];
        snprintf(fallback, sizeof fallback, "Default: %s.", option->fallback);
        print_wrapped(fallback, column);
    }
    putchar('\n');
}

static bool is_common(const command *chosen, const imform_option *option) {
    for (const char *const *name = chosen->common; name && *name; name++)
        if (strcmp(*name, option->name) == 0)
            return true;
    return false;
}

static void print_common(const command *chosen) {
    imform_option option;
    printf("\ncommon:\n");
    for (const char *const *name = chosen->common; *name; name++)
        for (size_t i = 0; imform_option_at(chosen->job, i, &option); i++)
            if (strcmp(*name, option.name) == 0)
                print_option(&option);
}

static bool is_in_group(const command *chosen, const imform_option *option, const char *group) {
    return strcmp(option->group, group) == 0 && !is_common(chosen, option);
}

static bool opens_group(const command *chosen, size_t index, const char *group) {
    imform_option earlier;
    for (size_t i = 0; i < index && imform_option_at(chosen->job, i, &earlier); i++)
        if (is_in_group(chosen, &earlier, group))
            return false;
    return true;
}

/* A group's options may come from several tables. */
static void print_group(const command *chosen, const char *group) {
    printf("\n%s:\n", group);
    imform_option option;
    for (size_t i = 0; imform_option_at(chosen->job, i, &option); i++)
        if (is_in_group(chosen, &option, group))
            print_option(&option);
}

void print_command_help(const command *chosen) {
    printf("imform %s: %s\n\nusage: imform %s %s\n\n%s", chosen->name, chosen->summary,
           chosen->name, chosen->arguments, chosen->details);
    if (chosen->common)
        print_common(chosen);
    imform_option option;
    for (size_t i = 0; chosen->has_options && imform_option_at(chosen->job, i, &option); i++)
        if (!is_common(chosen, &option) && opens_group(chosen, i, option.group))
            print_group(chosen, option.group);
}
