#ifndef TOOLS_H
#define TOOLS_H

/* Each program has its own. It returns -1 if the setting stands for no level. */
int level_of(int setting);
int percent_of(int level);
const char *version(void);

#endif
