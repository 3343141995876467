#include <algorithm>

#include "fuzz/contact_checks.hpp"
#include "fuzz/harness.hpp"
#include "fuzz/targets.hpp"

namespace stiction::fuzz {

bool siconos(std::string_view input) {
  return read_and_check_contacts(scratch_file("lcp.dat", input));
}

bool matrix_market(std::string_view input) {
  const std::size_t split = std::min(input.find('\f'), input.size());
  const std::string_view q = input.substr(std::min(split + 1, input.size()));
  return read_and_check_contacts(scratch_file("m.mtx", input.substr(0, split)),
                                 scratch_file("q.mtx", q));
}

}  // namespace stiction::fuzz
