#include "joint_step/batch_step.hpp"

#include "step/input_check.hpp"

namespace stiction::joint_step {

template <class T>
void BatchStep::enqueue(const JointStepBatch<T>& input, const JointStepMemory<T>& memory,
                        const JointStepOutput<T>& output, VectorView<Result> results) const {
  step::require_positive("seconds", seconds);
  step::require_positive("size", input.size);
  const JointSpaceBatch<T>& batch = input.problem;
  const std::size_t slots = batch.contacts + batch.bounded_rows;
  joint_space::BatchCall call(batch, results);
  call.allow("gaps", input.gaps, slots, "constraints");
  call.allow("ids", input.ids, slots, "constraints");
  call.allow("sizes", input.sizes, slots, "constraints");
  call.expect("memory.forces", memory.forces, batch.rows(), "rows");
  call.expect("memory.ids", memory.ids, input.ids.empty() ? 0 : slots, "ids");
  call.allow("velocities", output.velocities, batch.freedoms, "freedoms");
  call.allow("corrections", output.corrections, batch.freedoms, "freedoms");
  call.allow("impulses", output.impulses, batch.rows(), "rows");
  if (batch.worlds == 0) return;

  auto& placed = workspace.place(call);
  Staging& staging = placed.staging;
  kernels::JointForm form = placed.stage(batch, results);
  form.criteria = criteria;
  // The outputs are read too, so that those of a bad world come back as they were.
  form.impulses = output.impulses.empty() ? staging.scratch<T>(memory.forces.size())
                                          : staging.update(output.impulses);
  form.velocities = staging.update(output.velocities);
  form.step = {.seconds = seconds,
               .warm_start = warm_start,
               .size = input.size,
               .gaps = staging.read(input.gaps),
               .sizes = staging.read(input.sizes),
               .ids = staging.read(input.ids),
               .forces = staging.update(memory.forces),
               .remembered_ids = staging.update(memory.ids),
               .corrections = staging.update(output.corrections)};
  placed.worlds->solve(form);
  staging.deliver();
}

template void BatchStep::enqueue(const JointStepBatch<float>&, const JointStepMemory<float>&,
                                 const JointStepOutput<float>&, VectorView<Result>) const;
template void BatchStep::enqueue(const JointStepBatch<double>&, const JointStepMemory<double>&,
                                 const JointStepOutput<double>&, VectorView<Result>) const;

}  // namespace stiction::joint_step
