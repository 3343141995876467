#pragma once

// Both mark a function that both back ends compile. One that is long and runs rarely stays out of
// line, since the time to optimise a function grows faster than its length.
#ifdef __CUDACC__
#define STICTION_HD __host__ __device__ __forceinline__
#define STICTION_HD_RARE __host__ __device__ __noinline__
#else
#define STICTION_HD inline
#define STICTION_HD_RARE
#endif
