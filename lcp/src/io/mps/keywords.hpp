#pragma once

// The words of the MPS format, in all their spellings.

#include <array>
#include <cstdint>

#include "io/mps/draft.hpp"
#include "io/words.hpp"

namespace stiction::io {

enum class Section : std::uint8_t {
  none,
  name,
  sense,
  objective_name,
  rows,
  columns,
  rhs,
  ranges,
  bounds,
  triangle,
  square,
  end,
  unsupported,
};

enum class BoundType : std::uint8_t { lo, up, fx, li, ui, fr, mi, pl, bv, semicontinuous };

inline constexpr auto kSections = std::to_array<Spelling<Section>>({
    {"NAME", Section::name},
    {"OBJSENSE", Section::sense},
    {"OBJSENS", Section::sense},
    {"OBJNAME", Section::objective_name},
    {"ROWS", Section::rows},
    {"COLUMNS", Section::columns},
    {"RHS", Section::rhs},
    {"RANGES", Section::ranges},
    {"BOUNDS", Section::bounds},
    {"QUADOBJ", Section::triangle},
    {"QSECTION", Section::triangle},
    {"QMATRIX", Section::square},
    {"ENDATA", Section::end},
    {"SOS", Section::unsupported},
    {"SETS", Section::unsupported},
    {"QCMATRIX", Section::unsupported},
    {"CSECTION", Section::unsupported},
    {"INDICATORS", Section::unsupported},
    {"GENCONS", Section::unsupported},
    {"PWLOBJ", Section::unsupported},
    {"LAZYCONS", Section::unsupported},
    {"USERCUTS", Section::unsupported},
});

inline constexpr auto kSenses = std::to_array<Spelling<Sense>>({{"MIN", Sense::minimise},
                                                                {"MINIMIZE", Sense::minimise},
                                                                {"MINIMISE", Sense::minimise},
                                                                {"MAX", Sense::maximise},
                                                                {"MAXIMIZE", Sense::maximise},
                                                                {"MAXIMISE", Sense::maximise}});

inline constexpr auto kRowTypes = std::to_array<Spelling<RowType>>({{"E", RowType::equal},
                                                                    {"L", RowType::at_most},
                                                                    {"G", RowType::at_least},
                                                                    {"N", RowType::ignored}});

inline constexpr auto kBoundTypes =
    std::to_array<Spelling<BoundType>>({{"UP", BoundType::up},
                                        {"LO", BoundType::lo},
                                        {"FX", BoundType::fx},
                                        {"FR", BoundType::fr},
                                        {"MI", BoundType::mi},
                                        {"PL", BoundType::pl},
                                        {"BV", BoundType::bv},
                                        {"LI", BoundType::li},
                                        {"UI", BoundType::ui},
                                        {"SC", BoundType::semicontinuous},
                                        {"SI", BoundType::semicontinuous}});

}  // namespace stiction::io
