#pragma once

// Marks a function that both back ends compile.
#ifdef __CUDACC__
#define STICTION_HD __host__ __device__ __forceinline__
#else
#define STICTION_HD inline
#endif
