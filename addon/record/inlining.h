// What runs for every event is compiled as one piece, with the paths that few events take left out.
#ifndef LT_INLINING_H
#define LT_INLINING_H

#define LT_HOT [[gnu::flatten]]
#define LT_APART [[gnu::noinline]]
#define LT_RARELY [[gnu::noinline, gnu::cold]]

#endif
