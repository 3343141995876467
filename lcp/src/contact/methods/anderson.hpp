#pragma once

#include <array>
#include <cmath>

#include "contact/methods/system.hpp"

namespace stiction::methods {

/// Anderson's acceleration (1965) of an iteration v ← g = v + f(v). With the recent changes of f
/// and g as the columns of ΔF and ΔG, it takes
///
///   v ← g - ΔG γ,   where γ minimises ‖f - ΔF γ‖
class Anderson {
 public:
  /// Makes room for vectors of this size, and forgets. Touching it all at once would outlast a
  /// limit.
  void reset(std::size_t size) {
    for (int j = 0; j < kMemory; ++j) {
      df_[j].reserve(size);
      dg_[j].reserve(size);
    }
    last_f_.reserve(size);
    last_g_.reserve(size);
    forget();
  }

  /// Moves `v` on, given its `f`. If the last move did harm, `v` becomes what the plain
  /// iteration would have made instead.
  void advance(Values& v, const Values& f) {
    const double size = norm(f);
    if (count_ > 0 && !(size <= kMostGrowth * last_size_)) {
      v = last_g_;
      return forget();
    }
    for (std::size_t i = 0; i < v.size(); ++i) v[i] += f[i];
    if (!last_f_.empty()) remember(f, v);
    last_f_ = f;
    last_g_ = v;
    last_size_ = size;
    if (count_ > 0) extrapolate(v);
  }

  /// For when the iteration itself has changed.
  void forget() {
    count_ = 0;
    last_f_.clear();
  }

 private:
  static constexpr int kMemory = 8;
  static constexpr double kMostGrowth = 2;
  // The changes of f vanish while the iterates drift, and γ would be all rounding.
  static constexpr double kRegularisation = 1e-10;

  // A full memory is emptied, which also sheds what was learnt under other states of the contacts.
  void remember(const Values& f, const Values& g) {
    const int newest = count_ % kMemory;
    count_ = newest + 1;
    Values& df = df_[newest];
    Values& dg = dg_[newest];
    df.swap(last_f_);
    dg.swap(last_g_);
    for (std::size_t i = 0; i < f.size(); ++i) {
      df[i] = f[i] - df[i];
      dg[i] = g[i] - dg[i];
    }
    for (int j = 0; j < count_; ++j) gram_[newest][j] = gram_[j][newest] = dot(df_[j], df);
  }

  void extrapolate(Values& v) {
    double trace = last_size_ * last_size_;
    for (int j = 0; j < count_; ++j) trace += gram_[j][j];
    std::array<double, kMemory> gamma{};
    auto normal = gram_;
    for (int j = 0; j < count_; ++j) {
      normal[j][j] += kRegularisation * trace;
      gamma[j] = dot(df_[j], last_f_);
    }
    // The matrix is definite, so Gauss-Jordan elimination needs no exchange of rows.
    for (int k = 0; k < count_; ++k) {
      if (!std::isnormal(normal[k][k])) return;
      for (int i = 0; i < count_; ++i) {
        const double multiple = i == k ? 0 : normal[i][k] / normal[k][k];
        for (int j = k; j < count_; ++j) normal[i][j] -= multiple * normal[k][j];
        gamma[i] -= multiple * gamma[k];
      }
    }
    for (int j = 0; j < count_; ++j) gamma[j] /= normal[j][j];
    for (int j = 0; j < count_; ++j) {
      for (std::size_t i = 0; i < v.size(); ++i) v[i] -= gamma[j] * dg_[j][i];
    }
  }

  int count_ = 0;
  std::array<Values, kMemory> df_;
  std::array<Values, kMemory> dg_;
  std::array<std::array<double, kMemory>, kMemory> gram_{};
  Values last_f_;
  Values last_g_;
  double last_size_ = 0;
};

}  // namespace stiction::methods
