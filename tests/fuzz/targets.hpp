#pragma once

#include <string_view>

/// Each target gives its input to one reader, which must refuse it with a well-formed InputError or
/// return something sound. Anything else leaves as an exception, or trips a sanitizer. A target
/// returns whether its input was read.
namespace stiction::fuzz {

bool siconos(std::string_view input);

/// The matrix, then a form feed and the vector q.
bool matrix_market(std::string_view input);

bool mps(std::string_view input);

/// A byte that chooses the options and the file's name, then the table.
bool costs(std::string_view input);

/// Plain text, UTF-16 or gzip, which is read as a vector too.
bool text(std::string_view input);

/// A line for each dataset of an HDF5 file; see fclib.cpp.
bool fclib(std::string_view input);

bool bullet(std::string_view input);

}  // namespace stiction::fuzz
