/* Numbers as text, with a decimal point whatever the locale. */
#ifndef IMF_IO_NUMBER_TEXT_H
#define IMF_IO_NUMBER_TEXT_H

/* Returns the text after the number, or NULL if it does not start with a finite one. */
const char *imf_read_number(const char *text, double *number);

typedef struct {
    char text[32];
} imf_number_text;

/* As printf's %g with that many significant digits; 17 keep every bit. */
imf_number_text imf_write_number(double number, int digits);

#endif
