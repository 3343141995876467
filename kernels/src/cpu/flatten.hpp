#pragma once

// Inlines everything that a function calls. Under a sanitizer that would take minutes to compile.
#if defined(__SANITIZE_ADDRESS__) || !defined(__GNUC__)
#define STICTION_FLATTEN
#else
#define STICTION_FLATTEN __attribute__((flatten))
#endif
