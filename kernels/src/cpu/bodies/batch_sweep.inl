// The kernels that pack and sweep a Batch. Each instruction set includes this file in its own
// namespace.

template <class V>
struct Head {
  GroupLanes<V> groups;
  InverseMasses<V> inverse_mass;
};

template <class Block, class V>
struct Layer {
  Block block;
  Impulse<V> impulse;
};

template <class T>
HWY_INLINE Head<Wide<T>>& head_of(const Batch<T>& batch) {
  static_assert(sizeof(Head<Wide<T>>) <= Batch<T>::kHeadFields * sizeof(Wide<T>));
  return *reinterpret_cast<Head<Wide<T>>*>(batch.lanes);
}

template <template <class> class Block, class T>
HWY_INLINE auto& layer_of(const Batch<T>& batch, int depth) {
  T* const first = batch.lanes + batch.fields(depth) * Wide<T>::kLanes;
  return *reinterpret_cast<Layer<Block<Wide<T>>, Wide<T>>*>(first);
}

template <class T>
STICTION_FLATTEN void pack_contacts(const math::BodyData<T>& data, const Batch<T>& batch) {
  using V = Wide<T>;
  Head<V>& head = head_of(batch);
  const BodyLanes<V> bodies(data.form, head.groups);
  head.inverse_mass = bodies.inverse_mass;
  Contact<V> contact{};
  for (int depth = 0; depth < batch.groups[0].count; ++depth) {
    const Indices<V> indices = head.groups.constraints(depth);
    auto& [cone, impulse] = layer_of<ContactConstraint>(batch, depth);
    read_contacts(data.form, indices, contact);
    read<T, V>(data.impulses, indices, impulse);
    ::new (&cone) ContactConstraint<V>(
        make_contact_constraint(contact, frame_of(contact, bodies.centres), bodies.inverse_mass,
                                bodies.velocities, data.form.relaxation, impulse));
    write<T>(impulse, indices, data.impulses);
  }
}

// From the row blocks, which must be packed.
template <class T>
void pack_rows(const math::BodyData<T>& data, const Batch<T>& batch) {
  using V = Wide<T>;
  Head<V>& head = head_of(batch);
  for (int side = 0; side < 2; ++side) {
    read<T, V>(data.inverse_masses, head.groups.bodies[side], head.inverse_mass[side]);
  }
  for (int depth = 0; depth < batch.groups[0].count; ++depth) {
    auto& [box, impulse] = layer_of<RowConstraint>(batch, depth);
    read<T, V>(data.row_blocks, head.groups.constraints(depth, data.form.contact_count), box);
    read<T, V>(data.impulses, head.groups.constraints(depth), impulse);
  }
}

template <class T>
void pack(const math::BodyData<T>& data, const Batch<T>& batch) {
  head_of(batch).groups = GroupLanes<Wide<T>>(batch.groups);
  batch.groups[0].of_rows ? pack_rows(data, batch) : pack_contacts(data, batch);
}

template <class T>
HWY_INLINE Wide<T> anchors_of(const math::BodyData<T>& data, const Indices<Wide<T>>& rows) {
  std::array<T, Wide<T>::kLanes> anchors;
  for (std::size_t lane = 0; lane < rows.size(); ++lane) {
    anchors[lane] = rows[lane] < 0 ? 0 : data.anchor(data.row_blocks[rows[lane]]);
  }
  return hn::LoadU(hn::ScalableTag<T>(), anchors.data());
}

template <class T>
STICTION_FLATTEN T update_batch(const math::BodyData<T>& data, const Batch<T>& batch, T scale) {
  using V = Wide<T>;
  const Head<V>& head = head_of(batch);
  Twists<V> v;
  for (int side = 0; side < 2; ++side) {
    read<T, V>(data.velocities, head.groups.bodies[side], v[side]);
  }
  V squared_step = 0;
  for (int depth = 0; depth < batch.groups[0].count; ++depth) {
    if (batch.groups[0].of_rows) {
      auto& [box, impulse] = layer_of<RowConstraint>(batch, depth);
      const V anchor = anchors_of(data, head.groups.constraints(depth, data.form.contact_count));
      const Update<V> change = update<V>(box, impulse.value[0], anchor, v, scale);
      accelerate(v, head.inverse_mass, change.wrenches);
      squared_step = squared_step + change.squared_step;
    } else {
      auto& [cone, impulse] = layer_of<ContactConstraint>(batch, depth);
      const Update<V> change = update<V>(cone, impulse, v, scale);
      accelerate(v, head.inverse_mass, change.wrenches);
      squared_step = squared_step + change.squared_step;
    }
  }
  for (int side = 0; side < 2; ++side) write<T>(v[side], head.groups.blocks[side], data.velocities);
  return sum_of_lanes(squared_step);
}

template <class T>
void publish(const math::BodyData<T>& data, const Batch<T>& batch) {
  for (int depth = 0; depth < batch.groups[0].count; ++depth) {
    write<T>(batch.groups[0].of_rows ? layer_of<RowConstraint>(batch, depth).impulse
                                     : layer_of<ContactConstraint>(batch, depth).impulse,
             head_of(batch).groups.constraints(depth), data.impulses);
  }
}
