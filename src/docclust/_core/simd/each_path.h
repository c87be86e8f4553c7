/* Includes the header named by DC_LOOPS once for each path, with DC_PATH defined, as Highway's foreach_target.h does.
   The AVX-512 path is compiled only if DC_LOOPS_512 gives its target: DC_AVX512 or DC_VNNI. */
#include "vector.h"

#ifdef DC_NEON
#define DC_PATH neon
#else
#define DC_PATH portable
#endif
#define DC_TARGET
#include DC_LOOPS
#undef DC_PATH
#undef DC_TARGET

#ifdef DC_X86
#define DC_PATH avx2
#define DC_TARGET DC_AVX2
#include DC_LOOPS
#undef DC_PATH
#undef DC_TARGET

#ifdef DC_LOOPS_512
#define DC_PATH avx512
#define DC_TARGET DC_LOOPS_512
#include DC_LOOPS
#undef DC_PATH
#undef DC_TARGET
#endif
#endif

#undef DC_LOOPS
#undef DC_LOOPS_512
