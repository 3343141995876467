#pragma once

#include <hwy/base.h>

// Inlines everything that a function calls. Under a sanitizer that would take minutes to compile.
#ifdef __SANITIZE_ADDRESS__
#define STICTION_FLATTEN
#else
#define STICTION_FLATTEN HWY_FLATTEN
#endif
