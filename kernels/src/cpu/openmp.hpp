#pragma once

#ifdef _OPENMP
#include <omp.h>
#else

// A parallel region then runs once, on the calling thread.
namespace stiction::kernels::cpu {

inline int omp_get_max_threads() { return 1; }
inline int omp_get_num_threads() { return 1; }
inline int omp_get_thread_num() { return 0; }

}  // namespace stiction::kernels::cpu

#endif
