#pragma once

// HDF5 calls each compression a filter. Call these with a Guard held.

#include <hdf5.h>

#include <string>

namespace stiction::io::hdf5 {

/// Teaches HDF5 to unpack h5py's LZF, if the build has liblzf.
void register_lzf();

/// The name and number of the first filter in a dataset's creation properties that HDF5 lacks, or
/// nothing.
std::string missing_filter(hid_t creation);

}  // namespace stiction::io::hdf5
