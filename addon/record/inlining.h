// What runs for every event is compiled as one piece, with the paths that few events take left out.
#ifndef LT_INLINING_H
#define LT_INLINING_H

#define LT_HOT __attribute__((flatten))
#define LT_APART __attribute__((noinline))
#define LT_RARELY __attribute__((noinline, cold))

#endif
