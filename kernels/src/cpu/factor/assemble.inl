// Fills a panel with the entries of A. simd.cpp includes this for each instruction set.

/// Entry (i, j) of the source is at i * row_step + j * column_step.
HWY_INLINE void copy_entries(const double* HWY_RESTRICT from, std::int64_t row_step,
                             std::int64_t column_step, int rows, int columns,
                             double* HWY_RESTRICT to, int stride) {
  // Three at a time suits bodies and contacts, whose rows are too short for a vectorised loop.
  int j = 0;
  for (; j + 3 <= columns; j += 3) {
    const double* source = from + j * column_step;
    double* target = to + j;
    for (int i = 0; i < rows; ++i) {
      target[i * stride] = source[i * row_step];
      target[i * stride + 1] = source[i * row_step + column_step];
      target[i * stride + 2] = source[i * row_step + 2 * column_step];
    }
  }
  for (; j < columns; ++j) {
    for (int i = 0; i < rows; ++i) to[i * stride + j] = from[i * row_step + j * column_step];
  }
}

/// Copies the rows within `span`. A block may reach over several panels, and its rows may begin in
/// the diagonal block.
HWY_INLINE void copy_block(const Factors& factors, const Panel& panel, const Block& block,
                           Range span, const Workspace& workspace) {
  const Range own{panel.first, panel.first + panel.width};
  const Range columns = Range{block.column, block.column + block.columns}.within(own);
  const Range rows = Range{block.row, block.row + block.rows}.within(span);
  const int inside = rows.within(own).size();
  const std::int64_t i = rows.begin - block.row;
  const std::int64_t j = columns.begin - block.column;
  const double* entries = workspace.values + block.values + i * block.columns + j;
  const double* mirror = workspace.values + block.mirror + j * block.rows + i;
  const int column = columns.begin - own.begin;
  const std::int64_t corner = panel.values + workspace.row_offsets[rows.begin] + column;
  const int stride = panel.stride;

  copy_entries(entries, block.columns, 1, rows.size(), columns.size(), factors.lower + corner,
               stride);
  if (inside > 0 && block.row != block.column) {
    double* above = factors.lower + panel.values + column * stride + (rows.begin - own.begin);
    copy_entries(mirror, block.rows, 1, columns.size(), inside, above, stride);
  }
  if (inside < rows.size() && !factors.is_symmetric()) {
    copy_entries(mirror + inside, 1, block.rows, rows.size() - inside, columns.size(),
                 factors.upper + corner + inside * stride, stride);
  }
}

/// Asks for the first of a panel's values, which lie all over the caller's array.
HWY_INLINE void prefetch(const Panel& panel, const Workspace& workspace) {
  constexpr std::size_t kMostBlocks = 8;
  constexpr int kMostEntries = 5 * kRowGrain;
  const std::span blocks = workspace.blocks->blocks_of(panel);
  for (const Block& block : blocks.first(std::min(blocks.size(), kMostBlocks))) {
    const std::int64_t entries = std::int64_t{block.rows} * block.columns;
    for (int k = 0; k < kMostEntries && k < entries; k += kRowGrain) {
      hwy::Prefetch(workspace.values + block.values + k);
      hwy::Prefetch(workspace.values + block.mirror + k);
    }
  }
}

/// Fills the rows `below`, with the diagonal block if it is within their `span` of positions, and
/// sets the workspace's offsets of those rows.
HWY_INLINE void assemble(const Factors& factors, const Panel& panel, Range below, Range span,
                         const Workspace& workspace) {
  const int* rows = factors.structure->rows_below(panel);
  int* offsets = workspace.row_offsets;
  const auto [first, width, stride] = std::array{panel.first, panel.width, panel.stride};
  for (int i = 0; i < width; ++i) offsets[first + i] = i * stride;
  for (int i = below.begin; i < below.end; ++i) offsets[rows[i]] = (width + i) * stride;

  const std::int64_t begin = span.begin == first ? panel.values : panel.below(below.begin);
  const std::int64_t end = panel.below(below.end);
  std::fill(factors.lower + begin, factors.lower + end, 0.0);
  if (!factors.is_symmetric()) std::fill(factors.upper + begin, factors.upper + end, 0.0);

  double* lower = factors.lower + panel.values;
  double* upper = factors.upper + panel.values;
  for (const Block& block : workspace.blocks->blocks_of(panel)) {
    if (block.row >= span.end || block.row + block.rows <= span.begin) continue;
    if (block.rows > 1 || block.columns > 1) {
      copy_block(factors, panel, block, span, workspace);
      continue;
    }
    const int row = block.row - first;
    const int column = block.column - first;
    lower[offsets[block.row] + column] = workspace.values[block.values];
    if (row < width) {
      lower[column * stride + row] = workspace.values[block.mirror];
    } else if (upper != lower) {
      upper[offsets[block.row] + column] = workspace.values[block.mirror];
    }
  }
}
