// What looptrace tells a person while the program runs. It goes to stderr, unless the command has
// given a file, from which it prints.
#ifndef LT_NOTICE_H
#define LT_NOTICE_H

// For the whole process. Only the first call counts.
void lt_notice_redirect(const char *path);

// Never waits, and returns false if there is no room for the text now. Safe in a signal handler.
bool lt_notice_print(const char *text);

// Names and paths are the user's text, on its way to a terminal. This masks control characters.
void lt_notice_disarm(char *text, int length);

#endif
