/*
 * Every kind of chunk that a record of format 1 knows.
 */
#include <cstdio>

#include "myop_host.h"
#define TWICE(x) ((x) + (x))  // A directive.

namespace Old
{
// Two lines
// of comment.
const int sides[]{1, 2};
const char *text =
    "a; {b} "
    "// c";
}  // namespace Old

int main()
{
    for (int side = 0; side < 2; ++side)
    {
        std::printf("%c\n", ';');
    }
    return 0;
}
