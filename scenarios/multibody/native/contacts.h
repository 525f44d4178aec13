#pragma once

#include <vector>

#include <chrono/physics/ChSystem.h>

namespace collect {

constexpr int kContactSize = 15;

// A row for each contact, as scenarios/tabletop/contact_reader.py describes.
std::vector<double> ReadContacts(chrono::ChSystem& system);

}  // namespace collect
