/* PGI's compilers needed this header for the mathematical functions of device code. */
#include <math.h>
